import { type Bench, firstRed, type Measured, measure } from "../gates/checks";
import type { Failure, Stop } from "../generated/event";
import { Problem } from "../state/problem";
import { listed } from "../state/words";
import { gitPaths, headOf, isAncestor, tryGit } from "../system/git";
import type { Standing } from "../waves/step";
import { templated } from "./commits";
import { refreshIgnored } from "./furnish";
import { resetTo, slotDir } from "./slots";
import { baselineStop } from "./start";

/** A plan's commit, ready to merge into the user's branch. */
export interface Part {
  plan: string;
  commit: string;
}

/** Runs a merge or a rebase. A conflict is undone and returned as a stop; any other refusal is thrown. */
function attempt(dir: string, plan: string, onto: string, args: string[]): Stop | undefined {
  const { ok, said } = tryGit(dir, ["-c", "rerere.enabled=false", "-c", "rebase.updateRefs=false", ...args]);
  if (ok) return undefined;
  const files = gitPaths(dir, ["diff", "--name-only", "--diff-filter=U"]);
  tryGit(dir, [args[0] ?? "", "--abort"]);
  if (!files.length) throw new Problem(`git refused to merge ${plan}:\n${said}`, "Mend what it names, then try again.");
  return {
    kind: "conflict",
    plan,
    commit: onto,
    failure: { gate: "merge", reason: `It has a merge conflict in ${listed(files)}.` },
  };
}

/** If the user's branch was rewritten since a plan began, merging would bring the dropped commits back; so it is rebased. */
export function partOf({ project, slot }: Bench, { id, record }: Standing, head: string): Part | Stop {
  const dir = slotDir(project, slot);
  const { origin = head } = record.attempt ?? {};
  const commit = record.work?.commit ?? head;
  if (origin === head || isAncestor(dir, origin, head)) return { plan: id, commit };
  return (
    attempt(dir, id, head, ["rebase", "--quiet", "--no-autostash", "--onto", head, origin, commit]) ?? {
      plan: id,
      commit: headOf(dir).commit,
    }
  );
}

function mergeOne({ project, slot }: Bench, { plan, commit }: Part): Stop | undefined {
  const dir = slotDir(project, slot);
  const message = templated(project, `Merge plan ${plan}`);
  return attempt(dir, plan, headOf(dir).commit, ["merge", "--quiet", "--ff", "--no-autostash", "-m", message, commit]);
}

export function mergeAside(bench: Bench, head: string, parts: Part[]): Stop | undefined {
  resetTo(slotDir(bench.project, bench.slot), head);
  for (const part of parts) {
    const conflict = mergeOne(bench, part);
    if (conflict) return conflict;
  }
  return undefined;
}

/** Finds who made a merge red: the user's own branch, or else the first plan whose merge brings the failure. */
export async function blame(
  bench: Bench,
  head: string,
  parts: Part[],
  red: Measured & { failure: Failure },
): Promise<Stop> {
  const { project, slot } = bench;
  const dir = slotDir(project, slot);
  const moveTo = (commit: string) => {
    resetTo(dir, commit);
    refreshIgnored(project, slot, dir);
  };
  moveTo(head);
  // Measured afresh: a database that went down since the last run is no plan's fault either.
  const baseline = red.plan ? undefined : await baselineStop(bench, head, true);
  if (baseline) return baseline;

  // A plan's check means nothing without that plan, so its owner goes first.
  const order = parts.toSorted((a, b) => Number(b.plan === red.plan) - Number(a.plan === red.plan));
  let culprit: Stop = { kind: "suite", commit: head, failure: red.failure };
  for (const [index, part] of order.entries()) {
    const before = headOf(dir).commit;
    const others = order.slice(0, index).map(({ plan }) => plan);
    const reason = `${others.length ? `Merged with ${listed(others)}, ` : "After its merge, "}${red.failure.reason}`;
    culprit = { kind: "suite", plan: part.plan, commit: before, failure: { ...red.failure, reason } };
    if (index === order.length - 1) break;
    const conflict = mergeOne(bench, part);
    if (conflict) return conflict;
    refreshIgnored(project, slot, dir);
    const tests = firstRed(await measure(bench, [red]))?.failure.tests;
    if (tests?.some((name) => red.failure.tests?.includes(name))) break;
  }
  return culprit;
}
