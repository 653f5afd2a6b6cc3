import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dirtyFiles, git, gitPaths, headOf, tryGit } from "../system/git";

const KEPT = "refs/mindforge/kept";

export const INSTALLED = ["node_modules", ".venv"];
/** What tools leave behind. It is never a plan's work, even where the project forgot to ignore it. */
const LITTER = [...INSTALLED, "__pycache__", ".pytest_cache"];
export const WORK = [".", ...LITTER.map((name) => `:(exclude,glob)**/${name}/**`)];

const NOBODY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "MindForge"],
    [`GIT_${role}_EMAIL`, "mindforge@localhost"],
  ]),
);

export const nestedRepositories = (dir: string) =>
  gitPaths(dir, ["ls-files", "--others", "--exclude-standard"]).filter((path) => path.endsWith("/"));

export const gitDirOf = (dir: string) => git(dir, ["rev-parse", "--absolute-git-dir"]);

export function keepCommit(dir: string, label: string, commit: string, name = commit): string {
  const ref = `${KEPT}/${label}/${name.slice(0, 12)}`;
  git(dir, ["update-ref", ref, commit]);
  return ref;
}

/** Saves a worktree's files, and the `ignored` ones named, to a private ref. No branch, index or hook is touched. */
export function snapshot(dir: string, label: string, ignored: string[] = []): string {
  const gitDir = gitDirOf(dir);
  const env = { ...NOBODY, GIT_INDEX_FILE: join(gitDir, `mindforge-index-${process.pid}`) };
  if (existsSync(join(gitDir, "index"))) copyFileSync(join(gitDir, "index"), env.GIT_INDEX_FILE);
  try {
    // A repository inside the worktree cannot be added. `git clean` leaves it where it is.
    git(dir, ["add", "--all", "--", ...WORK, ...nestedRepositories(dir).map((path) => `:(exclude,literal)${path}`)], {
      env,
    });
    if (ignored.length) git(dir, ["update-index", "--add", "-z", "--stdin"], { env, input: ignored.join("\0") });
    const tree = git(dir, ["write-tree"], { env });
    const commit = git(
      dir,
      ["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", `Uncommitted files of ${label}`, tree],
      { env },
    );
    return keepCommit(dir, label, commit, tree);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** One commit that holds all that `work` changed since `base`, to be picked onto another history. */
export const ownChange = (dir: string, base: string, work: string) =>
  git(dir, ["commit-tree", "--no-gpg-sign", "-p", base, "-m", "A plan's own change", `${work}^{tree}`], {
    env: NOBODY,
  });

/** Puts all that a worktree holds and no ref reaches on a ref. Returns whether it had uncommitted files. */
export function keepLeftovers(dir: string): boolean {
  const { commit, branch } = headOf(dir);
  const dirty = dirtyFiles(dir, WORK).length > 0;
  const unreached = ["rev-list", "-1", "--no-merges", "HEAD", "--not", "--branches", "--glob=refs/mindforge"];
  if (dirty) snapshot(dir, branch || "detached");
  else if (!branch && git(dir, unreached)) keepCommit(dir, "detached", commit);
  return dirty;
}

/** Brings back, as uncommitted files, what was last kept from the tip of `branch`. */
export function restoreLeftovers(dir: string, branch: string): void {
  const tip = headOf(dir).commit;
  const rows = git(dir, [
    "for-each-ref",
    "--sort=-creatordate",
    "--format=%(parent) %(objectname)",
    `${KEPT}/${branch}/`,
  ]);
  const kept = rows
    .split("\n")
    .find((row) => row.startsWith(`${tip} `))
    ?.split(" ")
    .at(-1);
  if (!kept) return;
  git(dir, ["read-tree", "--reset", "-u", kept]);
  tryGit(dir, ["reset", "--quiet"]);
}
