import { OPERATORS } from "./operators.js";

export function tokenize(text) {
  return (text.match(/\d+(\.\d+)?|\S/g) ?? []).map((token) => {
    if (/^\d/.test(token)) return Number(token);
    if (token in OPERATORS) return token;
    throw new SyntaxError(`unexpected "${token}"`);
  });
}
