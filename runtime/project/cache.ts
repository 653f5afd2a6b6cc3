import { join } from "node:path";
import { readJson, statOf, writeJson } from "../system/files";
import type { Project } from "./locate";

const pathOf = ({ local }: Project, name: string) => join(local, "cache", `${name}.json`);

export function recall<T>(project: Project, name: string): T | undefined {
  const entry = project.local ? readJson<{ build: string; value: T }>(pathOf(project, name)) : undefined;
  return entry?.build === BUILD_ID ? entry.value : undefined;
}

export function remember<T>(project: Project, name: string, value: T): T {
  try {
    if (project.local) writeJson(pathOf(project, name), { build: BUILD_ID, value });
  } catch {
    // A cache is disposable: reading a project must work where it cannot be written.
  }
  return value;
}

/** The result of `compute`, kept for as long as `key` stays the same. */
export function cached<T>(project: Project, name: string, key: string, compute: () => T): T {
  const entry = recall<{ key: string; result: T }>(project, name);
  return entry?.key === key ? entry.result : remember(project, name, { key, result: compute() }).result;
}

/** Changes whenever the file does. */
export function fingerprint(path: string): string {
  const stat = statOf(path);
  return stat ? `${stat.ino}:${stat.size}:${stat.ctimeMs}` : "";
}
