import type { ErrorObject, ValidateFunction } from "ajv";
import { distance } from "fastest-levenshtein";
import { Problem } from "../state/problem";

export interface Fields<T> {
  data: T;
  /** The line of a value, or of the nearest thing around it. */
  lineOf(...path: (string | number)[]): number;
}

const QUOTE = "Put a value that holds : # ! * [ or \\ in single quotes, and indent with spaces.";

/** Reads the YAML that people edit: keys in any letter case, values checked against a schema, errors by line. */
export function readFields<T>(text: string, validate: ValidateFunction<T>, file: string, firstLine = 1): Fields<T> {
  const yaml: typeof import("yaml") = require("yaml");
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(text.replaceAll("\u00a0", " "), {
    schema: "failsafe",
    lineCounter,
    prettyErrors: false,
  });
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line + firstLine - 1;
  const fail = (message: string, fix: string, line: number) => new Problem(message, fix, { file, line });

  const [error] = document.errors;
  if (error) throw fail(`This is not valid YAML: ${error.message}.`, QUOTE, lineAt(error.pos[0]));
  const lines = new Map<string, number>();

  function plain(node: unknown, path: string): unknown {
    if (!yaml.isNode(node)) return undefined;
    const line = lineAt(node.range?.[0]);
    if (!lines.has(path)) lines.set(path, line);
    // Left alone, `! grep x` would lose its `!`, and the check would mean the opposite.
    if (node.tag || yaml.isAlias(node)) throw fail("YAML gives a leading ! or * a meaning of its own.", QUOTE, line);
    if (yaml.isScalar(node)) {
      const value = String(node.value ?? "");
      return /^(|~|null)$/.test(value) ? undefined : /^(true|false)$/i.test(value) ? value.toLowerCase() : value;
    }
    if (yaml.isSeq(node)) return node.items.flatMap((item, index) => [plain(item, `${path}/${index}`)].filter(Boolean));
    const entries = new Map<string, unknown>();
    for (const pair of node.items) {
      const key = String(pair.key).toLowerCase();
      const keyLine = yaml.isNode(pair.key) ? lineAt(pair.key.range?.[0]) : line;
      if (entries.has(key)) throw fail(`"${key}" is given twice.`, "Keep one of them.", keyLine);
      lines.set(`${path}/${key}`, keyLine);
      entries.set(key, plain(pair.value, `${path}/${key}`));
    }
    return Object.fromEntries([...entries].filter(([, value]) => value !== undefined));
  }

  const data = plain(document.contents, "") ?? {};
  const lineOf = (...path: (string | number)[]): number =>
    path.length ? (lines.get(`/${path.join("/")}`) ?? lineOf(...path.slice(0, -1))) : firstLine;
  if (validate(data)) return { data, lineOf };
  const { instancePath, params, ...invalid } = (validate.errors as [ErrorObject])[0];
  const path = [...instancePath.split("/").slice(1), ...(params.additionalProperty ? [params.additionalProperty] : [])];
  const name = path.length ? `"${path.join(".")}"` : "This";
  if (params.additionalProperty)
    throw fail(`${name} is not a known key.`, "Mend its spelling, or remove it.", lineOf(...path));
  const fix = params.allowedValues
    ? `Use one of: ${params.allowedValues.join(", ")}.`
    : `Write it as key: value. ${QUOTE}`;
  throw fail(`${name} ${invalid.message}.`, fix, lineOf(...path));
}

export interface Split {
  /** The YAML between the two `---` lines. */
  head?: { text: string; line: number };
  body: string;
  bodyLine: number;
}

/** Separates front matter from the text. Blank lines, headings and comments may stand above it. */
export function splitFrontMatter(text: string, file: string): Split {
  const lines = text.split("\n");
  const open = lines.findIndex((line) => !/^(\s*|#+ .*|<!--.*-->\s*)$/.test(line));
  const isRule = (line = "") => /^---\s*$/.test(line);
  const first = lines.slice(open + 1).find((line) => !/^\s*(#.*)?$/.test(line)) ?? "";
  if (!isRule(lines[open]) || (open > 0 && !/^[\w-]+:/.test(first))) return { body: text, bodyLine: 1 };
  const close = lines.findIndex((line, index) => index > open && isRule(line));
  if (close < 0) {
    throw new Problem("The front matter never ends.", "Close it with a line of ---.", { file, line: open + 1 });
  }
  return {
    head: { text: lines.slice(open + 1, close).join("\n"), line: open + 2 },
    body: lines.slice(close + 1).join("\n"),
    bodyLine: close + 2,
  };
}

/** The known word that `word` was probably meant to be. */
export function nearMiss(word: string, known: readonly string[]): string | undefined {
  if (known.includes(word)) return undefined;
  const letters = (text: string) => [...text].sort().join("");
  return known.find((other) => distance(word, other) <= (other.length > 7 ? 2 : 1) || letters(word) === letters(other));
}
