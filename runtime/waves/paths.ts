import { posix } from "node:path";

const picomatch = (): typeof import("picomatch") => require("picomatch");

/** `./src//a/` and `src\a` are `src/a`. */
export const tidy = (path: string) => posix.normalize(path.replaceAll("\\", "/")).replace(/(?<=.)\/$/, "");

export const leavesProject = (path: string) =>
  /^(\/|~(\/|$)|\w:\/|\$\{?HOME\b|\.\.(\/|$))|[{,]\.\.[/,}]/.test(tidy(path));

/** Brackets alone do not make a glob: `app/[id]/page.tsx` is a file in several frameworks. */
export const isGlob = (path: string) => /[*?{]/.test(path);

/** The folders above a path, nearest first, ending with `.`. */
export function parents(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === path ? [] : [parent, ...parents(parent)];
}

/** The part of a declared path before any wildcard. */
export const fixedPart = (path: string) => (isGlob(path) ? posix.dirname(`${path.split(/[*?{]/)[0]}x`) : path);

/** Tells whether a file falls under declared paths, folders or globs. */
export function covering(declared: readonly string[]): (file: string) => boolean {
  const paths = new Set(declared.map(tidy));
  const globs = [...paths].filter(isGlob).map((glob) => glob.replace(/[()]|\[(?=[^\]/]*\]+\/)/g, "\\$&"));
  const matches = globs.length ? picomatch()(globs, { dot: true }) : () => false;
  return (file) => [file, ...parents(file)].some((path) => paths.has(path) || (path !== "." && matches(path)));
}

/**
 * Could one file fall under both? In doubt, yes: a wrong yes costs a wave, a wrong no a conflict.
 * `holder` is the one whose fixed part is the same as the other's, or above it.
 */
export function mayOverlap(holder: string, other: string): boolean {
  if (!isGlob(holder)) return true;
  if (!isGlob(other)) {
    const isFolder = !/\.\w+$/.test(other);
    return (
      covering([holder])(other) ||
      (isFolder &&
        (other === fixedPart(holder) ||
          holder.slice(fixedPart(holder).length + 1).includes("/") ||
          holder.includes("**")))
    );
  }
  const [a = "", b = ""] = [holder, other].map((glob) => /[^*?}\]/]*$/.exec(glob)?.[0]);
  return a.endsWith(b) || b.endsWith(a) || ![a, b].every((ending) => /\.\w+$/.test(ending));
}
