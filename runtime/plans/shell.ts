import { posix } from "node:path";
import type { Command, SyntaxNode } from "unbash";
import { shellQuoted } from "../state/words";

export interface Script {
  /** Every node, parents first. */
  nodes: SyntaxNode[];
  commands: Command[];
  error?: string;
}

export function parseShell(source: string): Script {
  const { parse }: typeof import("unbash") = require("unbash");
  const script = parse(source);
  const nodes: SyntaxNode[] = [];
  // unbash computes word parts lazily; serialising is its way to visit them all.
  JSON.stringify(script, (_, value) => {
    if (typeof value?.type === "string") nodes.push(value);
    return value;
  });
  return { nodes, commands: nodes.filter((node) => node.type === "Command"), error: script.errors?.[0]?.message };
}

export const wordsOf = (command: Command): string[] =>
  [command.name, ...command.suffix].flatMap((word) => (word?.type === "Word" ? [word.value] : []));

/** The script of `bash -c '…'`. */
function innerScript(command: Command) {
  if (!/^(ba)?sh$/.test(posix.basename(command.name?.value ?? ""))) return undefined;
  const flag = command.suffix.findIndex((word) => word.type === "Word" && /^-[a-z]*c$/.test(word.value));
  const script = flag < 0 ? undefined : command.suffix[flag + 1];
  return script?.type === "Word" ? script : undefined;
}

/** Every simple command as its words, in order, those inside `bash -c` included. */
export function simpleCommands(source: string): string[][] {
  return parseShell(source).commands.flatMap((command) => {
    const inner = innerScript(command);
    return inner ? simpleCommands(inner.value) : [wordsOf(command)];
  });
}

const statementsOf = ({ nodes: [script] }: Script) => (script?.type === "Script" ? script.commands : []);

const justPrints = (node?: SyntaxNode) =>
  node?.type === "Command" && /^(true|:|echo|printf)$/.test(node.name?.value ?? "");

/** The `echo FAIL` of `… || echo FAIL`: it was written for a reader, and means exit 1. */
function printedFailure(node: SyntaxNode): Command | undefined {
  const last = node.type === "AndOr" && node.operators.at(-1) === "||" ? node.commands.at(-1) : undefined;
  return last?.type === "Command" && justPrints(last) && /\b(FAIL\w*|MISSING|ERROR)\b/.test(wordsOf(last).join(" "))
    ? last
    : undefined;
}

/** Whether the last statement, or every one, exits 0 whatever happened, as `… || true` does. */
export function swallowsFailure(source: string): { last: boolean; all: boolean } {
  const swallows = statementsOf(parseShell(source)).map(({ command }) => {
    if (/\bexit\b/.test(source) || printedFailure(command)) return false;
    if (command.type === "AndOr") return command.operators.at(-1) === "||" && justPrints(command.commands.at(-1));
    return (
      command.type === "If" &&
      [command.then, command.else].every((branch) => branch?.commands.every((each) => justPrints(each.command)))
    );
  });
  return { last: swallows.at(-1) ?? false, all: swallows.length > 0 && swallows.every(Boolean) };
}

/** The parts of `a && b`, where each can run in a shell of its own. Otherwise the command whole. */
export function chainParts(source: string): string[] {
  const script = parseShell(source);
  const [first, second] = statementsOf(script);
  const chain = first?.command;
  const sharesState = script.commands.some(
    ({ name }) => !name || /^(cd|pushd|export|source|\.|set|unset|eval|trap|umask|ulimit|nvm|conda)$/.test(name.value),
  );
  if (second || chain?.type !== "AndOr" || chain.operators.includes("||") || sharesState || source.includes("<<"))
    return [source];
  return chain.commands.map(({ pos, end }) => source.slice(pos, end));
}

/**
 * The bash script that runs a check so that no failure hides behind a pipe or a later line. `head` and `grep -q` are
 * made to read to the end: otherwise the command that feeds them dies of SIGPIPE and a good run would look failed.
 */
export function strictScript(source: string): string {
  const edits: { pos: number; end: number; text: string }[] = [];
  const parsed = parseShell(source);
  const printed = parsed.commands.filter(justPrints).map(({ pos, end }) => source.slice(pos, end));
  // A script that acts on $? handles its failures itself.
  const handlesStatus = source.split("$?").length > printed.join().split("$?").length;
  // `set -e` passes over these two kinds of statement.
  for (const { command, background } of handlesStatus || source.includes("<<")
    ? []
    : statementsOf(parsed).slice(0, -1)) {
    const unseen = command.type === "AndOr" || (command.type === "Pipeline" && command.prefixes.length > 0);
    if (unseen && !background) edits.push({ pos: command.end, end: command.end, text: " || exit $?" });
  }
  for (const node of parsed.nodes) {
    const alarm = printedFailure(node);
    if (alarm)
      edits.push(
        { pos: alarm.end, end: alarm.end, text: " && exit 1; }" },
        { pos: alarm.pos, end: alarm.pos, text: "{ " },
      );
    if (node.type === "Pipeline") {
      const endless = /^yes\b|\/dev\/(u?random|zero)/.test(source.slice(node.pos, node.end));
      for (const stage of endless ? [] : node.commands.slice(1)) {
        if (stage.type !== "Command" || !/^(head|e?grep|rg)$/.test(stage.name?.value ?? "")) continue;
        edits.push({ pos: stage.pos, end: stage.pos, text: "_drained " });
      }
    }
    const inner = node.type === "Command" ? innerScript(node) : undefined;
    if (inner && (/^'[^']*'$/.test(inner.text) || !/[$`]/.test(inner.text))) {
      edits.push({
        pos: node.type === "Command" ? (node.name?.pos ?? node.pos) : node.pos,
        end: inner.end,
        text: `bash -c ${shellQuoted(strictScript(inner.value))}`,
      });
    }
  }
  // Positions inside backticks with escapes count from the inner text, so such a script is left as it is.
  const safe = source.includes("\\`") ? [] : edits.sort((a, b) => b.pos - a.pos);
  const script = safe.reduce((text, edit) => text.slice(0, edit.pos) + edit.text + text.slice(edit.end), source);
  const drained = '_drained() { local status=0; "$@" || status=$?; cat >/dev/null; return $status; }; ';
  return `set -${handlesStatus ? "" : "e"}o pipefail; ${script.includes("_drained ") ? drained : ""}${script}`;
}
