import type { Located } from "./plan";

/** A stretch of a plan's text and the line it starts on. */
export interface Span extends Located {
  attributes?: string;
}

const newlines = (text: string) => text.split("\n").length - 1;

export const linesOf = (span: Located): Located[] =>
  span.value
    .split("\n")
    .map((value, index) => ({ value: value.trim(), line: span.line + index }))
    .filter((line) => line.value);

/**
 * Each `<name>…</name>` in a span. Plans are not XML: they hold raw `&&`, `<<EOF` and `Promise<string>`, so only the
 * tag asked for means anything, and one that prose merely mentions is passed over.
 */
export function tagged(span: Located, name: string): Span[] {
  const found: Span[] = [];
  let open: { end: number; attributes?: string } | undefined;
  let { line } = span;
  let counted = 0;
  for (const match of span.value.matchAll(new RegExp(`(?<!\`)<${name}(\\s[^<>]*)?>|</${name}>`, "gi"))) {
    if (match[0][1] !== "/") open = { end: match.index + match[0].length, attributes: match[1] };
    else if (open) {
      line += newlines(span.value.slice(counted, open.end));
      counted = open.end;
      found.push({ value: span.value.slice(open.end, match.index), line, attributes: open.attributes });
      open = undefined;
    }
  }
  return found;
}

/** The text under each Markdown heading that matches, up to the next heading. */
export function sections(span: Located, heading: RegExp): (Located & { heading: string })[] {
  const found: (Located & { heading: string })[] = [];
  let current: (typeof found)[number] | undefined;
  let fenced = false;
  span.value.split("\n").forEach((text, index) => {
    if (/^\s*```/.test(text)) fenced = !fenced;
    const title = fenced ? undefined : /^#{1,6} +(.*)/.exec(text)?.[1]?.trim();
    if (title === undefined) {
      if (current) current.value += `${text}\n`;
      return;
    }
    current = heading.test(title) ? { heading: title, value: "", line: span.line + index + 1 } : undefined;
    if (current) found.push(current);
  });
  return found;
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Some plans escape their commands as XML. One that holds a raw `&&` or `<` evidently does not. */
export function unescaped(text: string): string {
  const inner = /^\s*<!\[CDATA\[([\s\S]*)\]\]>\s*$/.exec(text)?.[1];
  if (inner !== undefined) return inner;
  return /&&|</.test(text) ? text : text.replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => ENTITIES[name] ?? "");
}

export const withoutBullet = (text: string) => text.replace(/^(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s+)?/i, "");

/** `a, b` is two entries, `{a,b}` is one, and `none` is no entry. */
export function entries({ value, line }: Located): Located[] {
  return value
    .split(/,(?![^{(]{0,200}[})])/)
    .map((part) => ({ value: withoutBullet(part.trim()).replace(/^`(.*)`$/, "$1"), line }))
    .filter((entry) => !/^(|none|n\/a|-|\[\])$/i.test(entry.value));
}
