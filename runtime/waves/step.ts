import type { ApprovedPlan } from "../generated/approval";
import type { Stop } from "../generated/event";
import { hasPassed, type PlanRecord } from "../state/fold";

export type Status = PlanRecord["status"] | "completed";

/** What has become of a running plan's worker. */
export type Worker = "unclaimed" | "working" | "silent" | "ended" | "gone";

export interface Standing extends ApprovedPlan {
  status: Status;
  record: PlanRecord;
  worker?: Worker;
}

/** Everything that decides a phase's next step. */
export interface Situation {
  plans: Standing[];
  approved: boolean;
  /** How the plans and commands on disk differ from the approved ones. */
  changes: string[];
  missing: string[];
  switched: boolean;
  stop?: Stop;
  baseline: boolean;
  parallel: number;
  /** One plan at a time, each landed before the next. */
  inPlace: boolean;
  /** There are fast tests, so waves wait aside for one run of the full suite. */
  gathers?: boolean;
  only?: string[];
}

export type Question =
  | { kind: "approval" | "switched" | "missing" }
  | { kind: "stop"; stop: Stop }
  | { kind: "failed" | "silent" | "question" | "skipped"; plan: Standing };

export type Step =
  | { do: "ask"; question: Question }
  | { do: "judge" | "reopen" | "start" | "dispatch" | "wait" | "gather" | "land"; plans: Standing[] }
  | { do: "baseline" }
  | { do: "done" };

const IN_FLIGHT: Status[] = ["running", "waiting", "passed", "failed"];

/** Does a tests-first plan among `batch` still wait for a plan that is to turn its tests green? */
function awaitsGreen(batch: Standing[], plans: Standing[]): boolean {
  const downstream = new Set(batch.filter((plan) => plan.expectFail).map((plan) => plan.id));
  if (!downstream.size) return false;
  const dependents = plans
    .toSorted((a, b) => a.wave - b.wave)
    .filter((plan) => plan.dependsOn.some((id) => downstream.has(id)) && downstream.add(plan.id));
  return dependents.some((plan) => plan.status !== "completed" && !batch.includes(plan));
}

/** The whole phase machine: the first rule that applies is the next step. */
export function nextStep(situation: Situation): Step {
  const { plans, stop, only } = situation;
  const withStatus = (status: Status) => plans.filter((plan) => plan.status === status);
  const withWorker = (worker: Worker) => plans.filter((plan) => plan.worker === worker);
  const ask = (question: Question): Step => ({ do: "ask", question });
  const completed = new Set(withStatus("completed").map((plan) => plan.id));

  if (plans.length && completed.size === plans.length && !situation.changes.length) return { do: "done" };
  if (!situation.approved) return ask({ kind: "approval" });
  if (withWorker("ended").length) return { do: "judge", plans: withWorker("ended") };
  if (situation.missing.length) return ask({ kind: "missing" });
  if (situation.changes.length) return ask({ kind: "approval" });
  if (situation.switched) return ask({ kind: "switched" });
  if (stop) return ask({ kind: "stop", stop });
  const [failed] = withStatus("failed");
  if (failed) return ask({ kind: "failed", plan: failed });
  const [silent] = withWorker("silent");
  if (silent) return ask({ kind: "silent", plan: silent });
  if (withWorker("gone").length) return { do: "reopen", plans: withWorker("gone") };

  const gathered = plans.filter((plan) => plan.record.gathered && plan.status !== "completed");
  const inFlight = plans.filter((plan) => IN_FLIGHT.includes(plan.status) && !plan.record.gathered);
  // Later waves hold a gathered plan's old commits, so once it is reopened nothing lands without it.
  const beneath = new Set([...gathered, ...inFlight].flatMap((plan) => plan.record.attempt?.builtOn ?? []));
  const wanted = withStatus("pending").filter((plan) => !only || only.includes(plan.id) || beneath.has(plan.id));
  const readyAfter = (batch: Standing[]) => {
    const met = new Set(batch.map((plan) => plan.id));
    return wanted.filter((plan) => plan.dependsOn.every((id) => completed.has(id) || met.has(id)));
  };
  const ready = readyAfter(gathered);
  const wave = (inFlight.length ? inFlight : ready).reduce((first, plan) => Math.min(first, plan.wave), Infinity);
  const running = withStatus("running");
  const room = situation.inPlace ? 1 - inFlight.length : situation.parallel - running.length;
  // Work that was begun goes before work that was not.
  const starting = [
    ...new Set([...ready.filter((plan) => plan.wave === wave), ...wanted.filter((plan) => beneath.has(plan.id))]),
  ]
    .sort((a, b) => Number(!a.record.attempt) - Number(!b.record.attempt))
    .slice(0, Math.max(room, 0));
  const batch = [...gathered, ...inFlight].sort((a, b) => a.wave - b.wave);

  if (starting.length)
    return situation.baseline || batch.length ? { do: "start", plans: starting } : { do: "baseline" };
  if (withWorker("unclaimed").length) return { do: "dispatch", plans: withWorker("unclaimed") };
  const asking = withStatus("waiting").find((plan) => !hasPassed(plan.record));
  if (asking) return ask({ kind: "question", plan: asking });
  if (running.length) return { do: "wait", plans: running };
  const held = !situation.inPlace && (awaitsGreen(batch, plans) || (situation.gathers && readyAfter(batch).length > 0));
  if (held ? inFlight.length : batch.length) return { do: held ? "gather" : "land", plans: batch };
  const [skipped] = withStatus("skipped");
  return skipped && (wanted.length || batch.length) ? ask({ kind: "skipped", plan: skipped }) : { do: "done" };
}
