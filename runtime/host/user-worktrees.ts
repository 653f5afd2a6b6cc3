import { existsSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasOwnWorktreeHook, worktreeSettings } from "../install/host-settings";
import { copyIncluded } from "../phases/furnish";
import { gitDirOf } from "../phases/keep";
import { Problem } from "../state/problem";
import { readRaw, writeWhole } from "../system/files";
import { dirtyFiles, git, headOf, tipOf, tryGit } from "../system/git";
import { leavesProject } from "../waves/paths";

// A WorktreeCreate hook replaces the host's own worktrees altogether. These are the user's, made as the host would.

/** In the worktree's git directory; holds the commit that it started from. */
const START_FILE = "mindforge-start";

const mainCheckout = (dir: string) =>
  git(dir, ["worktree", "list", "--porcelain"]).split("\n")[0]?.slice("worktree ".length) ?? dir;

function startingPoint(root: string, name: string, baseRef?: string): string {
  const pull = /^pr-(\d+)$/.exec(name)?.[1];
  const fetched = pull && tryGit(root, ["fetch", "--quiet", "origin", `pull/${pull}/head`]).ok;
  const candidates = fetched
    ? ["FETCH_HEAD"]
    : baseRef === "head"
      ? []
      : ["origin/HEAD", "origin/main", "origin/master"];
  return (
    candidates.map((ref) => tryGit(root, ["rev-parse", "-q", "--verify", ref]).out).find(Boolean) ?? headOf(root).commit
  );
}

/** Returns the worktree's path, or nothing where a hook of the user's own makes it. */
export function createUserWorktree(root: string, name: string): string | undefined {
  if (hasOwnWorktreeHook(root)) return undefined;
  if (leavesProject(name)) throw new Problem(`"${name}" cannot name a worktree.`, "Use a plain name.");
  const flat = name.replaceAll("/", "+");
  const dir = join(mainCheckout(root), ".claude/worktrees", flat);
  if (existsSync(join(dir, ".git"))) return dir;
  const { baseRef, symlinkDirectories = [], sparsePaths = [] } = worktreeSettings(root);
  const branch = `worktree-${flat}`;
  git(root, [
    "worktree",
    "add",
    "--quiet",
    ...(tipOf(root, branch) ? [dir, branch] : ["--no-track", "-b", branch, dir, startingPoint(root, name, baseRef)]),
  ]);
  writeWhole(join(gitDirOf(dir), START_FILE), headOf(dir).commit);
  if (sparsePaths.length) git(dir, ["sparse-checkout", "set", "--cone", "--", ...sparsePaths]);
  for (const folder of symlinkDirectories.filter((path) => !leavesProject(path))) {
    if (existsSync(join(root, folder)) && !existsSync(join(dir, folder)))
      symlinkSync(join(root, folder), join(dir, folder));
  }
  copyIncluded(root, dir);
  return dir;
}

/** Removes a worktree made above, with its branch, if it holds no work. One that does is left for the user. */
export function removeUserWorktree(dir: string): void {
  if (!dirname(dir).endsWith("/.claude/worktrees") || !existsSync(dir)) return;
  const { commit, branch } = headOf(dir);
  if (readRaw(join(gitDirOf(dir), START_FILE)) !== commit || dirtyFiles(dir).length) return;
  const root = mainCheckout(dir);
  git(root, ["worktree", "remove", "--force", dir]);
  const heldElsewhere = git(root, ["for-each-ref", "--count=2", "--contains", commit]).includes("\n");
  if (branch === `worktree-${basename(dir)}` && heldElsewhere) git(root, ["branch", "--quiet", "-D", branch]);
}
