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

function unlessClash(join: () => string): Joined {
  try {
    return { text: join() };
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    if (error instanceof Clash) return { clash: error.message || undefined };
    throw error;
  }
}

export const joinPackageJson = (base: string, ours: string, theirs: string) =>
  unlessClash(() => {
    const joined = joinValues([], JSON.parse(base || "{}"), JSON.parse(ours), JSON.parse(theirs));
    return `${JSON.stringify(joined, null, /^[ \t]+/m.exec(ours)?.[0] ?? 2)}\n`.replaceAll(
      "\n",
      ours.includes("\r\n") ? "\r\n" : "\n",
    );
  });

/** A line that adds one dependency to requirements.txt, pyproject.toml, Cargo.toml or go.mod. The group is its name. */
const ENTRY = /^\s*(?:require )?["']?([A-Za-z0-9][\w./-]*)(?:\[[\w, -]+\])?(?:["']?,?\s*$|\s*[=<>~!@;]|\s+v\d)/;
const HUNK = /^<{7}.*\n([\s\S]*?)^\|{7}.*\n([\s\S]*?)^={7}\r?\n([\s\S]*?)^>{7}.*\n/gm;

const INLINE_LIST = /^([\w-]+ *= *\[)(.*)\](\r?\n)/gm;
/** A Python requirement: what comes before its versions, the versions, and what comes after. */
const REQUIREMENT = /^(\s*["']?[\w.-]+(?:\[[\w, -]+\])?)\s*((?:[<>]|[=~!]=)[^"';#\r\n]*)?(["']?,?\s*)$/;

const nameOf = (line: string) => ENTRY.exec(line)?.[1]?.toLowerCase().replaceAll("_", "-");

/** One entry a line, whether or not the list was written so. */
const linesOf = (text = "") =>
  text
    .replace(INLINE_LIST, (_, open, items: string, eol) =>
      [open, ...(items.match(/"[^"]*"|'[^']*'/g) ?? []).map((item) => `    ${item},`), "]", ""].join(eol),
    )
    .split(/(?<=\n)/)
    .filter((line) => line.trim());

/** One line that asks for what both do. Whether a version exists that does is for the installer to say. */
function both(a: string, b: string): string {
  const [[, start, ours, end] = [], [, other, theirs] = []] = [a, b].map((line) => REQUIREMENT.exec(line) ?? undefined);
  const bothPinned = [ours, theirs].every((versions) => versions?.startsWith("=="));
  if (!start || start !== other || bothPinned) throw new Clash(`${a.trim()} and ${b.trim()}`);
  return `${start}${[ours, theirs].filter(Boolean).join(",")}${end}`;
}

function joinHunk(ours: string[], base: string[], theirs: string[]): string[] {
  if (base.some((line) => !ours.includes(line) || !theirs.includes(line))) throw new Clash();
  const added = theirs.filter((line) => !ours.includes(line));
  if (![...ours.filter((line) => !base.includes(line)), ...added].every(nameOf)) throw new Clash();
  const joined = [...ours];
  for (const line of added) {
    const twin = joined.findIndex((other) => nameOf(other) === nameOf(line));
    if (twin < 0) joined.splice(joined.at(-1)?.trim() === "]" ? -1 : joined.length, 0, line);
    else joined[twin] = both(joined[twin] ?? "", line);
  }
  return joined;
}

/** Joins a line-based manifest, given with diff3 conflict markers, where both sides only added entries. */
export const joinEntries = (conflicted: string) =>
  unlessClash(() =>
    conflicted.replace(HUNK, (_, ours, base, theirs) =>
      joinHunk(linesOf(ours), linesOf(base), linesOf(theirs)).join(""),
    ),
  );
