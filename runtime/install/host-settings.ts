import { dirname, join } from "node:path";
import { userFolder } from "../project/locate";
import { readJson } from "../system/files";
import { isOurHook, LOCAL_SETTINGS, SETTINGS } from "./settings";

interface HostSettings {
  hooks?: { WorktreeCreate?: { hooks?: unknown[] }[] };
  worktree?: { baseRef?: string; symlinkDirectories?: string[]; sparsePaths?: string[] };
}

/** The user's, the project's and the local settings, weakest first. */
function layers(root: string): HostSettings[] {
  const user = join(process.env.CLAUDE_CONFIG_DIR ?? join(dirname(userFolder()), ".claude"), "settings.json");
  return [user, join(root, SETTINGS), join(root, LOCAL_SETTINGS)].flatMap((path) => readJson<HostSettings>(path) ?? []);
}

export const hasOwnWorktreeHook = (root: string) =>
  layers(root).some(({ hooks }) =>
    [hooks?.WorktreeCreate].flat().some((group) => [group?.hooks].flat().some((hook) => hook && !isOurHook(hook))),
  );

export const worktreeSettings = (root: string): NonNullable<HostSettings["worktree"]> =>
  Object.assign({}, ...layers(root).map((layer) => layer.worktree));
