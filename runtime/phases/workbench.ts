import { failureIn, planSeries, suiteSeries } from "../gates/checks";
import { excerpt, runCheck } from "../gates/evidence";
import { phaseOf } from "../plans/ids";
import { readState } from "../project/history";
import type { Project } from "../project/locate";
import { findPhase } from "../project/planning";
import { Problem } from "../state/problem";
import { paragraphs } from "../state/words";
import { headOf } from "../system/git";
import { commitWork } from "./commits";
import { readLease } from "./leases";
import { isApproved, survey } from "./situation";
import { CHECKOUT, slotDir } from "./slots";

/** The plan whose slot the caller stands in. */
export function planHere(project: Project): { id: string; slot: string } | undefined {
  const slot = project.slot ?? CHECKOUT;
  const state = readState(project);
  const id =
    Object.values(state.phases).find(({ stop }) => stop?.slot === slot)?.stop?.plan ?? readLease(project, slot)?.plan;
  return id && state.plans[id]?.attempt ? { id, slot } : undefined;
}

function seated(project: Project) {
  const here = planHere(project);
  const scene = here && survey(project, findPhase(project, phaseOf(here.id)));
  const plan = scene?.plans.find(({ id }) => id === here?.id);
  if (!here || !scene || !plan || !isApproved(scene))
    throw new Problem("This is not the worktree of an approved plan.", "Run it in the folder that the brief names.");
  const { branch } = headOf(slotDir(project, here.slot));
  if (plan.record.attempt?.slot !== here.slot && plan.record.attempt?.branch !== branch) {
    throw new Problem(`Plan ${plan.id} has gone on in another worktree.`, "Stop: nothing done here will be judged.");
  }
  return { scene, plan, slot: here.slot };
}

/** Runs a plan's approved checks on the files as they are now. Nothing is recorded, and nothing counts as evidence. */
export async function tryChecks(project: Project, withSuite: boolean): Promise<{ ok: boolean; output: string }> {
  const { scene, plan, slot } = seated(project);
  const said: string[] = [];
  const broken = plan.record.resume?.onto ? plan.record.failure?.command : undefined;
  // After a red merge, the check that failed may be another plan's.
  const others = scene.plans.filter((other) => other.status === "passed" && other.checks.includes(broken ?? ""));
  for (const series of [...planSeries([plan, ...others]), ...(withSuite ? suiteSeries(scene.approval) : [])]) {
    for (const command of series.commands) {
      const result = await runCheck(project, slotDir(project, slot), command, `try-${slot}`);
      const failure = failureIn(scene.state, series, result);
      if (failure)
        return {
          ok: false,
          output: paragraphs(said.join("\n"), `FAILED: ${failure.reason}`, excerpt(project, failure, 60)),
        };
      said.push(`ok: ${command}${result.passed ? ` (${result.passed} passed)` : ""}`);
    }
  }
  return { ok: true, output: said.join("\n") || "This plan has no command to run." };
}

/** Commits everything in the caller's slot. Returns the commit, if there was anything to commit. */
export function commitHere(project: Project, message: string): string | undefined {
  const { slot } = seated(project);
  return commitWork(project, slot, () => message) ? headOf(slotDir(project, slot)).commit : undefined;
}
