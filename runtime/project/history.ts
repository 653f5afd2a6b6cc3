import { join } from "node:path";
import type { Completion, Landing, Verification } from "../generated/event";
import { emptyState, fold, type State } from "../state/fold";
import { statOf } from "../system/files";
import { git, type Head, headOf, isAncestor, tryGit } from "../system/git";
import { parseEvents, readFrom } from "../system/log";
import { cached, recall, remember } from "./cache";
import type { Project } from "./locate";

export const SEALS = ".planning/audit";

export const logPath = ({ root }: Project) => join(root, ".planning/AUDIT.jsonl");

/** What HEAD holds. It travels with the code, and so follows reverts, squashes and clones. */
export interface Landed {
  completed: Record<string, Completion>;
  verified: Record<string, Verification>;
  seals: string[];
  /** The sealed files that no later one links to yet. */
  tips: string[];
}

export interface History {
  state: State;
  head: Head;
  landed: Landed;
}

interface Folded {
  state: State;
  inode?: number;
  offset: number;
  /** The bytes before `offset`, by which a log that was replaced is told from one that grew. */
  tail: string;
}

const TAIL_BYTES = 512;
const CACHE_AFTER_BYTES = 16_384;

/** The fold of the live log. Only lines that the cache has not seen are read. */
export function readState(project: Project): State {
  const path = logPath(project);
  const inode = statOf(path)?.ino;
  const fresh: Folded = { state: emptyState(), offset: 0, tail: "" };
  const known = recall<Folded>(project, "state");
  let folded = known && known.inode === inode ? known : fresh;
  let bytes = readFrom(path, folded.offset - folded.tail.length);
  if (bytes.toString("latin1", 0, folded.tail.length) !== folded.tail) [folded, bytes] = [fresh, readFrom(path, 0)];

  const start = folded.tail.length;
  const end = bytes.lastIndexOf(10) + 1;
  const state = parseEvents(bytes.toString("utf8", start, end)).reduce(fold, folded.state);
  if (end - start > CACHE_AFTER_BYTES) {
    const tail = bytes.toString("latin1", end - TAIL_BYTES, end);
    remember<Folded>(project, "state", { state, inode, offset: folded.offset + end - start, tail });
  }
  return state;
}

/** With no sealed file to go by, a landing stands while it is an ancestor of HEAD that no revert has undone. */
function standing(root: string, head: string, landings: Landing[]): Landing[] {
  if (!landings.length) return [];
  const log = git(root, ["log", "-z", "--no-show-signature", "--format=%H %B", "--grep=This reverts commit", head]);
  const reverts = log
    .split("\0")
    .map((entry) => ({ by: entry.split(" ")[0] ?? "", of: /This reverts commit (\w+)/.exec(entry)?.[1] }));
  const isUndone = (commit: string): boolean => reverts.some(({ by, of }) => of === commit && !isUndone(by));
  return landings.filter(({ commit }) => isAncestor(root, commit, head) && !isUndone(commit));
}

function readLanded({ root }: Project, head: string, unsealed: Landing[]): Landed {
  const landed: Landed = { completed: {}, verified: {}, seals: [], tips: [] };
  if (!head) return landed;
  const plain = ["-a", "-z", "--no-color", "--no-line-number", "--no-column"];
  const rows = tryGit(root, ["grep", ...plain, "-F", '"event":"events_sealed"', head, "--", SEALS]).out.split("\n");
  const linked = new Set<string>();
  const completions = standing(root, head, unsealed).flatMap((landing) => landing.completed);
  for (const [path = "", line = ""] of rows.map((row) => row.split("\0"))) {
    const [seal] = parseEvents(line);
    if (seal?.event !== "events_sealed") continue;
    landed.seals.push(path.slice(path.lastIndexOf("/") + 1));
    for (const name of seal.previous) linked.add(name);
    completions.push(...(seal.completed ?? []));
    if (seal.verification) landed.verified[String(seal.phase)] = seal.verification;
  }
  for (const completion of completions) landed.completed[completion.plan] = completion;
  return { ...landed, tips: landed.seals.filter((name) => !linked.has(name)) };
}

export function readHistory(project: Project): History {
  // HEAD is read first: a landing is announced in the log before it reaches HEAD.
  const head = project.local ? headOf(project.root) : { commit: "", branch: "" };
  const state = readState(project);
  const key = `${head.commit} ${state.unsealed.at(-1)?.commit}`;
  return {
    state,
    head,
    landed: cached(project, "landed", key, () => readLanded(project, head.commit, state.unsealed)),
  };
}
