import { cpSync, existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../project/locate";
import { listFolder, readJson, writeJson } from "../system/files";
import { git, gitPaths, tryGit } from "../system/git";
import { leavesProject } from "../waves/paths";

export const DEPENDENCIES =
  /(^|\/)(node_modules|\.?venv|\.tox|\.yarn|\.pnp\.\w+|vendor|target|\.gradle|\.bundle|Pods|[^/]+\.egg-info)(\/|$)/;
const LOCKFILES = ["*.lock", "*.lockb", "*-lock.*", "*npm-shrinkwrap.json", "*go.sum", "*requirements*.txt"];
const MANIFESTS = ["*package.json", "*pyproject.toml", "*setup.py", "*go.mod", "*Cargo.toml"];

const BUILT = /(^|\/)(dist|build|lib|out|bin|gen|_*generated_*)\/|\.([cm]?[jt]s|py|go|so|wasm)$/;

interface Setup {
  key: string;
  /** The source that it built from. */
  tree: string;
  /** What node_modules held afterwards. */
  packages: string;
  at: number;
  /** The ignored files that set-up made, other than dependencies: generated code, say. */
  made: string[];
}

const setupPath = ({ local }: Project, slot: string) => join(local, "setups", `${slot}.json`);

export const forgetSetup = (project: Project, slot: string) => rmSync(setupPath(project, slot), { force: true });

function ignoredIn(dir: string): string[] {
  const paths = gitPaths(dir, ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"]);
  return paths.filter((path) => !DEPENDENCIES.test(path));
}

/** The ignored files of the main checkout that `.worktreeinclude` names, and its git hooks if those are ignored. */
export function included(root: string): string[] {
  const named = existsSync(join(root, ".worktreeinclude"))
    ? gitPaths(root, ["ls-files", "--others", "--ignored", "--exclude-from=.worktreeinclude"])
    : [];
  const hooks = tryGit(root, ["config", "core.hooksPath"]).out;
  const hookFiles = hooks && !leavesProject(hooks) ? gitPaths(root, ["ls-files", "--others", "--", hooks]) : [];
  // A copied Python environment would still point at the main checkout.
  const input = [...named.filter((file) => !/(^|\/)\.?venv\//.test(file)), ...hookFiles].join("\0");
  return input ? tryGit(root, ["check-ignore", "-z", "--stdin"], { input }).out.split("\0").filter(Boolean) : [];
}

export function copyIncluded(root: string, dir: string): void {
  for (const file of included(root)) cpSync(join(root, file), join(dir, file), { dereference: true, recursive: true });
}

const packagesIn = (dir: string) =>
  listFolder(join(dir, "node_modules"))
    .flatMap((name) => (name[0] === "." ? [] : name[0] === "@" ? listFolder(join(dir, "node_modules", name)) : name))
    .join();

function changedSince(path: string, time: number): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  return (
    !stat ||
    stat.mtimeMs > time ||
    (stat.isDirectory() && listFolder(path).some((name) => changedSince(join(path, name), time)))
  );
}

/** Removes the ignored files that earlier work left, so that nothing passes thanks to a file that no commit holds. */
export function refreshIgnored(project: Project, slot: string, dir: string): void {
  const { made = [], at = 0, packages } = readJson<Setup>(setupPath(project, slot)) ?? {};
  const installedSince = packages !== undefined && packages !== packagesIn(dir);
  if (installedSince) rmSync(join(dir, "node_modules"), { recursive: true, force: true });
  const intact = !installedSince && !made.some((path) => changedSince(join(dir, path), at));
  if (!intact) forgetSetup(project, slot);
  const keep = new Set(intact ? made : []);
  for (const path of ignoredIn(dir)) if (!keep.has(path)) rmSync(join(dir, path), { recursive: true, force: true });
  copyIncluded(project.root, dir);
}

/** Calls `run` unless this slot has been set up with this command and these lockfiles, and built nothing from other source. */
export async function setUpOnce<T extends { exit: number }>(
  project: Project,
  slot: string,
  dir: string,
  command: string,
  tree: string,
  run: () => Promise<T>,
): Promise<T | undefined> {
  const versions = (patterns: string[]) => git(dir, ["ls-files", "--stage", "--", ...patterns]);
  const key = `${command}\n${versions(LOCKFILES) || versions(MANIFESTS)}`;
  const earlier = readJson<Setup>(setupPath(project, slot));
  if (earlier?.key === key && (earlier.tree === tree || !earlier.made.some((path) => BUILT.test(path))))
    return undefined;
  forgetSetup(project, slot);
  const before = new Set(ignoredIn(dir).filter((path) => !earlier?.made.includes(path)));
  const result = await run();
  const made = ignoredIn(dir).filter((path) => !before.has(path));
  if (result.exit === 0)
    writeJson(setupPath(project, slot), {
      key,
      tree,
      packages: packagesIn(dir),
      made,
      at: Date.now() + 1,
    } satisfies Setup);
  return result;
}
