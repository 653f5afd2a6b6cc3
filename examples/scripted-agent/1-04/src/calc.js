import { format } from "./format.js";
import { OPERATORS } from "./operators.js";
import { parse } from "./parse.js";
import { tokenize } from "./tokenize.js";

const evaluate = (tree) =>
  typeof tree === "number" ? tree : OPERATORS[tree.op].apply(evaluate(tree.left), evaluate(tree.right));

console.log(format(evaluate(parse(tokenize(process.argv[2] ?? "")))));
