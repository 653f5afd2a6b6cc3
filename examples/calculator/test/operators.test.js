import assert from "node:assert/strict";
import { test } from "node:test";
import { OPERATORS } from "../src/operators.js";

test("subtracts the right from the left", () => {
  assert.equal(OPERATORS["-"].apply(5, 3), 2);
});
