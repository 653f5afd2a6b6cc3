import { decisionFiles } from "../briefs/sources";
import type { Approval } from "../generated/approval";
import { ownedPaths } from "../install/owned";
import type { Phase } from "../plans/phase";
import { values } from "../plans/plan";
import type { Project } from "../project/locate";
import { Problem } from "../state/problem";
import { count, listed, oneLine } from "../state/words";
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

/** What the host's prompt leaves of an 80-column terminal. Longer lines wrap, and each row counts. */
const PROMPT_WIDTH = 74;
const height = (lines: string[]) => lines.reduce((rows, line) => rows + Math.ceil(line.length / PROMPT_WIDTH), 0);

/** Every command that approval lets the runtime run; or as many as fit in `room` rows, and how many do not. */
export function showApproval(phase: Phase, { branch, commands, plans }: Approval, room = Infinity): string {
  const head = [
    `Phase ${phase.id}: ${count(plans.length, "plan")} in ${count(phase.waves.length, "wave")}, onto ${branch}. Commits MindForge's files.`,
    "Runs these unasked. That does not vouch for what scripts or tests contain:",
  ];
  const rows = [
    ...Object.entries(commands).map(([name, command]) => `  ${name}: ${oneLine(command)}`),
    ...plans.flatMap((plan) => plan.checks.map((command) => `  ${plan.id}: ${oneLine(command)}`)),
  ];
  if (height([...head, ...rows]) <= room) return [...head, ...rows].join("\n");
  const shown = rows.slice(0, room).filter((_, index) => height([...head, ...rows.slice(0, index + 1)]) < room);
  return [
    ...head,
    ...shown,
    `NOT SHOWN: ${rows.length - shown.length} more. Read them first, with: mindforge check ${phase.id}`,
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
