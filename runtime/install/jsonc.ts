import type { Node, ParseError } from "jsonc-parser";
import { Problem } from "../state/problem";

const library = (): typeof import("jsonc-parser") => require("jsonc-parser");

const withoutBom = (text: string) => text.replace(/^\uFEFF/, " ");

export function parseTree(text: string, file: string): Node {
  const errors: ParseError[] = [];
  const root = library().parseTree(withoutBom(text), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (root?.type === "object" && !error) return root;
  const cause = error ? library().printParseErrorCode(error.error) : "it is not an object";
  const line = text.slice(0, error?.offset ?? 0).split("\n").length;
  throw new Problem(`This is not valid JSON (${cause}), so nothing was changed.`, "Mend it, then try again.", {
    file,
    line,
  });
}

export const nodeAt = (root: Node, path: string[]) => library().findNodeAtLocation(root, path);
export const jsonOf = (node: Node): unknown => library().getNodeValue(node);

const end = (node: Node) => node.offset + node.length;

/** The text with comments blanked out, so that offsets still hold. */
const bare = (text: string) =>
  text.replace(/"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\//g, (token) =>
    token[0] === '"' ? token : token.replace(/[^\r\n]/g, " "),
  );

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

// The library's own `modify` reformats the lines around an edit, drops comments beside a removed item and corrupts
// one-line arrays. Here removing undoes adding, and both leave every other byte as it is.

/** Adds an item, or with `key` a property, at the end of an array or object. */
export function appendTo(text: string, container: Node, value: unknown, key?: string): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const last = container.children?.at(-1);
  const outer = indentAt(text, container.offset);
  const close = end(container) - 1;
  const inside = text.slice(container.offset + 1, close);
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const inline = last && !inside.includes("\n");
  const item = inline
    ? ` ${label}${JSON.stringify(value)}`
    : `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", eol + outer + unit);
  const at = container.offset + 1 + inside.trimEnd().length;
  if (!last) return text.slice(0, at) + item + (inside.includes("\n") ? "" : eol + outer) + text.slice(at);
  const hasComma = bare(text).slice(end(last), close).includes(",");
  return `${text.slice(0, end(last))}${hasComma ? "" : ","}${text.slice(end(last), at)}${item}${hasComma ? "," : ""}${text.slice(at)}`;
}

/** Adds an item at the start of an array that has some. */
export function prependTo(text: string, array: Node, value: unknown): string {
  const at = array.offset + 1;
  const gap = /^\s*/.exec(text.slice(at))?.[0];
  return `${text.slice(0, at)}${gap}${JSON.stringify(value)},${text.slice(at)}`;
}

/** Removes an item, or the property whose value `node` is, with one comma. */
export function removeFrom(text: string, node: Node): string {
  const item = node.parent?.type === "property" ? node.parent : node;
  const container = item.parent as Node;
  const plain = bare(text);
  const before = text.slice(0, item.offset).trimEnd().length;
  const commaAfter = /^\s*,/.exec(plain.slice(end(item)))?.[0].length;
  const rest = commaAfter
    ? text.slice(end(item), end(item) + commaAfter - 1) + text.slice(end(item) + commaAfter)
    : text.slice(end(item));
  // A line comment before the item needs the line break that ends it.
  const afterComment = plain[before - 1] !== text[before - 1] && !/^[ \t]*\r?\n/.test(rest);
  const head = text.slice(0, afterComment ? item.offset : before);
  if (container.children?.length === 1) return head + (before === container.offset + 1 ? rest.trimStart() : rest);
  const comma = commaAfter ? -1 : plain.lastIndexOf(",", item.offset);
  return (comma < 0 ? head : head.slice(0, comma) + head.slice(comma + 1)) + rest;
}
