import { posix } from "node:path";
import { clipped, oneLine } from "../state/words";
import { leavesProject } from "../waves/paths";
import { type Finding, finding, type Located, MAX_TEXT } from "./plan";
import { parseShell, simpleCommands, swallowsFailure } from "./shell";

const PLACE_FLAGS: Record<string, string> = {
  git: "-C",
  make: "-C",
  go: "-C",
  pnpm: "-C",
  npm: "--prefix",
  yarn: "--cwd",
};
const OUTSIDE = /^\$\{?(HOME|CLAUDE_PROJECT_DIR|PROJECT_(DIR|ROOT))\b/;

/** Where a simple command goes to work, if it says. */
function destination([name = "", ...args]: string[]): string | undefined {
  if (name === "cd" || name === "pushd") return args.find((arg) => !/^-[-LP]/.test(arg)) ?? "~";
  const flag = args.indexOf(PLACE_FLAGS[name] ?? "\0");
  return flag < 0 ? undefined : args[flag + 1];
}

/** What can be told about a check without running it. */
export function inspectCheck({ value: command, line }: Located, file: string) {
  const findings: Finding[] = [];
  const visits: Located[] = [];
  const shown = `"${clipped(oneLine(command), 80)}"`;
  const add = (level: Finding["level"], code: string, message: string, fix: string) =>
    findings.push(finding(level, code, { file, line }, message, fix));

  const error =
    command.length > MAX_TEXT
      ? `over ${MAX_TEXT} characters`
      : command[0] === "-"
        ? "no command"
        : parseShell(command).error;
  if (error) {
    add(
      "FAIL",
      "bad_check",
      `${shown} is not a shell command (${error}).`,
      "Mend it, and quote it whole in YAML. A check for a person goes under confirm.",
    );
    return { findings, visits, cannotFail: false };
  }

  let here: string | undefined = ".";
  for (const words of simpleCommands(command)) {
    const target = destination(words);
    if (target === undefined) {
      for (const word of words.slice(1)) {
        if (word.startsWith("/")) visits.push({ value: word, line });
        else if (
          here &&
          /^(node|pytest|python3?|bash|sh)$/.test(words[0] ?? "") &&
          /^\w[\w.-]*(\/[\w.-]+)+\.\w+$/.test(word)
        ) {
          visits.push({ value: posix.join(here, posix.dirname(word)), line });
        }
      }
      continue;
    }
    const computed = target === "-" || (/[$`]/.test(target) && !OUTSIDE.test(target));
    const rooted = OUTSIDE.test(target) || /^([/~]|\w:)/.test(target);
    const next: string | undefined =
      computed || (!here && !rooted) ? undefined : rooted ? target : posix.join(here ?? ".", target);
    if (next && (rooted || leavesProject(next))) {
      const rest = /^\s*cd\s+(?:"[^"]*"|'[^']*'|\S+)\s*(?:&&|;|\n)\s*(.+)/s.exec(command)?.[1];
      const fix = `A check starts at the project's root. ${rest ? `Use: ${clipped(oneLine(rest), 200)}` : "Use paths relative to it."}`;
      add("FAIL", "check_leaves_worktree", `The check goes to ${target}, so it would not test this plan's work.`, fix);
      if (rooted) visits.push({ value: target, line });
      break;
    }
    if (next) visits.push({ value: next, line });
    if (/^(cd|pushd)$/.test(words[0] ?? "")) here = next;
  }

  const { last, all: cannotFail } = swallowsFailure(command);
  if (last)
    add(
      "WARN",
      "check_cannot_fail",
      `${shown} ends with exit 0 whatever it finds.`,
      "Let it fail, rather than print that it failed.",
    );
  return { findings, visits, cannotFail };
}
