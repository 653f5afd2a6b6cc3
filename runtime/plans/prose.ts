import { Problem } from "../state/problem";
import { type Contents, type Located, MAX_TEXT } from "./plan";
import { parseShell } from "./shell";
import { linesOf, withoutBullet } from "./spans";

export type Checks = Pick<Contents, "checks" | "questions">;

const PROGRAMS = new Set(
  `bash biome bun bundle cargo cat cd cmake cmp composer ctest curl dart deno diff docker dotnet eslint exit false find
  flutter git go gradle grep helm java jest jq just kubectl ls make mix mvn mypy node npm npx php playwright pnpm poetry
  prettier pyright pytest python python3 rake rg rspec ruby ruff sh shellcheck swift terraform test tox true tsc uv vitest
  wc yarn`.split(/\s+/),
);
const ENGLISH =
  /^(an|and|are|as|at|by|compiles?|confirms?|contains?|displays|exists?|exits|has|have|is|it|its|manually|matches|must|not|of|or|outputs|pass(es)?|prints|returns?|should|shows?|still|succeeds|sure|that|the|then|through|to|when|with|without|works)[.,:]?$/i;
const SUCCEEDS =
  /\b(pass(es|ing)?|compil\w+|succe\w+|builds?|green|clean(ly)?|(no|without) (errors|issues)|exits? (code |with )?0)\b/i;
const EXPECTS_MORE =
  /\b(not|never|don't|fail\w*|shows?|prints?|outputs?|returns?|contains?|logs?|counts?|manual\w*|if|unless|before)\b/i;
const TRAILER = /\s+(- )?(compiles|passes|succeeds)( successfully| cleanly| without errors)?\.?$/;
const ALL_PASS = /^(all )?(\w+ ){0,3}tests? (should )?pass(es)?\.?$/i;

/** For text in a place meant for commands: is it plainly a sentence all the same? */
export const isSentence = (text: string) => /^\p{Lu}\p{L}*:? +[\p{L}—–][^|&;=\n]* \S/u.test(text);

/** For text that may be either. In doubt it is prose, which is never run. */
function isCommand(text: string): boolean {
  const { commands, error } = parseShell(text);
  if (error || !commands.length || text.includes("`")) return false;
  // In free text these say what should have been done. They are no check, and must not be done again.
  if (/\b(git (push|commit|reset|clean)|npm publish|gh \w+ (create|merge)|kubectl (apply|delete))\b/.test(text))
    return false;
  return commands.every(({ name, prefix, suffix }) => {
    if (!name) return prefix.length > 0;
    const words = suffix.flatMap((word) => (word.type === "Word" ? [word.text] : []));
    const known = PROGRAMS.has(name.value) || /^(\.\/|\.?venv\/|\S*bin\/|\[$)/.test(name.value);
    const technical = words.some((word) => /^[-"'$]|^\S+[/.]\w/.test(word));
    const piped = commands.length > 1 && /[|&;(]/.test(text);
    const english = words.some((word) => ENGLISH.test(word) || /^[^"']*[^ -~]/.test(word));
    if (english || !/^[a-z.[][\w./-]*$/.test(name.value)) return false;
    return known
      ? technical || words.length <= 3
      : words.some((word) => /^--?\w/.test(word)) || (piped && (technical || words.length <= 1));
  });
}

/** The commands on one line, if all that it asks is that they succeed. */
function commandsOn(line: string): string[] {
  const bare = line.replace(/^\$ /, "").replace(TRAILER, "");
  if (isCommand(bare)) return [bare];
  const quoted = [...line.matchAll(/`([^`]+)`/g)].map((match) => match[1] ?? "");
  const around = line.replace(/`[^`]+`/g, "").replace(/\b(run|then|and)\b|[.,:]/gi, "");
  const plain = !around.trim() || (SUCCEEDS.test(around) && !EXPECTS_MORE.test(around));
  return plain && quoted.every(isCommand) ? quoted : [];
}

/** Sorts free text into commands that the runtime can run and questions that a person must answer. */
export function checksIn(span: Located): Checks {
  if (span.value.length > MAX_TEXT)
    throw new Problem(`This check is over ${MAX_TEXT} characters long.`, "Move it into a script.", span);
  const checks: Located[] = [];
  const prose: string[] = [];
  let { line } = span;
  span.value.split(/^[ \t]*```/m).forEach((part, index) => {
    const lines = linesOf({ value: part, line });
    const whole = dedent(index % 2 ? part.slice(part.indexOf("\n") + 1) : part);
    const start = lines[0]?.line ?? line;
    if (index % 2) {
      const shell = /^(bash|sh|shell|zsh)\s*\n/.test(part)
        ? !parseShell(whole).error
        : part[0] === "\n" && isCommand(whole);
      if (shell && whole) checks.push({ value: whole, line: line + 1 });
      else prose.push(whole);
    } else if (lines.length > 1 && isCommand(whole)) checks.push({ value: whole, line: start });
    else {
      for (const { value, line } of lines) {
        const text = withoutBullet(value);
        const commands = commandsOn(text);
        checks.push(...commands.map((command) => ({ value: command, line })));
        if (!commands.length) prose.push(text);
      }
    }
    line += part.split("\n").length - 1;
  });
  const open = prose.filter((text) => text && !(checks.length && (ALL_PASS.test(text) || /^run\b.*:$/i.test(text))));
  return { checks, questions: open.length ? [open.join("\n")] : [] };
}

export function dedent(text: string): string {
  const margin = /^[ \t]*(?=\S)/m.exec(text)?.[0] ?? "";
  return text.replace(new RegExp(`^${margin}`, "gm"), "").trim();
}
