import assert from "node:assert/strict";
import { appendFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { identity, isAlive } from "../runtime/system/processes";
import { approved, plan, until, WRITES_ITS_FILE } from "./support/repo";

/** Kills the detached jobs of this test's repo, by the ids that they recorded. */
function killJobs(repo) {
  const dir = `${repo.dir}/.git/mindforge/jobs`;
  for (const file of repo.has(dir) ? readdirSync(dir).filter((name) => name.endsWith(".pid")) : []) {
    const who = repo.read(`${dir}/${file}`);
    if (isAlive(who)) process.kill(-Number.parseInt(who, 10), "SIGKILL");
  }
}

const HELD = "echo $$ > ~/pid; until [ -f ~/go ]; do sleep 0.05; done";

test("a long suite runs on while execute answers wait, and is not started twice", () => {
  const repo = approved([plan("a")], { config: { commands: { test: `echo run >> ~/runs; ${HELD}` } } });
  for (const _ of [1, 2]) assert.equal(repo.ok("execute", "1", "--wait", "0.3").action, "wait");
  repo.ok("status");
  repo.write({ "../home/go": "" });
  assert.equal(repo.execute().action, "dispatch");
  assert.equal(repo.read("../home/runs"), "run\n");
});

test("a long verification answers RUNNING, and its verdict is collected later", () => {
  const repo = approved([plan("a", { verify: `if [ -f later ]; then ${HELD}; fi` })]);
  repo.run();
  repo.commit({ later: "" });
  assert.equal(repo.mf("verify", "1", "--wait", "0.3").verdict, "RUNNING");
  repo.write({ "../home/go": "" });
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
});

test("killed between verifying and recording, the next call goes on, and the orphaned check dies", async () => {
  const repo = approved([plan("a", { verify: HELD })]);
  repo.at(repo.execute().plans[0].dir).write({ "a.txt": "" });
  const { child } = repo.start("finish", "1-01");
  await until(() => repo.has("../home/pid") && repo.read("../home/pid"));
  child.kill("SIGKILL");
  killJobs(repo);
  await until(() => !identity(Number(repo.read("../home/pid"))));
  repo.write({ "../home/go": "" });
  assert.equal(repo.execute().action, "done");
});

test("killed between landing and logging, the landing is logged once", () => {
  const repo = approved([plan("a")]);
  repo.work({ "1-01": { "a.txt": "" } });
  repo.write({
    ".git/hooks/post-merge":
      "#!/bin/sh\n[ -d .git ] && kill -9 $(cut -d: -f1 .git/mindforge/jobs/aside.pid) && touch ~/killed\n",
  });
  assert.equal(repo.execute().action, "done");
  assert.ok(repo.has("../home/killed"));
  assert.equal(repo.execute().action, "done");
  assert.equal(repo.events("task_completed").length, 1);
});

test("a run that is killed takes its agents with it, and the next goes on from their work", async () => {
  const repo = approved([plan("a", { verify: "grep -q second a.txt && grep -q first a.txt" })]);
  const { child } = repo.start("run", "1", "--yes", "--agent-command", `echo first > a.txt; ${HELD}`);
  await until(() => repo.has("../home/pid") && repo.read("../home/pid"));
  child.kill("SIGKILL");
  await until(() => !identity(Number(repo.read("../home/pid"))));
  assert.equal(repo.run("echo second >> a.txt").action, "done");
});

test("killed again and again, a phase still lands each plan exactly once", async () => {
  const repo = approved([plan("a"), plan("b"), plan("c", { depends_on: [1, 2] })], {
    config: { commands: { test: "true" } },
  });
  for (const ms of [250, 400, 330, 520, 610, 450, 700, 380]) {
    const { child, result } = repo.start("run", "1", "--yes", "--agent-command", WRITES_ITS_FILE);
    await sleep(ms);
    child.kill("SIGKILL");
    await result;
    killJobs(repo);
    for (const [id, status] of Object.entries(repo.statuses())) {
      if (status === "completed") assert.match(repo.git("grep", "-l", id, "HEAD", "--", "*.txt"), /\.txt$/);
    }
  }
  const answer = repo.run();
  assert.equal(answer.action, "done", JSON.stringify(answer));
  assert.deepEqual(
    repo.events("task_completed").map((event) => event.plan),
    ["1-01", "1-02", "1-03"],
  );
});

test("a silent plan is reported; restart keeps its work, and the old worker is refused", async () => {
  const repo = approved([plan("a")], { config: { silence_minutes: 0.04 } });
  const old = repo.at(repo.execute().plans[0].dir);
  old.write({ "a.txt": "begun" });
  await sleep(2500);
  assert.deepEqual(repo.execute().options, ["wait", "restart", "skip"]);
  repo.resolve("wait");
  assert.equal(repo.execute().action, "wait");
  repo.resolve("restart");
  const fresh = repo.at(repo.execute().plans[0].dir);
  assert.equal(fresh.read("a.txt"), "begun");
  old.write({ "a.txt": "too late" });
  assert.match(old.mf("finish", "1-01").reason, /superseded/);
  fresh.ok("finish", "1-01");
  assert.equal(repo.execute().action, "done");
  assert.equal(repo.read("a.txt"), "begun");
});

test("sessions that call execute at once are never given the same plan", async () => {
  const repo = approved([plan("a"), plan("b"), plan("c")]);
  const answers = await Promise.all([1, 2, 3, 4].map(() => repo.start("execute", "1", "--wait", "60").result));
  assert.deepEqual(answers.flatMap(({ plans = [] }) => plans.map(({ id }) => id)).sort(), ["1-01", "1-02", "1-03"]);
});

test("two runs at once do each plan once", async () => {
  const repo = approved([plan("a"), plan("b", { depends_on: [1] })]);
  const agent = `echo $MINDFORGE_PLAN >> ~/ran; ${WRITES_ITS_FILE}`;
  const answers = await Promise.all([1, 2].map(() => repo.start("run", "1", "--yes", "--agent-command", agent).result));
  assert.deepEqual([answers.map(({ action }) => action), repo.read("../home/ran")], [["done", "done"], "1-01\n1-02\n"]);
});

test("twenty processes that write at once leave twenty records", async () => {
  const repo = approved([plan("a")]);
  await Promise.all(Array.from({ length: 20 }, (_, index) => repo.start("note", `note ${index}`).result));
  assert.equal(new Set(repo.events("note_added").map(({ text }) => text)).size, 20);
});

test("a note is kept letter for letter, even after a torn line", () => {
  const repo = approved([plan("a")]);
  appendFileSync(`${repo.dir}/.planning/AUDIT.jsonl`, '{"id":"torn');
  const notes = ["$1 $& $2.00 {{plan}} `x`", "none"];
  for (const text of notes) repo.ok("note", text);
  assert.deepEqual(repo.ok("status").notes, notes);
});

test("the cache of the fold is disposable, and notices a log that was replaced", () => {
  const repo = approved([plan("a")]);
  const start = repo.read(".planning/AUDIT.jsonl");
  repo.ok("note", "old");
  const line = repo.read(".planning/AUDIT.jsonl").slice(start.length);
  repo.write({ ".planning/AUDIT.jsonl": start + line.repeat(200) });
  repo.ok("status");
  repo.ok("note", "fresh");
  const warm = repo.ok("status");
  assert.equal(warm.notes.at(-1), "fresh");
  repo.remove(".git/mindforge/cache");
  assert.deepEqual(repo.ok("status"), warm);
  repo.write({ ".planning/AUDIT.jsonl": start + line.replace("old", "new").repeat(300) });
  assert.deepEqual([...new Set(repo.ok("status").notes)], ["new"]);
});
