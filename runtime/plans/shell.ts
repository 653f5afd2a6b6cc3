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

/** True for `… || true` and `… || echo FAIL`, which exit 0 whatever happened. */
export function swallowsFailure(source: string): boolean {
  const [script] = parseShell(source).nodes;
  const last = script?.type === "Script" && script.commands.length === 1 ? script.commands[0]?.command : undefined;
  if (last?.type !== "AndOr" || last.operators.at(-1) !== "||" || /\bexit\b/.test(source)) return false;
  const fallback = last.commands.at(-1);
  return fallback?.type === "Command" && /^(true|:|echo|printf)$/.test(fallback.name?.value ?? "");
}

/**
 * The bash script that runs a check so that no failure hides behind a pipe or a later line. `head` and `grep -q` are
 * made to read to the end: otherwise the command that feeds them dies of SIGPIPE and a good run would look failed.
 */
export function strictScript(source: string): string {
  const edits: { pos: number; end: number; text: string }[] = [];
  for (const node of parseShell(source).nodes) {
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
  // A script that reads $? handles its failures itself.
  return `set -${source.includes("$?") ? "" : "e"}o pipefail; ${script.includes("_drained ") ? drained : ""}${script}`;
}
