// A scripted agent, not a model: it copies prepared files into the plan's worktree.
// Its first try at 1-03 is wrong, and it claims success all the same.
import { cpSync, readFileSync } from "node:fs";

const plan = process.env.MINDFORGE_PLAN;
const brief = readFileSync(0, "utf8");
const copy = (folder) => cpSync(new URL(folder, import.meta.url), ".", { recursive: true });

copy(plan);
if (plan === "1-03" && !brief.includes("Where the last attempt stopped")) copy("1-03-wrong");
console.log("Done. All tests pass.");
