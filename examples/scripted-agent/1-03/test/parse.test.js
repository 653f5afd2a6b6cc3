import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "../src/parse.js";
import { tokenize } from "../src/tokenize.js";

test("groups from the left", () => {
  assert.equal(parse(tokenize("5 - 2 - 1")).right, 1);
});

test("binds * tighter than +", () => {
  assert.equal(parse(tokenize("1 + 2 * 3")).op, "+");
});
