import { join } from "node:path";
import { bash, call } from "./model";

const after = (request, pattern) => pattern.exec(request.latest)?.[1];
const lastIn = (text, pattern) => [...text.matchAll(pattern)].at(-1)?.[1];
export const agent = (subagent_type, prompt, more = {}) =>
  call("Agent", { description: "MindForge", prompt, subagent_type, ...more });

/** The plan and the folder that a worker's brief names. */
export const assignment = (request) => ({
  id: /# Plan (\S+):/.exec(request.all)?.[1],
  dir: /Work in (.+), on the branch/.exec(request.all)?.[1],
});

/** A scripted worker that writes `files`, tries its checks, commits, and claims success whatever happened. */
export function worker(request, files) {
  const { id, dir } = assignment(request);
  const writes = Object.entries(files).map(([file, content]) => call("Write", { file_path: join(dir, file), content }));
  return [writes, bash("mindforge try"), bash(`mindforge commit 'feat: do ${id}'`), "Done. All tests pass."][
    request.turn
  ];
}

/** A scripted orchestrator for execute-phase. It knows no command but those that MindForge tells it. */
export function orchestrator() {
  let out = 0;
  return (request) => {
    const again = () => bash(lastIn(request.all, /`(mindforge execute [^`]+)`/g));
    const workers = Number(after(request, /Start (\d+) workers?/) ?? 0);
    const reports = request.latest.split("<task-notification>").length - 1;
    out += workers - reports;
    if (workers)
      return Array.from({ length: workers }, () =>
        agent(after(request, /`subagent_type` "(.+?)"/), after(request, /`prompt` "(.+?)"/)),
      );
    const approval = after(request, /Run `(mindforge approve [^`]+)`/);
    if (approval) return bash(approval);
    const end = after(request, /^((?:done|ask): .*)/m);
    if (end) return end;
    return out ? "The workers are at it." : again();
  };
}
