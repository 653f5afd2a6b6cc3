import { packFile } from "../briefs/protocol";

export const GUIDE = "CLAUDE.md";

const BLOCK = /<!-- mindforge:start -->(?:(?!<!-- mindforge:start -->)[\s\S])*?<!-- mindforge:end -->/;

/** CLAUDE.md with our marked lines in it, current. */
export function withGuideLines(text = ""): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const block = packFile("engine/templates/guide.md").trim().replaceAll("\n", eol);
  return BLOCK.test(text) ? text.replace(BLOCK, () => block) : `${text && text + eol}${block}${eol}`;
}

export const withoutGuideLines = (text: string) => text.replace(new RegExp(`(\r?\n)?${BLOCK.source}(\r?\n)?`), "");
