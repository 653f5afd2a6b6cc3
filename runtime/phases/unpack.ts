import { appendFileSync, existsSync, lstatSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { Problem } from "../state/problem";
import { listFolder, realPath } from "../system/files";
import { leavesProject } from "../waves/paths";

/**
 * Moves what a generator made in a folder of its own up into the worktree's root. The project's own files win, except
 * that ignore rules are joined. Returns the generated files that were set aside in `aside`.
 */
export function unpack(root: string, folder: string, aside: string): string[] {
  const from = realPath(folder);
  if (!from || !lstatSync(from).isDirectory() || from === root || leavesProject(relative(root, from))) {
    throw new Problem(`${folder} is not a folder inside this worktree.`, "Name the folder that the generator made.");
  }
  // Out of the way first, since it may hold a folder of its own name.
  renameSync(from, aside);
  const move = (path: string): string[] => {
    const [source, target] = [join(aside, path), join(root, path)];
    if (path === ".git") return [];
    if (!existsSync(target)) renameSync(source, target);
    else if (path === ".gitignore") appendFileSync(target, `\n${readFileSync(source, "utf8")}`);
    else if (lstatSync(source).isDirectory() && lstatSync(target).isDirectory())
      return listFolder(source).flatMap((name) => move(join(path, name)));
    else return [path];
    return [];
  };
  const left = listFolder(aside).flatMap(move);
  if (!left.length) rmSync(aside, { recursive: true });
  return left;
}
