import assert from "node:assert/strict";
import { test } from "node:test";
import { approved, plan, planned } from "./support/repo";

const A = { "1-01": { "a.txt": "from the plan" } };

test("the user's staged, edited and untracked files come through a whole phase untouched", () => {
  const repo = planned([plan("a", { context: ["notes.md"] })], { files: { "CLAUDE.md": "Mine.\n" } });
  repo.ok("install");
  repo.ok("init");
  repo.write({
    "staged.txt": "s",
    "README.md": "edited",
    "notes.md": "n",
    "CLAUDE.md": `More.\n${repo.read("CLAUDE.md")}`,
  });
  repo.git("add", "staged.txt");
  assert.equal(repo.ok("approve", "1", "--yes").uncommitted[0], "notes.md");
  assert.equal(repo.run().action, "done");
  repo.ok("verify", "1");
  assert.equal(repo.git("status", "--porcelain"), " M CLAUDE.md\n M README.md\nA  staged.txt\n?? notes.md");
  assert.equal(repo.git("stash", "list"), "");
});

for (const [kind, files] of Object.entries({
  untracked: {},
  edited: { "a.txt": "old" },
  ignored: { ".gitignore": "a.txt\n" },
})) {
  test(`a landing that would overwrite an ${kind} file asks, and lands once it is out of the way`, () => {
    const repo = approved([plan("a")], { files });
    repo.git("config", "merge.autoStash", "true");
    repo.work({ "1-01": { ...A["1-01"], ".gitignore": "" } });
    repo.write({ "a.txt": "mine" });
    assert.match(repo.execute().reason, /a\.txt/);
    assert.equal(repo.read("a.txt"), "mine");
    assert.equal(repo.ok("status").blockers.length, 1);
    repo.remove("a.txt");
    assert.equal(repo.execute().action, "done");
  });
}

test("a commit made while the suite runs is merged and tested too", () => {
  const repo = planned([plan("a")]);
  const userCommits = `git -C '${repo.dir}' add mine.txt && git -C '${repo.dir}' commit -qm mine`;
  const test = `ls *.txt >> ~/tested || true; if [ -f a.txt -a ! -f mine.txt ]; then ${userCommits}; fi`;
  repo.write({ ".mindforge/config.yml": JSON.stringify({ commands: { test } }), "mine.txt": "" });
  assert.equal(repo.run().action, "done");
  assert.equal(repo.read(`${repo.home}/tested`), "a.txt\na.txt\nmine.txt\n");
  assert.equal(repo.git("ls-files", "*.txt"), "a.txt\nmine.txt");
});

test("when the user's own commit turns the suite red, no plan is blamed", () => {
  const repo = approved([plan("a")], { config: { commands: { test: "test ! -f broken" } } });
  repo.work(A);
  repo.commit({ broken: "" });
  const { kind, plan: blamed } = repo.execute();
  assert.deepEqual([kind, blamed], ["baseline", undefined]);
});

test("a commit that the user dropped in mid-phase does not come back", () => {
  const repo = approved([plan("a")]);
  repo.commit({ "regret.txt": "" });
  repo.work(A);
  repo.git("reset", "-q", "--hard", "HEAD~");
  assert.equal(repo.execute().action, "done");
  assert.deepEqual([repo.has("a.txt"), repo.has("regret.txt")], [true, false]);
});

test("a wave never lands on another branch than the approved one", () => {
  const repo = approved([plan("a")]);
  repo.work(A);
  repo.git("switch", "-qc", "other");
  assert.match(repo.execute().reason, /lands on main, but other/);
  repo.git("switch", "-q", "main");
  assert.equal(repo.execute().action, "done");
});

test("a phase runs from a subfolder of a linked worktree, and the user's other worktrees are left alone", () => {
  const main = approved([plan("a")], { files: { "src/x": "" } });
  main.git("worktree", "add", "-q", "../linked", "-b", "feature");
  main.git("worktree", "add", "-q", "../dirty");
  main.at("../dirty").write({ "wip.txt": "precious" });
  const before = main.head();
  assert.equal(main.at("../linked/src").run().action, "done");
  main.at("../linked").ok("uninstall");
  assert.deepEqual(
    [main.has("../linked/a.txt"), main.head(), main.read("../dirty/wip.txt")],
    [true, before, "precious"],
  );
  assert.equal(main.git("worktree", "list").split("\n").length, 3);
});

for (const [kind, files] of Object.entries({ tracked: {}, ignored: { ".gitignore": ".planning/\n" } })) {
  test(`with .planning/ ${kind}, reverting a wave reopens its plan, and it can be done again`, () => {
    const repo = approved([plan("a")], { files });
    repo.run();
    assert.deepEqual(repo.statuses(), { "1-01": "completed" });
    repo.git("revert", "--no-edit", "-m", "1", "HEAD");
    assert.deepEqual([repo.statuses(), repo.has("a.txt")], [{ "1-01": "pending" }, false]);
    assert.equal(repo.run().action, "done");
    assert.ok(repo.has("a.txt"));
    assert.equal(repo.ok("verify", "1").verdict, "PASS");
  });
}

test("completion and verification travel through a rebase, a squash and a clone", () => {
  const repo = planned([plan("a"), plan("b", { depends_on: [1] })]);
  repo.git("switch", "-qc", "feature");
  repo.run();
  repo.git("switch", "-q", "main");
  repo.commit({ "upstream.txt": "" });
  repo.git("rebase", "-q", "main", "feature");
  repo.ok("verify", "1");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--squash", "feature");
  repo.git("commit", "-qm", "squashed");
  repo.git("clone", "-q", ".", "../clone");
  assert.deepEqual(repo.at("../clone").statuses(), { "1-01": "completed", "1-02": "completed" });
  assert.equal(repo.at("../clone").ok("next").command, "status");
});

test("another tool's STATE.md is left alone", () => {
  const repo = approved([plan("a")], { files: { ".planning/STATE.md": "Theirs.\n" } });
  repo.run();
  assert.equal(repo.read(".planning/STATE.md"), "Theirs.\n");
  assert.match(repo.read(".planning/mindforge/STATE.md"), /1 of 1 plan completed/);
});

test("the runtime's commits follow the repo's convention, and a template where a hook demands one", () => {
  const repo = planned([plan("a")], { config: { commit_template: "JIRA-7 {subject}" } });
  for (const name of ["one", "two"]) repo.commit({ [name]: "" }, `Add ${name}`);
  repo.write({ ".git/hooks/commit-msg": '#!/bin/sh\ngrep -q ^JIRA "$1"\n' });
  assert.equal(repo.run().action, "done");
  assert.equal(repo.git("log", "-1", "--format=%s", "--", "a.txt"), "JIRA-7 Add a");
});

test("what a commit hook rewrites is tested before it lands", () => {
  const repo = approved([plan("a", { verify: "grep -q plan a.txt" })]);
  repo.work(A);
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\nif [ -f a.txt ]; then echo mangled > a.txt; git add a.txt; fi\n" });
  assert.equal(repo.execute().action, "ask");
  assert.ok(!repo.has("a.txt"));
});

test("the user's own files in a phase's folder are neither committed nor overwritten", () => {
  const repo = planned([plan("a")]);
  const theirs = { ".planning/phases/1/SUMMARY-1-01.md": "Mine.", ".planning/phases/1/scratch.txt": "Mine." };
  repo.write(theirs);
  assert.equal(repo.run().action, "done");
  for (const file of Object.keys(theirs))
    assert.deepEqual([repo.read(file), repo.git("ls-files", file)], ["Mine.", ""]);
});

test("a branch named mindforge, a filter on *.jsonl and squashing merge options are no obstacle", () => {
  const repo = planned([plan("a")], { files: { ".gitattributes": "*.jsonl filter=pointer\n" } });
  repo.git("switch", "-qc", "mindforge");
  repo.git("config", "filter.pointer.clean", "cksum");
  repo.git("config", "branch.mindforge.mergeoptions", "--squash");
  assert.equal(repo.run().action, "done");
  assert.ok(repo.has("a.txt"));
});

test("a plan that the user merged by hand still completes, even with .planning/ ignored", () => {
  const repo = approved([plan("a")], { files: { ".gitignore": ".planning/\n" } });
  repo.work(A);
  repo.git("merge", "-q", "mindforge/1-01");
  assert.equal(repo.execute().action, "done");
});

test("a CLAUDE.md that is not UTF-8 is refused, not mangled", () => {
  const repo = planned([], { files: { "CLAUDE.md": Buffer.from("café", "latin1") } });
  assert.deepEqual([repo.mf("init").file, repo.git("status", "--porcelain", "CLAUDE.md")], ["CLAUDE.md", ""]);
});
