import type { Approval } from "../generated/approval";
import type { Failure, NamedFailures } from "../generated/event";
import { suiteOf } from "../phases/approval";
import { setUpOnce } from "../phases/furnish";
import { snapshot, WORK } from "../phases/keep";
import { CHECKOUT, removeUntracked, slotDir } from "../phases/slots";
import type { Project } from "../project/locate";
import { digest } from "../system/files";
import { dirtyFiles, git } from "../system/git";
import {
  ALL_SKIPPED,
  codeTree,
  failureOf,
  keepResult,
  newFailures,
  type Result,
  recallResult,
  runCheck,
} from "./evidence";

/** A slot, and the rules by which what is checked out in it is measured. */
export interface Bench {
  project: Project;
  slot: string;
  approval: Approval;
  accepted: NamedFailures;
}

/** Commands that run in order, where a later one may use what an earlier one built: a plan's checks, or one of the suite. */
export interface Series {
  plan?: string;
  commands: string[];
}

export interface Measured extends Series {
  results: Result[];
  failure?: Failure;
}

export const suiteSeries = (approval: Approval): Series[] =>
  suiteOf(approval).map((command) => ({ commands: [command] }));

export const planSeries = (plans: { id: string; checks: string[] }[]): Series[] =>
  plans.map(({ id, checks }) => ({ plan: id, commands: checks }));

/**
 * Accepted failures excuse the project's own commands. They excuse a plan's check only where it is such a command and
 * other tests passed: otherwise a plan that was to mend them would pass without doing so.
 */
export function failureIn(
  { accepted }: Pick<Bench, "accepted">,
  { plan }: Series,
  result: Result,
): Failure | undefined {
  const excused = !plan || (result.passed > 0 && !result.failures.includes(ALL_SKIPPED));
  const tests = newFailures(result, excused && Object.hasOwn(accepted, result.command) ? accepted[result.command] : []);
  return tests.length ? failureOf(plan ? "verify" : "suite", result, tests) : undefined;
}

/** Runs the set-up command if the slot needs it. */
export async function setUp({ project, slot, approval }: Bench): Promise<Failure | undefined> {
  const command = approval.commands.setup;
  if (!command || slot === CHECKOUT) return undefined;
  const dir = slotDir(project, slot);
  const result = await setUpOnce(project, slot, dir, command, () => runCheck(project, dir, command, `setup-${slot}`));
  return result?.exit ? failureOf("setup", result, result.failures) : undefined;
}

/** Undoes what commands wrote into a slot. It is kept first, since a person may have been editing there meanwhile. */
export function undoWrites({ project, slot }: Bench): void {
  const dir = slotDir(project, slot);
  if (slot === CHECKOUT || !dirtyFiles(dir, WORK).length) return;
  snapshot(dir, "during-checks");
  git(dir, ["reset", "--quiet", "--hard"]);
  removeUntracked(dir);
}

async function runSeries(bench: Bench, series: Series, keys: string[]): Promise<Measured> {
  const { project, slot } = bench;
  const results: Result[] = [];
  let failure = await setUp(bench);
  for (const [index, command] of series.commands.entries()) {
    if (failure) break;
    const result = await runCheck(project, slotDir(project, slot), command, keys[index] ?? "");
    keepResult(project, result);
    results.push(result);
    failure = failureIn(bench, series, result);
  }
  undoWrites(bench);
  return { ...series, results, failure };
}

/** Measures the commit in a slot, up to the first red series unless `all`. Green evidence for the same tree is reused. */
export async function measure(bench: Bench, list: Series[], { all = false } = {}): Promise<Measured[]> {
  const dir = slotDir(bench.project, bench.slot);
  const tree = codeTree(dir, "HEAD");
  const measured: Measured[] = [];
  for (const series of list) {
    const subject = series.commands.some((command) => command.includes(".planning"))
      ? git(dir, ["rev-parse", "HEAD^{tree}"])
      : tree;
    const keys = series.commands.map((_, index) =>
      digest(JSON.stringify([subject, bench.approval.commands.setup, series.commands.slice(0, index + 1)])),
    );
    const known = keys.flatMap((key) => recallResult(bench.project, key) ?? []);
    const green = known.length === keys.length && !known.some((result) => failureIn(bench, series, result));
    const outcome = green
      ? { plan: series.plan, commands: series.commands, results: known }
      : await runSeries(bench, series, keys);
    measured.push(outcome);
    if (outcome.failure && (!all || outcome.failure.gate === "setup")) break;
  }
  return measured;
}

export const firstRed = (measured: Measured[]) =>
  measured.find((series): series is Measured & { failure: Failure } => series.failure !== undefined);

/** Every failure of the project's own commands, accepted or not. */
export const failingIn = (measured: Measured[]): NamedFailures =>
  Object.fromEntries(
    measured
      .flatMap((series) => (series.plan ? [] : series.results))
      .filter((result) => result.failures.length && !result.timedOut)
      .map((result) => [result.command, result.failures]),
  );
