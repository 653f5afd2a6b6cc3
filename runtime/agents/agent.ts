import { runShell } from "../system/processes";

export interface Assignment {
  brief: string;
  dir: string;
  /** Takes the agent's output. */
  log: string;
  env: NodeJS.ProcessEnv;
}

export interface Outcome {
  /** Why the agent did not get to work through its brief. It says nothing about the work: only the gates do. */
  error?: string;
  report?: string;
  costUsd?: number;
}

/** A brief and a directory go in; an outcome and its cost come out. */
export type Agent = (assignment: Assignment) => Promise<Outcome>;

/** The user's own program, run through the shell with the brief on stdin. */
export const commandAgent =
  (command: string): Agent =>
  async ({ brief, dir, log, env }) => {
    const { exit } = await runShell(command, { cwd: dir, stdin: brief, log, env });
    return exit ? { error: `exited ${exit}` } : {};
  };
