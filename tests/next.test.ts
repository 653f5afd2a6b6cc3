import assert from "node:assert/strict";
import { test } from "node:test";
import { approved, emptyFolder, phaseFiles, plan, planPath, repoWith } from "./support/repo";

const next = (repo) => {
  const { command, phase } = repo.ok("next");
  return `${command} ${phase}`;
};
const REQUIREMENTS = "| ID | Requirement | Phase |\n|---|---|---|\n| FR-01 | One | 1 |\n| FR-02 | Two | 2 |\n";

test("next leads from an empty project to the following phase", () => {
  const repo = repoWith();
  assert.equal(next(repo), "init-project null");
  repo.write({
    ".planning/REQUIREMENTS.md": REQUIREMENTS,
    ".planning/ROADMAP.md": "## Phase 1: First\nOpen: which colour?\n## Phase 2: Second\nOpen: none\n",
  });
  assert.equal(next(repo), "discuss-phase 1");
  repo.write({ ".planning/phases/1/CONTEXT.md": "Blue." });
  assert.equal(next(repo), "plan-phase 1");
  repo.write(phaseFiles([plan("a", { verify: undefined })]));
  assert.equal(next(repo), "plan-phase 1");
  repo.write(phaseFiles([plan("a", { requirements: ["FR-01"] })]));
  assert.equal(next(repo), "execute-phase 1");
  repo.run();
  assert.equal(next(repo), "verify-phase 1");
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
  assert.match(
    repo.read(".planning/phases/1/VERIFICATION.md"),
    /\| FR-01 \| One \| 1-01 \| \w{7} \| its checks passed \|/,
  );
  assert.equal(next(repo), "plan-phase 2");
  assert.deepEqual(
    repo.ok("status").requirements.map(({ status }) => status),
    ["delivered", "not planned"],
  );
});

test("status reads well in a folder with nothing in it", () => {
  assert.equal(
    emptyFolder().text("status").stdout,
    "No phases yet.\n\nThere is no project yet.\nNext: /mindforge:next (init-project)\n",
  );
});

test("five plans, four done and a report that says passed: the phase stays open, and names the fifth", () => {
  const repo = approved(["a", "b", "c", "d", "e"].map((name) => plan(name)));
  repo.ok("run", "1", "1,2,3,4", "--yes", "--agent-command", "touch a.txt b.txt c.txt d.txt");
  repo.write({ ".planning/phases/1/VERIFICATION.md": "status: passed\n", ".planning/phases/1/SUMMARY-1-05.md": "" });
  assert.match(repo.ok("next").reason, /still needs 1-05\./);
  const { exit, verdict, gaps } = repo.mf("verify", "1");
  assert.deepEqual([exit, verdict, gaps], [1, "FAIL", ["1-05 is not complete: it is pending."]]);
});

test("verification goes stale when the code changes, committed or not, and not when notes do", () => {
  const repo = approved([plan("a", { verify: "echo run >> ~/runs; grep -q 1-01 a.txt" })]);
  repo.run();
  repo.ok("verify", "1");
  const verified = repo.head();
  repo.ok("verify", "1");
  assert.deepEqual([repo.head(), repo.read("../home/runs")], [verified, "run\n"]);
  repo.commit({ ".planning/notes.md": "" });
  assert.equal(next(repo), "status null");

  repo.write({ "a.txt": "edited" });
  assert.equal(next(repo), "verify-phase 1");
  assert.deepEqual(repo.ok("verify", "1").uncommitted, ["a.txt"]);
  assert.equal(next(repo), "status null");
  repo.git("commit", "-qam", "edit");
  assert.equal(next(repo), "verify-phase 1");
  assert.equal(repo.mf("verify", "1").verdict, "FAIL");
  assert.equal(next(repo), "debug 1");
});

test("a requirement of the phase that no plan covers fails verification, and a new plan mends it", () => {
  const repo = approved([plan("a")], { files: { ".planning/REQUIREMENTS.md": REQUIREMENTS } });
  repo.run();
  assert.deepEqual(repo.mf("verify", "1").gaps, ["No plan covers FR-01."]);
  assert.equal(next(repo), "plan-phase 1");
  repo.write({ [planPath(2)]: plan("b", { requirements: ["FR-01"] }) });
  repo.ok("approve", "1", "--yes");
  repo.run();
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
});

test("a brief holds the plan, the conventions, the context and what earlier waves delivered, and no secret", () => {
  const files = {
    "docs/guide.md": "CONTEXT TEXT",
    ".gitignore": ".env\n",
    ".worktreeinclude": ".env\n",
    ".mindforge/org/CONVENTIONS.md": "HOUSE RULE",
  };
  const repo = approved(
    [plan("a"), plan("b", { depends_on: [1], context: ["docs/guide.md", "a.txt", ".env"] }, "PLAN BODY $& {{dir}}")],
    { files },
  );
  repo.write({ ".env": "KEY=hunter2" });
  repo.work({
    "1-01": (slot) => {
      slot.write({ "a.txt": "WAVE ONE'S FILE" });
      slot.ok("note", "mind the gap");
    },
  });
  const [{ brief, dir }] = repo.execute().plans;
  const text = repo.read(brief);
  for (const part of [
    dir,
    "PLAN BODY $& {{dir}}",
    "HOUSE RULE",
    "CONTEXT TEXT",
    "WAVE ONE'S FILE",
    "1-01 Add a: a.txt",
    "mind the gap",
  ])
    assert.ok(text.includes(part), part);
  assert.ok(!text.includes("hunter2"));
});

test("a persona file replaces or extends the one below it, from the next brief on", () => {
  const repo = approved([plan("a"), plan("b", { depends_on: [1] }), plan("c", { depends_on: [2] })]);
  const role = (id, file) =>
    /## Your role\n\n([\s\S]*?)\n\n## The plan/.exec(repo.read(repo.work({ [id]: { [file]: "" } })[0].brief))[1];
  const ours = role("1-01", "a.txt");
  repo.write({ ".mindforge/personas/Developer.md": "\uFEFF---\r\nExtends: true\r\n---\r\nUse tabs.\r\n" });
  assert.equal(role("1-02", "b.txt"), `${ours}\n\nUse tabs.`);
  repo.write({
    "../home/.mindforge/personas/developer.md": "Mine.",
    ".mindforge/org/personas/developer.md": "---\nextends: true\n---\nTheirs.",
  });
  assert.equal(role("1-03", "c.txt"), "Mine.\n\nTheirs.\n\nUse tabs.");
});

test("profiles choose the planner's model, and a role can inherit the session's", () => {
  const repo = repoWith();
  const expected = {
    "": "opus",
    "profile: fast": "sonnet",
    "profile: quality": "opus",
    "models: { plan: inherit }": "none",
  };
  for (const [config, model] of Object.entries(expected)) {
    repo.write({ ".mindforge/config.yml": config });
    assert.equal(/model: (\w+)/.exec(repo.ok("begin", "plan-phase").text)[1], model);
  }
});

test("a finding keeps a verified phase open until a repair lands or a person accepts it", () => {
  const repo = approved([plan("a")]);
  repo.run();
  repo.ok("verify", "1");
  repo.ok("note", "--finding", "1", "a.txt is cut mid-word");
  assert.deepEqual(
    [next(repo), repo.ok("status").blockers[0].reason],
    ["plan-phase 1", "Finding 1 in phase 1: a.txt is cut mid-word"],
  );
  assert.match(repo.read(/Planner's brief: (.*)/.exec(repo.ok("begin", "next").text)[1]), /cut mid-word/);
  repo.ok("note", "--finding", "1", "a nit");
  repo.resolve("accept", "--finding", "2");
  assert.deepEqual(
    repo.ok("status").blockers.map(({ reason }) => reason),
    ["Finding 1 in phase 1: a.txt is cut mid-word"],
  );
  repo.resolve("accept");
  assert.equal(next(repo), "status null");

  repo.ok("note", "--finding", "1", "another");
  repo.write({ [planPath(2)]: plan("b") });
  repo.ok("approve", "1", "--yes");
  repo.run();
  assert.equal(next(repo), "verify-phase 1");
});

test("an approach that failed on something else is not shown to a plan's debugger", () => {
  const repo = approved([plan("a", { verify: "false" })]);
  repo.ok("note", "--tried", "unrelated");
  repo.run();
  repo.ok("note", "--tried", "related");
  repo.resolve("debug");
  assert.deepEqual(repo.read(repo.execute().plans[0].brief).match(/\w*related/g), ["related"]);
});
