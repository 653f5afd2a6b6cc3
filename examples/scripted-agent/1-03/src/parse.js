import { OPERATORS } from "./operators.js";

export function parse(tokens) {
  const rest = [...tokens];
  function expression(above) {
    let left = rest.shift();
    if (typeof left !== "number") throw new SyntaxError("expected a number");
    while (OPERATORS[rest[0]]?.precedence > above) {
      const op = rest.shift();
      left = { op, left, right: expression(OPERATORS[op].precedence) };
    }
    return left;
  }
  const tree = expression(0);
  if (rest.length) throw new SyntaxError("expected an operator");
  return tree;
}
