import { addFailedApproach, addFinding, addNote } from "../phases/notes";
import { commitHere, tryChecks } from "../phases/workbench";
import { needRepository } from "../project/locate";
import { findPhase } from "../project/planning";
import { misuse } from "../state/problem";
import { operation } from "./operation";

const MAX_NOTE = 4000;

export const WORKER = [
  operation({
    name: "try",
    summary: "In a plan's worktree: run its checks, without being judged.",
    flags: { all: { help: "Also run the project's lint, type check and suite." } },
    run: ({ project, flags }) => tryChecks(needRepository(project), flags.all === true),
    text: ({ output }) => output,
    failed: ({ ok }) => !ok,
  }),
  operation({
    name: "commit",
    args: "<message>",
    summary: "In a plan's worktree: commit everything, with the repo's hooks.",
    run: ({ project, args: [message = ""] }) => ({ commit: commitHere(needRepository(project), message) ?? null }),
    text: ({ commit }) => (commit ? `Committed ${commit.slice(0, 7)}.` : "Nothing to commit."),
  }),
  operation({
    name: "note",
    args: "<text>",
    summary: "Log a note. From a plan's worktree, it reaches the plans that depend on it.",
    flags: {
      tried: { help: "It is an approach that failed: add it to DEBUG.md." },
      finding: { value: "phase", help: "It is a fault in that landed phase: next plans its repair." },
    },
    run({ project, args: [text = ""], flags }) {
      if (!text.trim() || text.length > MAX_NOTE)
        throw misuse(`A note holds 1 to ${MAX_NOTE} characters.`, "Put anything longer in a file, and name that.");
      needRepository(project);
      if (flags.finding) addFinding(project, findPhase(project, String(flags.finding)).id, text);
      else if (flags.tried) addFailedApproach(project, text);
      else addNote(project, text);
      return { text };
    },
    text: () => "Noted.",
  }),
];
