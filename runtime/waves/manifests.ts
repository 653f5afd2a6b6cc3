/** A manifest with both sides' entries; or the dependency on which they cannot agree, if that is the conflict. */
export type Joined = { text: string } | { clash?: string };

type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

const isObject = (value: unknown): value is Record<string, Json | undefined> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

class Clash extends Error {}

/** Of two version ranges, the one that lies within the other. */
function narrower(a: string, b: string): string | undefined {
  const subset: typeof import("semver/ranges/subset") = require("semver/ranges/subset");
  try {
    return subset(a, b) ? a : subset(b, a) ? b : undefined;
  } catch {
    // A URL or a tag is no range.
    return undefined;
  }
}

function joinValues(
  path: string[],
  base: Json | undefined,
  ours: Json | undefined,
  theirs: Json | undefined,
): Json | undefined {
  if (same(ours, theirs) || same(base, theirs)) return ours;
  if (same(base, ours)) return theirs;
  const listsDependencies = /dependencies$/i.test(path[0] ?? "");
  if (isObject(ours) && isObject(theirs)) {
    const keys = Object.keys({ ...ours, ...theirs });
    const before = isObject(base) ? base : {};
    return Object.fromEntries(
      (listsDependencies ? keys.sort() : keys).map((key) => [
        key,
        joinValues([...path, key], before[key], ours[key], theirs[key]),
      ]),
    );
  }
  const range = listsDependencies && typeof ours === "string" && typeof theirs === "string" && narrower(ours, theirs);
  if (range) return range;
  throw new Clash(listsDependencies ? `${path.at(-1)} (${ours ?? "removed"} and ${theirs ?? "removed"})` : "");
}

export function joinPackageJson(base: string, ours: string, theirs: string): Joined {
  try {
    const joined = joinValues([], JSON.parse(base || "{}"), JSON.parse(ours), JSON.parse(theirs));
    return {
      text: `${JSON.stringify(joined, null, /^[ \t]+/m.exec(ours)?.[0] ?? 2)}\n`.replaceAll(
        "\n",
        ours.includes("\r\n") ? "\r\n" : "\n",
      ),
    };
  } catch (error) {
    if (error instanceof Clash || error instanceof SyntaxError)
      return { clash: error instanceof Clash ? error.message || undefined : undefined };
    throw error;
  }
}

/** A line that adds one dependency to requirements.txt, pyproject.toml, Cargo.toml or go.mod. The group is its name. */
const ENTRY = /^\s*(?:require )?["']?([A-Za-z0-9][\w./-]*)(?:\[[\w, -]+\])?(?:["']?,?\s*$|\s*[=<>~!@;]|\s+v\d)/;
const HUNK = /^<{7}.*\n([\s\S]*?)^\|{7}.*\n([\s\S]*?)^={7}\r?\n([\s\S]*?)^>{7}.*\n/gm;

/** Joins a line-based manifest, given with diff3 conflict markers, where both sides only added entries. */
export function joinEntries(conflicted: string): Joined {
  const nameOf = (line: string) => ENTRY.exec(line)?.[1]?.toLowerCase().replaceAll("_", "-");
  const linesOf = (text = "") => text.split(/(?<=\n)/).filter((line) => line.trim());
  const hunks = [...conflicted.matchAll(HUNK)].map(([, ours, base, theirs]) => ({
    base: linesOf(base),
    lines: [...new Set([...linesOf(ours), ...linesOf(theirs)])],
  }));
  for (const { lines } of hunks) {
    const line = lines.find(
      (each, index) => nameOf(each) && lines.findIndex((other) => nameOf(other) === nameOf(each)) !== index,
    );
    if (line)
      return {
        clash: lines
          .filter((other) => nameOf(other) === nameOf(line))
          .map((each) => each.trim())
          .join(" and "),
      };
  }
  if (hunks.some(({ base, lines }) => base.length || !lines.every(nameOf))) return {};
  return { text: conflicted.replace(HUNK, () => hunks.shift()?.lines.join("") ?? "") };
}
