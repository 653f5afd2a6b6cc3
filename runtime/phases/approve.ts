import { decisionFiles } from "../briefs/sources";
import type { Approval } from "../generated/approval";
import { ownedPaths } from "../install/owned";
import type { Phase } from "../plans/phase";
import { values } from "../plans/plan";
import type { Project } from "../project/locate";
import { Problem } from "../state/problem";
import { clipped, count, listed, oneLine } from "../state/words";
import { writeJson } from "../system/files";
import { dirtyFiles, headOf, literal } from "../system/git";
import { withLock } from "../system/lock";
import type { Entry } from "../system/log";
import { covering } from "../waves/paths";
import { approvalPath, proposal, sameTerms } from "./approval";
import { check, showFindings } from "./check";
import { commitPaths, subjectFor } from "./commits";
import { WORK } from "./keep";
import { record } from "./record";
import { type Scene, survey } from "./situation";
import { CHECKOUT } from "./slots";
import { ignoreViews } from "./views";

/** What approval would pin. Throws if the phase cannot be approved: a FAIL is never overridden. */
export function propose(project: Project, phase: Phase): Approval {
  const failures = check(project, phase).findings.filter((found) => found.level === "FAIL");
  if (failures.length)
    throw new Problem(
      `Phase ${phase.id} fails its check.\n${showFindings(failures)}`,
      `Mend that, then run: mindforge check ${phase.id}`,
    );
  const { commit, branch } = headOf(project.root);
  if (!commit) throw new Problem("This repository has no commit yet.", "Run: mindforge init --yes");
  if (!branch) throw new Problem("HEAD is detached, so the phase has no branch to land on.", "Switch to a branch.");
  return proposal(project, phase, branch);
}

const PROMPT_WIDTH = 200;

/** Every command that approval lets the runtime run. With `room`, in that many lines: the host's prompt cuts at ten. */
export function showApproval(phase: Phase, { branch, commands, plans }: Approval, room = Infinity): string {
  const rows = [
    ...Object.entries(commands).map(([name, command]) => `${name}: ${oneLine(command)}`),
    ...plans.flatMap((plan) => plan.checks.map((command) => `${plan.id}: ${oneLine(command)}`)),
  ];
  const perLine = Math.max(1, Math.ceil(rows.length / (room - 2)));
  const lines = rows
    .filter((_, index) => index % perLine === 0)
    .map((_, line) => rows.slice(line * perLine, (line + 1) * perLine).join("  ·  "));
  const cut = room < Infinity && lines.some((line) => line.length > PROMPT_WIDTH);
  return [
    `Phase ${phase.id}: ${count(plans.length, "plan")} in ${count(phase.waves.length, "wave")}, landing on ${branch}. MindForge will run these without asking again:`,
    ...lines.map((line) => `  ${cut ? clipped(line, PROMPT_WIDTH) : line}`),
    `${cut ? `NOT ALL SHOWN: mindforge check ${phase.id} lists all ${rows.length} in full. ` : ""}Approval commits the plans and MindForge's own files. It does not cover what these scripts and tests contain; agents can edit them.`,
  ].join("\n");
}

/** What a new approval means for work that was judged on other terms. */
function outdatedBy({ plans, approval: earlier }: Scene, approval: Approval): Entry[] {
  const terms = new Map(approval.plans.map((plan) => [plan.id, plan]));
  return plans.flatMap((plan): Entry[] => {
    const now = terms.get(plan.id);
    if (!plan.record.attempts || plan.status === "completed" || (now && sameTerms(plan, now))) return [];
    // On another branch, another plan under the same number is no edit of this one.
    if (!now || earlier?.branch !== approval.branch) return [{ event: "task_dropped", plan: plan.id }];
    if (plan.status === "skipped") return [{ event: "task_reopened", plan: plan.id, mode: "work" }];
    return ["passed", "waiting"].includes(plan.status)
      ? [{ event: "task_reopened", plan: plan.id, mode: "judge" }]
      : [];
  });
}

/** Pins the phase, and commits MindForge's own files so that worktrees have them. */
export async function approve(project: Project, phase: Phase) {
  const approval = propose(project, phase);
  const { plans } = survey(project, phase);
  const busy = plans.filter(
    (plan) =>
      plan.record.attempt &&
      plan.status !== "completed" &&
      (plan.record.attempt.slot === CHECKOUT) !== (approval.isolation === "none"),
  );
  if (busy.length)
    throw new Problem(
      `isolation cannot change while ${listed(busy.map((plan) => plan.id))} is unfinished.`,
      "Change it back until that has landed.",
    );
  ignoreViews(project);
  const documents = ["PROJECT.md", "REQUIREMENTS.md", "ROADMAP.md", "DEBUG.md", ".gitignore"].map(
    (name) => `.planning/${name}`,
  );
  const ours = [
    ...ownedPaths(project),
    ...documents,
    ...decisionFiles(project, phase),
    ...plans.map((plan) => plan.file),
    ...phase.plans.map((plan) => plan.file),
  ];
  commitPaths(project, [...new Set(ours)].map(literal), () =>
    subjectFor(project, "chore(mindforge)", `approve phase ${phase.id}`),
  );

  await withLock(project.local, () => {
    const outdated = outdatedBy(survey(project, phase), approval);
    writeJson(approvalPath(project, phase.id), approval);
    record({ project, phase }, ...outdated, {
      event: "phase_approved",
      agent: "person",
      branch: approval.branch,
      plans: approval.plans.map((plan) => plan.id),
    });
  });
  const uncommitted = dirtyFiles(project.root, WORK).filter((file) => !file.startsWith(".planning/"));
  const named = uncommitted.filter(
    covering(phase.plans.flatMap((plan) => [...values(plan.files), ...values(plan.context)])),
  );
  return { approval, uncommitted: [...new Set([...named, ...uncommitted])] };
}
