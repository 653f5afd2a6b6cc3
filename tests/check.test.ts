import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { emptyFolder, phaseFiles, plan, planned, planPath } from "./support/repo";

const codes = (result) => result.findings.map(({ level, code }) => `${level} ${code}`);
const check = (plans, options?) => planned(plans, options).mf("check", "1");

test("independent plans share a wave, and every spelling of a dependency means the same", () => {
  const result = check([plan("a"), plan("b"), plan("c", { depends_on: ["01", 2] }), plan("d", { depends_on: "1-03" })]);
  assert.equal(result.verdict, "PASS");
  assert.deepEqual(result.waves, [["1-01", "1-02"], ["1-03"], ["1-04"]]);
  assert.deepEqual(result.plans[2].dependsOn, ["1-01", "1-02"]);
});

const REFUSED = {
  "a plan that depends on itself": [plan("a", { depends_on: ["01"] }), "self_dependency", 5],
  "a dependency that does not exist": [plan("a", { depends_on: ["07"] }), "missing_dependency", 5],
  "a dependency that is no id at all": [plan("a", { depends_on: ["the parser"] }), "missing_dependency", 5],
  "a dependency on a later phase that does not exist": [plan("a", { depends_on: ["9-01"] }), "missing_dependency", 5],
  "broken YAML": ["---\ntitle: a\nverify: echo a: b: c\n---\n", "unreadable_plan", 3],
  "front matter that never ends": ["---\ntitle: a\nverify: ls\n", "unreadable_plan", 1],
  "front matter that is a program": ["---js\n{ verify: process.exit(7) }\n---\n", "unreadable_plan", 1],
  "a negation that YAML would swallow": ["---\ntitle: a\nverify: ! grep TODO a.txt\n---\n", "unreadable_plan", 3],
  "a plan saved as UTF-16": [Buffer.from(`\uFEFF${plan("a")}`, "utf16le"), "unreadable_plan", 1],
  "a plan of over 1 MB": [plan("a", {}, "x".repeat(1_100_000)), "unreadable_plan", 1],
  "a line past the limit": [plan("a", {}, " ".repeat(400_000)), "unreadable_plan", 6],
  "a path past the limit": [plan("a", { files: ["a/".repeat(5000)] }), "unreadable_plan", 3],
  "a check past the limit": [`<task><verify>${"npm test\n".repeat(90_000)}</verify></task>`, "unreadable_plan", 1],
  "a near miss of a key": [plan("a", { depend_on: ["02"] }), "unknown_key", 5],
  "another word for a key": [plan("a", { dependencies: ["02"] }), "unknown_key", 5],
  "no check": [plan("a", { verify: undefined }), "no_check", 1],
  "only a check that cannot fail": [plan("a", { verify: "test -f a || true" }), "no_check", 4],
  "a check that is not shell": [plan("a", { verify: "echo 'open" }), "bad_check", 4],
  "a file above the project": [plan("a", { files: ["src/../../x"] }), "outside_project", 3],
  "an absolute file": [plan("a", { files: ["/etc/hosts"] }), "outside_project", 3],
  "context in the home folder": [plan("a", { context: ["~/notes.md"] }), "outside_project", 5],
  "a check that climbs out": [plan("a", { verify: "cd src && cd ../.. && ls" }), "check_leaves_worktree", 4],
  "a check that leaves inside bash -c": [
    plan("a", { verify: "bash -c 'cd /srv/app; ls'" }),
    "check_leaves_worktree",
    4,
  ],
};
for (const [what, [text, code, line]] of Object.entries(REFUSED)) {
  test(`${what} fails, with file, line and fix`, () => {
    const { exit, verdict, plans, findings } = check([text]);
    assert.deepEqual([exit, verdict, plans.length], [1, "FAIL", 1]);
    assert.deepEqual([findings[0].code, findings[0].file, findings[0].line], [code, planPath(1), line]);
    assert.ok(findings[0].fix);
  });
}

test("an empty phase fails", () => {
  const repo = planned([]);
  mkdirSync(`${repo.dir}/.planning/phases/1`, { recursive: true });
  assert.deepEqual(codes(repo.mf("check", "1")), ["FAIL empty_phase"]);
});

test("a cycle is named, and the phase cannot be approved", () => {
  const repo = planned([
    plan("a", { depends_on: [3] }),
    plan("b", { depends_on: [1] }),
    plan("c", { depends_on: [2] }),
  ]);
  assert.match(repo.mf("check", "1").findings[0].message, /1-01 → 1-03 → 1-02 → 1-01/);
  assert.equal(repo.mf("approve", "1", "--yes").exit, 1);
  assert.equal(repo.execute().action, "ask");
});

test("two files for one plan fail", () => {
  const repo = planned([plan("a")]);
  repo.write({ ".planning/phases/1/PLAN-1-1.md": plan("b") });
  assert.deepEqual(codes(repo.mf("check", "1")), ["FAIL duplicate_plan"]);
});

test("a symlink that leads out of the project fails, even a dangling one; one that stays inside does not", () => {
  const repo = planned([plan("a", { files: ["out/a.txt", "gone", "in/a.txt"] })], { files: { "src/a.txt": "" } });
  symlinkSync(repo.home, `${repo.dir}/out`);
  symlinkSync("../nowhere", `${repo.dir}/gone`);
  symlinkSync("src", `${repo.dir}/in`);
  assert.deepEqual(codes(repo.mf("check", "1")), ["FAIL outside_project", "FAIL outside_project"]);
});

test("a check that goes to an absolute path is offered its relative form", () => {
  const repo = planned([plan("a", { verify: "cd /home/someone/app && npm test" })], { files: { "web/a": "" } });
  assert.match(repo.mf("check", "1").findings[0].fix, /Use: npm test$/);
  repo.write({ [planPath(1)]: plan("a", { verify: `cd ${repo.dir}/web && npm test` }) });
  assert.deepEqual(
    repo.mf("check", "1").findings.map(({ fix }) => fix),
    ["Write web in its place."],
  );
  repo.write({ [planPath(1)]: plan("a", { verify: 'cd "$(git rev-parse --show-toplevel)" && cd web && ls ..' }) });
  assert.equal(repo.mf("check", "1").verdict, "PASS");
});

test("doubtful plans warn, and exit 0", () => {
  const repo = planned([
    plan("a", { files: Array.from({ length: 11 }, (_, index) => `f${index}`) }),
    plan("b", {}, "## Done when\n- It works correctly."),
    plan("c", { files: ["packages/new/src/c.js"], context: ["docs/none.md"], verify: "cd web && ls" }),
    plan("d"),
  ]);
  repo.write({
    [planPath(6)]: plan("f", { depends_on: [1, 2, 3, 4] }),
    ".planning/REQUIREMENTS.md":
      "| ID | Requirement | Phase |\n|---|---|---|\n| FR-01 | Mine | 1 |\n| FR-02 | Not yet | later |\n",
    ...phaseFiles([plan("z", { depends_on: ["1-01"] })], 2),
  });
  const result = repo.ok("check", "1");
  assert.equal(result.verdict, "WARN");
  const expected = [
    "many_dependencies",
    "many_files",
    "missing_package",
    "missing_path",
    "missing_path",
    "numbering_gap",
    "uncovered_requirement",
    "vague_criterion",
  ];
  assert.deepEqual(result.findings.map(({ code }) => code).sort(), expected);
  assert.deepEqual(codes(repo.ok("check", "2")), ["WARN unfinished_phase"]);
});

test("a folder that an earlier plan creates is no cause for a warning", () => {
  const plans = [
    plan("a", { files: ["packages/new/package.json"] }),
    plan("b", { files: ["packages/new/b.js"], verify: "cd packages/new && ls" }),
  ];
  assert.equal(check(plans).verdict, "PASS");
});

test("plans whose files overlap are put in order, and it says so", () => {
  const files = ["src/a.js", "src/", "src/**/*.css", "docs/*.md", "docs/*.png", "./SRC/a.js", "app/[id]/page.tsx"];
  const result = check(files.map((file) => plan("x", { files: [file] })));
  assert.deepEqual(result.waves, [["1-01", "1-04", "1-05", "1-07"], ["1-02"], ["1-03", "1-06"]]);
  assert.equal(result.verdict, "PASS");
  assert.match(result.findings[0].message, /1-02 runs after 1-01/);
  assert.deepEqual(result.plans[1].dependsOn, []);
});

test("a plan reads the same however people save it", () => {
  const clean = "---\ntitle: Add b\ndepends_on: [01]\nfiles: [b.txt]\nverify: test -f b.txt\n---\nText.\n";
  const forms = [
    clean.replaceAll("\n", "\r\n"),
    `\uFEFF${clean}`,
    `\n# A title\n\n${clean}`,
    clean.replace("depends_on", "Depends_On").replace("verify", "VERIFY"),
    clean.replaceAll("\n", "  \n\n"),
    clean.replace("[01]", "\n  - Plan 1").replace("[b.txt]", "b.txt"),
  ];
  const { plans, verdict } = check([plan("a"), ...forms]);
  assert.equal(verdict, "PASS");
  for (const { dependsOn, files, checks } of plans.slice(1))
    assert.deepEqual([dependsOn, files, checks], [["1-01"], ["b.txt"], ["test -f b.txt"]]);
});

const task = (dependencies, verify, context = "See src/a.js and/or the /api/users route.") => `<task type="auto">
  <n>Add a thing</n>
  <persona>developer</persona>
  <phase>1</phase>
  <plan>01</plan>
  <dependencies>${dependencies}</dependencies>
  <files>
    src/a.js
    src/b.js
  </files>
  <context>${context}</context>
  <action>Return Promise<string> && more.</action>
  <verify>${verify}</verify>
  <done>It returns "a".</done>
</task>`;

test("a plan written as one <task> is read in place, in a folder with no project around it", () => {
  const place = emptyFolder();
  place.write({
    "phases/phase-1/PLAN-1-01.md": task("none", "node a.js < in.txt && echo ok"),
    "phases/phase-1/PLAN-1-02.md": task("none", "npm test &amp;&amp; npm run lint"),
    "phases/phase-1/PLAN-1-03.md": task("01, 02", "Open the page and see that it is blue"),
  });
  const { plans, verdict } = place.ok("check", "phases/phase-1");
  assert.equal(verdict, "PASS");
  assert.deepEqual(
    plans.map(({ checks }) => checks),
    [["node a.js < in.txt && echo ok"], ["npm test && npm run lint"], []],
  );
  assert.deepEqual(
    [plans[2].dependsOn, plans[2].files],
    [
      ["1-01", "1-02"],
      ["src/a.js", "src/b.js"],
    ],
  );
  assert.deepEqual(plans[2].questions, ["Open the page and see that it is blue"]);

  place.write({ "phases/phase-1/PLAN-1-01.md": task("none", "npm test", "Read ../../other/keys.txt first.") });
  assert.equal(codes(place.mf("check", "phases/phase-1"))[0], "FAIL outside_project");
});

test("in GSD's layout, commands are found wherever they stand, and prose and checkpoints become questions", () => {
  const place = emptyFolder();
  const verifies = [
    "<automated>pytest -q 2>&1 | tail -5</automated>",
    "```bash\ngo vet ./...\n```\nAll tests pass.",
    "1. Run `go build ./...` to verify compilation\n2. `grep -c old a.go` should show 0",
    "make sure the page loads",
    "Do not run `rm -rf build` here",
    "go test ./pkg/... passes",
    "`git push -u origin topic` succeeds",
  ];
  const tasks = verifies.map((text) => `<task type="auto"><verify>\n${text}\n</verify></task>`).join("\n");
  place.write({
    "03-ui/03-01-PLAN.md": `---\nwave: 9\ndepends_on: [Phase 2, 02-api]\nfiles_modified: [a.go]\n---\n${tasks}\n<task type="checkpoint:human-verify"><how-to-verify>Run npm start</how-to-verify></task>`,
    "03-ui/03-01b-PLAN.md":
      "---\ndepends_on: [03-01-PLAN]\nfiles_modified: []\n---\n<verification>\n- `npm test` passes\n</verification>",
    "03-ui/03-PLAN-CHECK.md": "Not a plan.",
  });
  const { plans, waves } = place.ok("check", "03-ui");
  assert.deepEqual(waves, [["3-01"], ["3-01b"]]);
  assert.deepEqual(plans[0].checks, [
    "pytest -q 2>&1 | tail -5",
    "go vet ./...",
    "go build ./...",
    "go test ./pkg/...",
  ]);
  assert.deepEqual(plans[0].questions, [
    "`grep -c old a.go` should show 0",
    verifies[3],
    verifies[4],
    verifies[6],
    "Run npm start",
  ]);
  assert.deepEqual(plans[1].checks, ["npm test"]);
});

test("wrong usage exits 2, with one JSON object", () => {
  const repo = planned([plan("a")]);
  for (const args of [
    ["check"],
    ["check", "1", "--bogus"],
    ["chek", "1"],
    ["status", "extra"],
    ["resolve", "1", "nonsense", "--yes"],
  ]) {
    assert.equal(repo.mf(...args).exit, 2, args.join(" "));
  }
});

test("a broken config is refused by line", () => {
  const repo = planned([plan("a")]);
  for (const text of ["max_paralel: 2", "max_parallel: many", "isolation: docker", "commands: npm test"]) {
    repo.write({ ".mindforge/config.yml": `# Mine\n${text}\n` });
    const { exit, file, line } = repo.mf("approve", "1", "--yes");
    assert.deepEqual([exit, file, line], [1, ".mindforge/config.yml", 2], text);
  }
});
