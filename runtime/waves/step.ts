import type { ApprovedPlan } from "../generated/approval";
import type { Stop } from "../generated/event";
import type { PlanRecord } from "../state/fold";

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
  only?: string[];
}

export type Question =
  | { kind: "approval" | "switched" | "missing" }
  | { kind: "stop"; stop: Stop }
  | { kind: "failed" | "silent" | "confirm" | "skipped"; plan: Standing };

export type Step =
  | { do: "ask"; question: Question }
  | { do: "judge" | "reopen" | "start" | "dispatch" | "wait" | "land"; plans: Standing[] }
  | { do: "baseline" }
  | { do: "done" };

const IN_FLIGHT: Status[] = ["running", "waiting", "passed", "failed"];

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

  const inFlight = plans.filter((plan) => IN_FLIGHT.includes(plan.status));
  const wanted = withStatus("pending").filter((plan) => !only || only.includes(plan.id));
  const ready = wanted.filter((plan) => plan.dependsOn.every((id) => completed.has(id)));
  const wave = (inFlight.length ? inFlight : ready).reduce((first, plan) => Math.min(first, plan.wave), Infinity);
  const running = withStatus("running");
  const room = situation.inPlace ? 1 - inFlight.length : situation.parallel - running.length;
  // Work that was begun goes before work that was not.
  const starting = ready
    .filter((plan) => plan.wave === wave)
    .sort((a, b) => Number(!a.record.attempt) - Number(!b.record.attempt))
    .slice(0, Math.max(room, 0));

  if (starting.length)
    return situation.baseline || inFlight.length ? { do: "start", plans: starting } : { do: "baseline" };
  if (withWorker("unclaimed").length) return { do: "dispatch", plans: withWorker("unclaimed") };
  const [waiting] = withStatus("waiting");
  if (waiting) return ask({ kind: "confirm", plan: waiting });
  if (running.length) return { do: "wait", plans: running };
  if (inFlight.length) return { do: "land", plans: inFlight };
  const [skipped] = withStatus("skipped");
  return skipped && wanted.length ? ask({ kind: "skipped", plan: skipped }) : { do: "done" };
}
