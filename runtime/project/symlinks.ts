import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { realPath } from "../system/files";
import { leavesProject } from "../waves/paths";

type Place = "folder" | "end" | "outside";

/** Tells whether a path under `root` passes through a symlink that leads out of it, even a dangling one. */
export function symlinkGuard(root: string): (path: string) => boolean {
  const known = new Map<string, Place>([[".", "folder"]]);

  function inspect(full: string): Place {
    const stat = lstatSync(full, { throwIfNoEntry: false });
    if (!stat?.isSymbolicLink()) return stat?.isDirectory() ? "folder" : "end";
    const target = (existsSync(full) && realPath(full)) || resolve(dirname(full), readlinkSync(full));
    if (leavesProject(relative(root, target))) return "outside";
    return existsSync(`${full}/`) ? "folder" : "end";
  }

  function look(path: string): Place {
    let place = known.get(path);
    if (place) return place;
    const above = look(dirname(path));
    place = above === "folder" ? inspect(`${root}/${path}`) : above;
    known.set(path, place);
    return place;
  }

  return (path) => leavesProject(path) || look(path) === "outside";
}
