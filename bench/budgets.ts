import { promptRows } from "./prompts";
import { timeRows } from "./times";

async function main() {
  const only = process.argv[2];
  const rows = [...(only === "times" ? [] : await promptRows()), ...(only === "prompts" ? [] : timeRows())];
  console.log("| What | Measured | Budget |\n|---|---|---|");
  for (const [what, measured, budget] of rows) {
    console.log(`| ${what} | ${measured} | ${budget ?? "none"}${measured > budget ? " **over**" : ""} |`);
  }
  process.exit(rows.some(([, measured, budget]) => measured > budget) ? 1 : 0);
}

main();
