import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

test("prints the value of an expression", () => {
  assert.equal(execFileSync(process.execPath, ["src/calc.js", "1 + 2 * 3"], { encoding: "utf8" }), "7\n");
});
