import assert from "node:assert/strict";
import { test } from "node:test";
import { approved, nodeTest, phaseFiles, plan, planPath } from "./support/repo";

// Work that waits aside is built on by other work. What a person has turned down must not land inside that.

const HELD = { land: "ask", commands: { test: "true", test_fast: "true" } };
const landed = (repo) => repo.git("ls-files", "*.txt").replaceAll(".txt", "").split("\n");
const after = (name, ...depends_on) => plan(name, { depends_on });

function confirm(repo) {
  assert.equal(repo.run().kind, "confirm");
  repo.resolve("confirm");
  assert.equal(repo.execute().action, "done");
}

test("a plan that is reworded while its phase is aborted goes back to a worker", () => {
  const repo = approved([plan("a")], { config: HELD });
  repo.run();
  repo.resolve("abort");
  repo.write({ [planPath(1)]: plan("a", {}, "Blue, not red.") });
  repo.resolve("approve");
  assert.equal(repo.execute().action, "dispatch");
});

test("a plan that is removed while its phase is aborted does not land", () => {
  const repo = approved([plan("a"), plan("b"), after("c", 2)], { config: HELD });
  repo.run();
  repo.resolve("abort");
  repo.remove(planPath(1));
  repo.resolve("approve");
  confirm(repo);
  assert.deepEqual(landed(repo), ["b", "c"]);
});

test("two plans that are skipped one after the other both stay skipped, and neither lands", () => {
  const repo = approved([plan("a"), plan("b"), after("c", 2), after("d", 2)], { config: HELD });
  for (const id of ["04", "01"]) {
    repo.run();
    repo.resolve("skip", "--plan", id);
  }
  confirm(repo);
  assert.deepEqual([landed(repo), repo.statuses()["1-04"]], [["b", "c"], "skipped"]);
});

test("a plan that a debugger merged in does not land once it is skipped", () => {
  const repo = approved([plan("a"), plan("b")], {
    config: { land: "ask", commands: { test: "test ! -f a.txt -o ! -f b.txt -o -f truce" } },
  });
  repo.run();
  repo.resolve("debug");
  repo.run("touch truce");
  repo.resolve("skip", "--plan", "01");
  confirm(repo);
  assert.deepEqual(landed(repo), ["b"]);
});

test("what a worker amends away after a rejection does not come back", () => {
  const repo = approved([plan("a"), after("b", 1)], { config: HELD });
  repo.work({ "1-01": { "a.txt": "", "bad.txt": "" } });
  repo.run();
  repo.resolve("reject", "--plan", "01");
  repo.run("git rm -q bad.txt; git commit -q --amend -m better");
  confirm(repo);
  assert.deepEqual(landed(repo), ["a", "b"]);
});

test("a commit that the user dropped does not come back through a debugger", () => {
  const repo = approved([plan("a")]);
  repo.commit({ "oops.txt": "" });
  repo.work({ "1-01": { "a.txt": "plan" } });
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.commit({ "a.txt": "user" });
  assert.match(repo.execute().reason, /conflict in a.txt/);
  repo.resolve("debug");
  assert.equal(repo.run("grep -q plan a.txt && echo both > a.txt").action, "done");
  assert.deepEqual([landed(repo), repo.read("a.txt")], [["a"], "both\n"]);
});

test("after a rewrite of the branch, gathered plans that edit one file still merge", () => {
  const repo = approved([plan("a"), plan("b", { depends_on: [1], files: ["a.txt"], verify: "grep -q 1-02 a.txt" })], {
    config: HELD,
  });
  repo.commit({ "oops.txt": "" });
  repo.run();
  repo.git("reset", "-q", "--hard", "HEAD~");
  confirm(repo);
  assert.deepEqual([landed(repo), repo.read("a.txt")], [["a"], "1-02\n"]);
});

test("a begun plan that gains a dependency goes on with that dependency's code", () => {
  const repo = approved([plan("a", { verify: "test -f a.txt -a -f b.txt" })]);
  repo.run("touch a.txt; mindforge ask 'Where is b?'");
  repo.write({
    [planPath(1)]: plan("a", { depends_on: [2], verify: "test -f a.txt -a -f b.txt" }),
    [planPath(2)]: plan("b"),
  });
  repo.resolve("approve");
  assert.equal(repo.run("[ $MINDFORGE_PLAN = 1-01 ] || touch b.txt").action, "done");
});

test("a later scaffold's command replaces an earlier one's, and finding no tests excuses no failure", () => {
  const repo = approved([plan("a", { commands: { test: "true" } })]);
  repo.run();
  repo.write(phaseFiles([plan("b", { commands: { test: "echo FAIL x.test.js; echo No tests found; false" } })], 2));
  assert.equal(repo.mf("run", "2", "--yes", "--agent-command", "touch b.txt").plan, "2-01");
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
});

test("fast tests that are a project's only tests guard its last wave too", () => {
  assert.equal(approved([plan("a")], { config: { commands: { test_fast: "test ! -f a.txt" } } }).run().plan, "1-01");
});

test("a lockfile that was not made again does not land", () => {
  const repo = approved([plan("a"), plan("b")], {
    files: { "web/yarn.lock": "" },
    config: { commands: { lock: "true" } },
  });
  assert.match(
    repo.run("touch a.txt b.txt; echo $MINDFORGE_PLAN > web/yarn.lock").reason,
    /did not make web\/yarn.lock again/,
  );
});

test("a plan is not blamed for tests that another plan is to turn green", () => {
  const repo = approved([
    plan("t", { expect_fail: ["adds"], verify: "node --test" }),
    plan("b"),
    after("c", 1),
    plan("d", { depends_on: [2], verify: "node --test" }),
  ]);
  repo.work({
    "1-01": { "x.test.js": nodeTest("adds", 'assert.ok(fs.existsSync("c.txt"))') },
    "1-02": { "b.txt": "" },
  });
  assert.equal(repo.run().action, "done");
});

test("a suite that leaves a file behind is still run only once for a tree", () => {
  const repo = approved([plan("a")], { config: { commands: { test: "touch .coverage; echo run >> ~/runs" } } });
  repo.run();
  repo.ok("verify", "1");
  assert.equal(repo.read("../home/runs"), "run\nrun\n");
});
