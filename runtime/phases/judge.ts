import { existsSync } from "node:fs";
import { join } from "node:path";
import { GATES, type Subject } from "../gates/gates";
import type { Failure, Work } from "../generated/event";
import type { Project } from "../project/locate";
import type { Attempt } from "../state/fold";
import { Problem } from "../state/problem";
import { listed } from "../state/words";
import { git, gitPaths, headOf, isAncestor, literal, tipOf } from "../system/git";
import { withLock } from "../system/lock";
import { covering } from "../waves/paths";
import type { Standing } from "../waves/step";
import { commitWork, subjectFor } from "./commits";
import { refreshIgnored } from "./furnish";
import { gitDirOf, keepCommit, snapshot } from "./keep";
import { attemptOf, record, taskFailed } from "./record";
import { type ApprovedScene, survey } from "./situation";
import { CHECKOUT, slotDir, unjam } from "./slots";
import { benchIn } from "./start";
import { writeSummary } from "./views";

/** An agent may have left its branch. What is checked out is the work, and the branch follows it. */
function returnToBranch(dir: string, branch: string): void {
  const head = headOf(dir);
  if (head.branch === branch) return;
  const tip = tipOf(dir, branch);
  if (tip && !isAncestor(dir, tip, head.commit)) keepCommit(dir, "abandoned", tip);
  git(dir, ["update-ref", `refs/heads/${branch}`, head.commit]);
  git(dir, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
}

/** Clears ignored files, so that checks see only the commit. Returns a remark if the plan declared any of them. */
function clearIgnored(project: Project, plan: Standing, slot: string): string {
  const dir = slotDir(project, slot);
  const present = plan.files.filter((file) => /\.\w+$/.test(file) && existsSync(join(dir, file))).map(literal);
  const ignored = present.length
    ? gitPaths(dir, ["ls-files", "--others", "--ignored", "--exclude-standard", "--", ...present])
    : [];
  const ref = ignored.length ? snapshot(dir, `ignored/${plan.id}`, ignored) : undefined;
  refreshIgnored(project, slot, dir);
  return ref ? ` Git ignores ${listed(ignored)}, so no commit holds it; a copy is on ${ref}.` : "";
}

function subjectOf(scene: ApprovedScene, plan: Standing, { slot, base }: Attempt): Subject {
  const dir = slotDir(scene.project, slot);
  const { commit } = headOf(dir);
  // Whatever was merged in from the user's branch is not the plan's doing.
  const since = slot === CHECKOUT ? base : git(dir, ["merge-base", commit, base, scene.head.commit]);
  const differing = (...filter: string[]) =>
    gitPaths(dir, ["diff-tree", "-r", "--name-only", "--no-renames", ...filter, since, commit]);
  const changed = differing();
  const isDeclared = covering(plan.files);
  const work: Work = { commit, changed, undeclared: changed.filter((file) => !isDeclared(file)), checks: [] };
  return { bench: benchIn(scene, slot), plan, work, deleted: differing("--diff-filter=D") };
}

async function verdict(
  scene: ApprovedScene,
  plan: Standing,
  attempt: Attempt,
): Promise<{ work: Work; failure?: undefined } | { work?: Work; failure: Failure }> {
  const { project } = scene;
  const dir = slotDir(project, attempt.slot);
  const aside = attempt.slot !== CHECKOUT;
  if (aside) {
    unjam(gitDirOf(dir));
    returnToBranch(dir, attempt.branch);
  } else if (scene.switched) throw new Problem(`Plan ${plan.id} was begun on ${attempt.branch}.`, "Switch back to it.");
  try {
    commitWork(project, attempt.slot, () => subjectFor(project, `feat(${plan.id})`, plan.title || `plan ${plan.id}`));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const ref = snapshot(dir, attempt.branch);
    return {
      failure: { gate: "commit", reason: `Its work could not be committed, and is kept on ${ref}. ${error.message}` },
    };
  }
  const remark = aside ? clearIgnored(project, plan, attempt.slot) : "";
  const subject = subjectOf(scene, plan, attempt);
  for (const gate of GATES) {
    const failure = await gate(subject);
    if (failure) return { work: subject.work, failure: { ...failure, reason: failure.reason + remark } };
  }
  return { work: subject.work };
}

/** The judgement: commits what is left in a plan's slot, runs the gates on that commit and logs the result. */
export async function judge(scene: ApprovedScene, id: string): Promise<void> {
  const { project, phase } = scene;
  const find = ({ plans }: { plans: Standing[] }) => plans.find((plan) => plan.id === id);
  const plan = find(scene);
  if (plan?.worker !== "ended" || !plan.record.attempt) return;
  const { work, failure } = await verdict(scene, plan, plan.record.attempt);

  await withLock(project.local, () => {
    const now = find(survey(project, phase));
    if (now?.status !== "running" || now.record.attempts !== plan.record.attempts) return;
    const after = failure
      ? record(scene, ...taskFailed(plan, failure, work))
      : record(scene, { event: "task_passed", ...attemptOf(plan), work, questions: plan.questions });
    writeSummary(project, find(after) ?? plan);
  });
}
