import { packFile } from "../briefs/protocol";
import { Problem } from "../state/problem";

export const GUIDE = "CLAUDE.md";
export const FORMATTER_IGNORE = ".prettierignore";

const TEMPLATES = { [GUIDE]: "guide.md", [FORMATTER_IGNORE]: "prettierignore" };
const BLOCK = /(?:<!--|#) mindforge:start(?:(?!mindforge:start)[\s\S])*?mindforge:end(?: -->)?/;

/** A file of the user's with our marked lines in it, current. */
export function withOurLines(file: keyof typeof TEMPLATES, text = ""): string {
  if (text.includes("\uFFFD"))
    throw new Problem("This file is not UTF-8 text, so it was left alone.", "Save it with the encoding UTF-8.", {
      file,
    });
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const block = packFile(`engine/templates/${TEMPLATES[file]}`).trim().replaceAll("\n", eol);
  return BLOCK.test(text) ? text.replace(BLOCK, () => block) : `${text && text + eol}${block}${eol}`;
}

export function withoutOurLines(text: string): string {
  const [before = "", after] = text.split(new RegExp(`${BLOCK.source}(?:\r?\n)?`));
  return after === undefined ? text : (after ? before : before.replace(/\r?\n$/, "")) + after;
}
