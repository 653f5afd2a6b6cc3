import assert from "node:assert/strict";
import { test } from "node:test";
import { joinEntries, joinPackageJson } from "../runtime/waves/manifests";
import { approved, nodeTest, phaseFiles, plan, planPath, repoWith } from "./support/repo";

test("in mid-phase a plan is edited, one added and one removed, a worker asks, and the merge is sent back once", () => {
  const files = {
    "package.json": '{"scripts":{"test":"node --test"}}',
    "x.test.js": nodeTest("runs", 'fs.appendFileSync(process.env.HOME + "/runs", "x")'),
  };
  const later = { depends_on: [1] };
  const repo = approved([plan("a"), plan("b", later), plan("c", later), plan("d", { depends_on: [2] })], {
    files,
    config: { land: "ask", commands: { test: "npm test" } },
  });
  repo.work({ "1-01": { "a.txt": "" } });
  assert.deepEqual([repo.execute().kind, repo.statuses()["1-01"]], ["confirm", "waiting"]);
  repo.resolve("confirm");
  const [b, c] = repo.execute().plans.map(({ dir }) => repo.at(dir));
  b.write({ "b.txt": "begun" });
  c.write({ "c.txt": "begun" });

  repo.write({ [planPath(2)]: plan("b", later, "Make it blue instead."), [planPath(5)]: plan("follow-up", later) });
  repo.remove(planPath(4));
  const { summary } = repo.ok("approve", "1", "--yes");
  assert.match(summary, /1-05 is new, 1-04 is removed, 1-02 is reworded[\s\S]*1-05: test -f follow-up.txt/);
  assert.doesNotMatch(summary, /npm test|b\.txt/);
  const restarted = repo.work({ "1-02": {}, "1-05": { "follow-up.txt": "" } });
  assert.match(repo.read(restarted[0].brief), /blue instead[\s\S]*From the user/);

  c.ok("ask", "Round or square? $1");
  assert.ok(repo.mf("finish", "1-03").waiting);
  assert.deepEqual(repo.statuses(), { "1-01": "completed", "1-02": "passed", "1-03": "waiting", "1-05": "passed" });
  assert.match(repo.execute().reason, /Round or square\? \$1/);
  repo.resolve("answer", "--note", "Square");
  const [answered] = repo.work({ "1-03": {} });
  assert.equal(answered.dir, c.dir);
  assert.match(repo.read(answered.brief), /Round or square.*\n.*Answer: Square/);

  assert.equal(repo.execute().kind, "confirm");
  assert.equal(repo.mf("resolve", "1", "reject", "--yes").exit, 2);
  repo.resolve("reject", "--plan", "02", "--note", "Too pale");
  assert.match(repo.read(repo.work({ "1-02": { "b.txt": "navy" } })[0].brief), /Too pale/);
  assert.deepEqual([repo.execute().kind, repo.has("b.txt")], ["confirm", false]);
  repo.resolve("confirm");
  assert.equal(repo.execute().action, "done");
  assert.deepEqual([repo.read("b.txt"), repo.read("c.txt"), repo.ok("verify", "1").verdict], ["navy", "begun", "PASS"]);
  assert.equal(repo.read("../home/runs").length, 4, "the baseline, and each of the three merges once");
});

test("while one plan waits for an answer, the rest of its wave starts and passes, and it is never called silent", () => {
  const repo = approved([plan("a"), plan("b"), plan("c")], { config: { max_parallel: 1 } });
  const asked = repo.run("if [ $MINDFORGE_PLAN = 1-01 ]; then mindforge ask 'Which?'; else touch b.txt c.txt; fi");
  repo.write({ ".mindforge/config.yml": "silence_minutes: 0.0001" });
  assert.deepEqual([asked.kind, repo.execute().kind], ["question", "question"]);
  assert.deepEqual(repo.statuses(), { "1-01": "waiting", "1-02": "passed", "1-03": "passed" });
  assert.deepEqual(repo.events("task_failed"), []);
});

test("next follows phases that are inserted, reordered, parked and dropped", () => {
  const repo = repoWith(phaseFiles([plan("a")], 2));
  const nextWith = (...sections) => {
    repo.write({ ".planning/ROADMAP.md": sections.map((section) => `## Phase ${section}\n`).join("") });
    return repo.ok("next").phase;
  };
  assert.equal(nextWith("1: One", "2: Two", "3: Three"), "1");
  assert.equal(nextWith("3: Three", "1: One", "2: Two"), "3");
  assert.equal(nextWith("1: One\nStatus: parked", "1.1: Urgent", "2: Two"), "1.1");
  assert.equal(nextWith("1: One\n**Status:** Dropped", "3: Three"), "2");
  assert.match(repo.text("status").stdout, /Phase 1 "One": dropped/);
});

test("check warns of an edit to a landed plan, and says to write a follow-up", () => {
  const repo = approved([plan("a")]);
  repo.run();
  repo.write({ [planPath(1)]: plan("a", { verify: "grep -q blue a.txt" }) });
  assert.deepEqual(
    repo.ok("check", "1").findings.map(({ code }) => code),
    ["edited_after_landing"],
  );
});

test("parallel additions to requirements.txt are joined, a migration is named, and only a clash of versions is asked", () => {
  const adding = (a, b) => {
    const repo = approved([plan("a"), plan("b")], { files: { "requirements.txt": "flask\n" } });
    repo.work({
      "1-01": { "a.txt": "", "requirements.txt": `flask\n${a}\n` },
      "1-02": { "b.txt": "", "requirements.txt": `flask\n${b}\n`, "db/migrations/2.sql": "" },
    });
    return { repo, answer: repo.execute() };
  };
  const { repo, answer } = adding("rich>=13", "httpx");
  assert.equal(repo.read("requirements.txt"), "flask\nrich>=13\nhttpx\n");
  assert.match(answer.needs.join("\n"), /requirements.txt changed[\s\S]*db\/migrations\/2.sql/);
  assert.match(adding("rich==12.0", "rich==13.0").answer.reason, /incompatible version.*rich==12.0 and rich==13.0/);
});

test("of two ranges for one package the narrower is taken, and ranges that exclude each other clash", () => {
  const manifest = (dependencies, more = {}) => JSON.stringify({ dependencies, ...more });
  const join = (ours, theirs) => joinPackageJson(manifest({ old: "1" }), ours, theirs);
  assert.deepEqual(JSON.parse(join(manifest({ old: "1", z: "^1.2.0" }), manifest({ a: "2", z: "^1.4.0" })).text), {
    dependencies: { a: "2", z: "^1.4.0" },
  });
  assert.deepEqual(join(manifest({ z: "^1" }), manifest({ z: "^2" })), { clash: "z (^1 and ^2)" });
  assert.equal(join(manifest({}, { main: "a" }), manifest({}, { main: "b" })).text, undefined);
});

test("lines that both sides changed, or that are no entries, are never joined", () => {
  const hunk = (ours, base, theirs) => `<<<<<<< a\n${ours}||||||| b\n${base}=======\n${theirs}>>>>>>> c\n`;
  assert.equal(joinEntries(hunk('  "rich>=1",\n', "", '  "httpx",\n')).text, '  "rich>=1",\n  "httpx",\n');
  assert.equal(joinEntries(hunk("rich>=2.0\n", "", "rich>=2.28\n")).text, "rich>=2.0,>=2.28\n");
  assert.equal(
    joinEntries(hunk('dependencies = ["rich"]\n', "dependencies = []\n", 'dependencies = [\n    "httpx",\n]\n')).text,
    'dependencies = [\n    "rich",\n    "httpx",\n]\n',
  );
  assert.equal(joinEntries(hunk("a==2\n", "a==1\n", "b==1\n")).text, undefined);
  assert.equal(joinEntries(hunk("[tool.a]\nx = 1\n", "", "[tool.b]\ny = 1\n")).text, undefined);
});
