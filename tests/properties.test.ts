import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { withOurs, withoutOurs } from "../runtime/install/settings";
import { reference } from "../runtime/plans/ids";
import { readPlan } from "../runtime/plans/read-plan";
import { readRequirements } from "../runtime/plans/roadmap";
import { emptyState, fold, planRecord } from "../runtime/state/fold";
import { orderPlans } from "../runtime/waves/order";
import { covering } from "../runtime/waves/paths";
import { nextStep } from "../runtime/waves/step";

const holds = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), { seed: 20270105, numRuns: 300 });

const PATHS = [
  "src",
  "src/",
  "src/a.js",
  "./src/a.js",
  "src/*.js",
  "src/**",
  "src/**/*.css",
  "src/ui",
  "src/ui/b.css",
  "src/*/b.*",
  "**/*.md",
  "docs/a.md",
  "{src,docs}/a.*",
  ".",
];
const FILES = ["src/a.js", "src/c.js", "src/ui/b.css", "src/ui/b.js", "src/ui/n.md", "docs/a.md", "a.md"];

/** Plans that depend only on earlier ones, listed in any order. */
const graphs = fc
  .array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 2 }), files: fc.subarray(PATHS, { maxLength: 2 }) }), {
    minLength: 1,
    maxLength: 8,
  })
  .map((plans) =>
    plans.map(({ needs, files }, index) => ({
      id: `1-0${index}`,
      files,
      dependsOn: index ? needs.map((n) => `1-0${n % index}`) : [],
    })),
  )
  .chain((plans) => fc.shuffledSubarray(plans, { minLength: plans.length }));

test("every plan comes after its dependencies, and no two plans of a wave can touch one file", () => {
  holds(graphs, (plans) => {
    const { waves } = orderPlans(plans);
    const waveOf = (id) => waves.findIndex((wave) => wave.includes(id));
    assert.deepEqual(waves.flat().sort(), plans.map(({ id }) => id).sort());
    for (const plan of plans) for (const need of plan.dependsOn) assert.ok(waveOf(need) < waveOf(plan.id));
    for (const file of FILES) {
      const claims = plans.filter((plan) => covering(plan.files)(file)).map(({ id }) => waveOf(id));
      assert.equal(new Set(claims).size, claims.length, file);
    }
  });
});

test("whatever fails or is skipped, the machine ends, and lands only passed plans with their dependencies", () => {
  holds(
    fc.tuple(
      graphs,
      fc.array(fc.constantFrom("pass", "pass", "retry", "skip")),
      fc.integer({ min: 1, max: 3 }),
      fc.boolean(),
    ),
    ([graph, fates, parallel, gathers]) => {
      const { waves } = orderPlans(graph);
      const state = emptyState();
      const landed = new Set();
      const passed = new Set();
      const log = (event, plan, fields = {}) =>
        fold(state, { event, phase: 1, plan: plan.id, attempt: plan.record.attempts, ...fields });
      for (let turn = 0; ; turn++) {
        assert.ok(turn < 200, "it never ends");
        const plans = graph.map((plan) => {
          const record = planRecord(state, plan.id);
          const status = landed.has(plan.id) ? "completed" : record.status;
          return {
            ...plan,
            record,
            status,
            wave: waves.findIndex((wave) => wave.includes(plan.id)),
            worker: status === "running" ? "working" : undefined,
          };
        });
        const running = plans.filter(({ status }) => status === "running");
        assert.ok(running.length <= parallel && new Set(running.map(({ wave }) => wave)).size <= 1);
        const step = nextStep({ plans, parallel, gathers, approved: true, baseline: true, changes: [], missing: [] });
        if (step.do === "done" || step.question?.kind === "skipped") {
          for (const plan of plans)
            assert.ok(landed.has(plan.id) || plan.status === "skipped" || plan.dependsOn.some((id) => !landed.has(id)));
          return;
        }
        if (step.do === "start") {
          assert.ok(!plans.some(({ status }) => status === "failed"));
          for (const plan of step.plans) log("task_started", plan, { attempt: plan.record.attempts + 1 });
        } else if (step.do === "wait") {
          const [plan] = step.plans;
          // The verdict on a superseded attempt must count for nothing.
          log("task_passed", plan, { attempt: plan.record.attempts - 1, questions: [] });
          if ((fates.pop() ?? "pass") === "pass") passed.add(plan.id) && log("task_passed", plan, { questions: [] });
          else log("task_failed", plan);
        } else if (step.do === "ask") {
          if (fates.pop() === "skip")
            log("quality_gate_failed", step.question.plan, { gate: "verify_skipped_by_user" });
          else log("task_reopened", step.question.plan, { mode: "work" });
        } else if (step.do === "gather") {
          fold(state, { event: "wave_gathered", phase: 1, plans: step.plans.map(({ id }) => id) });
        } else {
          const lands = (id) => landed.has(id) || step.plans.some((plan) => plan.id === id);
          for (const plan of step.plans) assert.ok(passed.has(plan.id) && plan.dependsOn.every(lands));
          for (const plan of step.plans) landed.add(plan.id);
        }
      }
    },
  );
});

const PIECES = [
  "---\n",
  "\n",
  "verify: ",
  "files: [",
  "]",
  "depends_on:",
  " - ",
  "<task>",
  "</task>",
  "<verify>",
  "</verify>",
  "<automated>",
  "```",
  "`",
  "'",
  '"',
  "$(",
  "&",
  "*",
  "!",
  "{",
  ": ",
  "cd ",
  "bash -c ",
  "|",
  "a",
  "01",
];

test("no text crashes the plan reader, and a plan with nothing to check never passes", () => {
  holds(
    fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary", maxLength: 3 })), { size: "medium" }),
    (pieces) => {
      const noise = pieces.join("");
      for (const text of [
        noise,
        `---\n${noise}\n---\n`,
        `<task><verify>${noise}</verify></task>`,
        `---\nverify: ${JSON.stringify(noise)}\n---\n`,
      ]) {
        const { checks, questions, findings } = readPlan("1-01", "PLAN-1-01.md", () => text);
        assert.ok(checks.length || questions.length || findings.some(({ level }) => level === "FAIL"));
        for (const { line } of findings) assert.ok(line >= 1 && line <= text.split("\n").length);
      }
    },
  );
});

test("every spelling of a dependency names the same plan", () => {
  holds(
    fc.tuple(fc.constantFrom("3", "12", "7.2"), fc.nat(99), fc.constantFrom("", "b")),
    ([phase, number, letter]) => {
      const serial = String(number).padStart(2, "0") + letter;
      const spellings = [
        `${number}${letter}`,
        serial,
        `Plan ${serial}`,
        `${phase}-${serial}`,
        `0${phase}-${serial}-PLAN`,
        `PLAN-${phase}-${serial}.md`,
        `0${phase}-name/0${phase}-${serial}-PLAN.md`,
      ];
      for (const text of spellings) assert.deepEqual(reference(text, phase), { plan: `${phase}-${serial}` }, text);
    },
  );
});

test("a requirements table reads the same with any padding, emphasis and letter case", () => {
  holds(
    fc.tuple(
      fc.constantFrom("", " ", "\t "),
      fc.constantFrom("", "**", "`"),
      fc.constantFrom("FR", "fr"),
      fc.constantFrom("2", "Phase 2", "02"),
    ),
    ([pad, mark, prefix, phase]) => {
      const row = (...cells) => `|${cells.map((cell) => pad + cell + pad).join("|")}|`;
      const text = [
        "# Title",
        "",
        row("ID", "Text", "PHASE"),
        row("---", "---", "---"),
        "",
        row(`${mark}${prefix}-01${mark}`, "a \\| b", phase),
      ].join("\n");
      assert.deepEqual(readRequirements(text, "f"), [{ id: "FR-01", text: "a \\| b", phase: "2", file: "f", line: 6 }]);
    },
  );
});

test("merging into any settings is idempotent, keeps what was there, and can be undone", () => {
  const rules = fc.array(fc.constantFrom("Bash(ls)", "Bash(mindforge *)", "a, // b"), { maxLength: 2 });
  const settings = fc.record(
    {
      model: fc.string(),
      permissions: fc.record({ allow: rules, deny: rules }, { requiredKeys: [] }),
      hooks: fc.record(
        { PreToolUse: fc.constantFrom([], [{ hooks: [] }]), WorktreeCreate: fc.constant([{ hooks: [] }]) },
        { requiredKeys: [] },
      ),
    },
    { requiredKeys: [] },
  );
  holds(fc.tuple(settings, fc.constantFrom(0, 2, "\t"), fc.nat()), ([value, indent, commented]) => {
    const lines = JSON.stringify(value, null, indent).split("\n");
    const original = lines
      .map((line, index) => ((commented >> index) & 1 ? `${line} // note, ${index}` : line))
      .join("\n");
    const { text, added } = withOurs(original, "f");
    const errors = [];
    assert.ok(parse(text, errors).permissions.allow.includes("Bash(mindforge *)"));
    assert.deepEqual([errors, withOurs(text, "f").text], [[], text]);
    assert.equal(withoutOurs(text, "f", added), original);
  });
});
