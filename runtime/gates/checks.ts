import type { Approval } from "../generated/approval";
import type { Failure, NamedFailures } from "../generated/event";
import { suiteOf } from "../phases/approval";
import { workIn } from "../phases/commits";
import { setUpOnce } from "../phases/furnish";
import { snapshot } from "../phases/keep";
import { CHECKOUT, removeUntracked, slotDir } from "../phases/slots";
import { chainParts } from "../plans/shell";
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

/** Commands that run in order, where a later one may use what an earlier one built: a plan's checks, or the suite. */
export interface Series {
  plan?: string;
  commands: string[];
}

export interface Measured extends Series {
  results: Result[];
  failure?: Failure;
}

/** The project's commands as one series. `a && b` is taken apart, or an accepted failure of `a` would hide all of `b`. */
export function suiteSeries(approval: Approval): Series[] {
  const commands = suiteOf(approval).flatMap(chainParts);
  return commands.length ? [{ commands }] : [];
}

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
  const result = await setUpOnce(project, slot, dir, command, codeTree(dir, "HEAD"), () =>
    runCheck(project, dir, command, `setup-${slot}`),
  );
  return result?.exit ? failureOf("setup", result, result.failures) : undefined;
}

/**
 * Brings a slot back to its commit, and returns whether it had strayed. What is undone is kept first, since a person
 * may have been editing there.
 */
export function undoWrites({ project, slot }: Pick<Bench, "project" | "slot">): boolean {
  const dir = slotDir(project, slot);
  if (!dirtyFiles(dir, workIn(slot)).length) return false;
  if (slot === CHECKOUT) return true;
  snapshot(dir, "during-checks");
  git(dir, ["reset", "--quiet", "--hard"]);
  removeUntracked(dir);
  return true;
}

async function runSeries(bench: Bench, { plan, commands }: Series, keys: string[], all: boolean): Promise<Measured> {
  const { project, slot } = bench;
  const measured: Measured = { plan, commands, results: [], failure: await setUp(bench) };
  // A commit hook or the set-up may have changed files without committing them.
  undoWrites(bench);
  if (measured.failure) return measured;
  for (const [index, command] of commands.entries()) {
    const result = await runCheck(project, slotDir(project, slot), command, keys[index] ?? "");
    measured.results.push(result);
    measured.failure ??= failureIn(bench, measured, result);
    if (measured.failure && (plan || !all)) break;
  }
  // A run during which files changed is no lasting evidence about the commit.
  const strayed = undoWrites(bench);
  for (const result of measured.results) keepResult(project, result.key, strayed ? undefined : result);
  return measured;
}

/**
 * Measures the commit in a slot, up to the first failure unless `all`. Green evidence for the same tree is reused,
 * unless `fresh`.
 */
export async function measure(bench: Bench, list: Series[], { all = false, fresh = false } = {}): Promise<Measured[]> {
  const dir = slotDir(bench.project, bench.slot);
  const tree = codeTree(dir, "HEAD");
  const measured: Measured[] = [];
  for (const { plan, commands } of list) {
    const series = { plan, commands };
    const subject = commands.some((command) => command.includes(".planning"))
      ? git(dir, ["rev-parse", "HEAD^{tree}"])
      : tree;
    const keys = commands.map((_, index) =>
      digest(JSON.stringify([subject, bench.approval.commands.setup, commands.slice(0, index + 1)])),
    );
    const known = keys.flatMap((key) => (!fresh && recallResult(bench.project, key)) || []);
    const green = known.length === keys.length && !known.some((result) => failureIn(bench, series, result));
    const outcome = green ? { ...series, results: known } : await runSeries(bench, series, keys, all);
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
