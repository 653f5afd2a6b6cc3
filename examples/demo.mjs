// Runs a three-wave phase in a scratch folder, with real git, real tests and a scripted agent in place of a model.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "mindforge-demo-")));
const cwd = join(scratch, "calculator");
// With HOME in the scratch folder, the worktrees are there too, and your own git settings play no part.
const env = { PATH: process.env.PATH, HOME: scratch, AGENT: here("scripted-agent/agent.mjs") };

function run(program, args, expected = 0) {
  const { status } = spawnSync(program, args, { cwd, env, stdio: ["ignore", 1, 1] });
  if (status !== expected) throw new Error(`${program} ${args.join(" ")} exited ${status}, not ${expected}`);
}

function step(remark, args, { exit = 0, cli = ".mindforge/bin/mindforge.cjs" } = {}) {
  console.log(`\n# ${remark}\n$ mindforge ${args.map((arg) => (arg.includes(" ") ? `'${arg}'` : arg)).join(" ")}`);
  run(process.execPath, [cli, ...args], exit);
}

cpSync(here("calculator"), cwd, { recursive: true });
run("git", ["init", "--quiet", "--initial-branch=main"]);
run("git", ["config", "user.name", "MindForge demo"]);
run("git", ["config", "user.email", "demo@example.invalid"]);
run("git", ["add", "."]);
run("git", ["commit", "--quiet", "-m", "feat: add the operators"]);

const runPhase = ["run", "1", "--yes", "--agent-command", 'node "$AGENT"'];
step("A small project whose first phase is already planned.", ["install"], { cli: here("../dist/bin/mindforge.cjs") });
step("Detect its commands.", ["init"]);
step("Check the plans, and work out the waves.", ["check", "1"]);
step(
  'A scripted agent stands in for the model. It says "All tests pass" every time; for 1-03 that is false.',
  runPhase,
  { exit: 1 },
);
step("The false claim was caught, and main holds wave 1 only. Hand the failure to a debugger.", [
  "resolve",
  "1",
  "debug",
  "--yes",
]);
step("This time the scripted agent copies in a correct parser.", runPhase);
step("Trace each requirement to a check that passed.", ["verify", "1"]);
console.log('\n$ node src/calc.js "1 + 2 * 3"');
run(process.execPath, ["src/calc.js", "1 + 2 * 3"]);
console.log(`\nThe project, with its history and evidence, is in ${cwd}`);
