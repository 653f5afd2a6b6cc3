import assert from "node:assert/strict";
import { test } from "node:test";
import { approved, nodeTest, plan, planned, planPath } from "./support/repo";

// Ways in which a check could pass on something other than the commit, or a verdict outlive what it was about.

const GOOD = { verify: "grep -q GOOD a.txt" };

test("a fix that a commit hook leaves unstaged does not count", () => {
  const repo = approved([plan("a", GOOD)]);
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho GOOD > a.txt\n" });
  assert.equal(repo.work({ "1-01": { "a.txt": "BAD" } })[0].status, "failed");
});

test("an edit made while a check runs does not count", () => {
  const repo = approved([
    plan("a", { verify: "if [ ! -f ~/edited ]; then touch ~/edited; echo GOOD > a.txt; fi; grep -q GOOD a.txt" }),
  ]);
  assert.equal(repo.run("echo BAD > a.txt").action, "ask");
  assert.ok(!repo.has("a.txt"));
});

test("what set-up built from older source is built again", () => {
  const commands = { setup: "mkdir -p dist && cp src.txt dist/", test: "grep -q GOOD dist/src.txt" };
  const repo = approved([plan("a")], { files: { ".gitignore": "dist\n", "src.txt": "GOOD" }, config: { commands } });
  assert.equal(repo.run("touch a.txt; echo BAD > src.txt").plan, "1-01");
});

test("a package that was installed and not recorded does not count", () => {
  const config = { commands: { setup: "mkdir -p node_modules/listed" } };
  const repo = approved([plan("a", { verify: "test -d node_modules/unlisted" })], {
    files: { ".gitignore": "node_modules\n" },
    config,
  });
  assert.equal(repo.work({ "1-01": { "a.txt": "", "node_modules/unlisted/index.js": "" } })[0].status, "failed");
});

for (const [declared, file] of [
  ["src/", "src/lib/x.js"],
  ["vendor/x.js", "vendor/x.js"],
]) {
  test(`ignored work under ${declared} does not count, and is kept`, () => {
    const repo = approved([plan("a", { files: [declared], verify: `test -f ${file}` })], {
      files: { ".gitignore": "lib/\nvendor/\n" },
    });
    const [{ status, reason }] = repo.work({ "1-01": { "a.txt": "", [file]: "mine" } });
    assert.deepEqual([status, repo.git("show", `${/refs\/\S+\w/.exec(reason)[0]}:${file}`)], ["failed", "mine"]);
  });
}

test("a repository that a generator made inside the worktree is named, and does not land as an empty folder", () => {
  const repo = approved([plan("app/a")]);
  const stopped = repo.run(
    "git init -q app && touch app/a.txt && git -C app add . && git -C app commit -qm a && git add . && git commit -qm b",
  );
  assert.match(stopped.reason, /app is a git repository of its own/);
  repo.resolve("debug");
  assert.equal(repo.run("rm -rf app/.git; git rm -q --cached app").action, "done");
  assert.ok(repo.has("app/a.txt"));
});

test("an accepted failure in the first half of a suite does not hide the second half", () => {
  const files = {
    "old.test.js": nodeTest("old", "assert.fail()"),
    "new.test.js": nodeTest("new", 'assert.ok(!fs.existsSync("a.txt"))'),
  };
  const repo = approved([plan("a")], {
    files,
    config: { commands: { test: "node --test old.test.js && node --test new.test.js" } },
  });
  repo.execute();
  repo.resolve("accept");
  assert.deepEqual(repo.run().failure.tests, ["new"]);
});

test("a failure with no name can be accepted although its output holds a seed", () => {
  const repo = approved([plan("a")], { config: { commands: { test: "echo seed 100$RANDOM; exit 2" } } });
  repo.execute();
  repo.resolve("accept");
  assert.equal(repo.run().action, "done");
});

test("a suite that something outside has broken since the baseline blames no plan", () => {
  const repo = approved([plan("a")], { config: { commands: { test: "test ! -f ~/outage" } } });
  assert.equal(repo.run("touch a.txt ~/outage").kind, "baseline");
});

test("a build step is not skipped when the tests after it must run", () => {
  const build = "mkdir -p dist; touch dist/x";
  const repo = approved([plan("a", { verify: build })], {
    files: { ".gitignore": "dist\n" },
    config: { commands: { typecheck: build, test: "test -f dist/x" } },
  });
  assert.equal(repo.run().action, "done");
});

test("a different plan under a completed plan's number is not complete", () => {
  const repo = approved([plan("a")]);
  repo.run();
  repo.write({ [planPath(1)]: plan("other") });
  assert.deepEqual(repo.statuses(), { "1-01": "pending" });
  repo.ok("approve", "1", "--yes");
  assert.equal(repo.run().action, "done");
  assert.ok(repo.has("other.txt"));
});

test("recheck completes a plan whose work is on the branch already, but only if its checks pass", () => {
  const repo = approved([plan("a", GOOD)], { files: { "a.txt": "BAD" } });
  repo.resolve("recheck", "--plan", "01");
  assert.equal(repo.execute().kind, "failed");
  repo.commit({ "a.txt": "GOOD" });
  repo.resolve("recheck", "--plan", "01");
  assert.equal(repo.execute().action, "done");
  assert.deepEqual(repo.statuses(), { "1-01": "completed" });
});

test("a question added after a plan passed is still asked", () => {
  const repo = approved([plan("a")]);
  repo.work({ "1-01": { "a.txt": "" } });
  repo.write({ [planPath(1)]: plan("a", { confirm: "Is it blue?" }) });
  repo.resolve("approve");
  assert.equal(repo.execute().kind, "confirm");
});

test("one branch's work does not land as another branch's plan of the same number", () => {
  const repo = planned([plan("a")]);
  repo.git("switch", "-qc", "first");
  repo.ok("approve", "1", "--yes");
  repo.work({ "1-01": { "a.txt": "" } });
  repo.git("switch", "-q", "main");
  repo.write({ [planPath(1)]: plan("b", { verify: "true" }) });
  repo.ok("approve", "1", "--yes");
  repo.run();
  assert.deepEqual([repo.has("a.txt"), repo.has("b.txt")], [false, true]);
});

test("a fix made after a plan passed is judged and lands", () => {
  const repo = approved([plan("a")]);
  repo.at(repo.work({ "1-01": { "a.txt": "first" } })[0].dir).write({ "a.txt": "second" });
  assert.equal(repo.execute().action, "done");
  assert.equal(repo.read("a.txt"), "second");
});

test("a commit hook that hangs is given up on", () => {
  const repo = approved([plan("a")], { config: { check_minutes: 0.01 } });
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\nsleep 5\n" });
  assert.match(repo.work({ "1-01": { "a.txt": "" } })[0].reason, /timed out/);
});

test("a secret that was copied into a declared folder is put on no ref", () => {
  const files = { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" };
  const repo = approved([plan("api/a", { files: ["api/"], verify: "test -f api/.env" })], { files });
  repo.write({ "api/.env": "KEY=hunter2" });
  assert.equal(repo.work({ "1-01": { "api/a.txt": "" } })[0].status, "passed");
  assert.equal(repo.git("log", "--all", "--format=%h", "--", "api/.env"), "");
});
