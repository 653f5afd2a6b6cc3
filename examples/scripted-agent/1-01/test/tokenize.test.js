import assert from "node:assert/strict";
import { test } from "node:test";
import { tokenize } from "../src/tokenize.js";

test("reads numbers and operators", () => {
  assert.deepEqual(tokenize("1 + 2.5"), [1, "+", 2.5]);
});

test("refuses any other character", () => {
  assert.throws(() => tokenize("1 ? 2"), SyntaxError);
});
