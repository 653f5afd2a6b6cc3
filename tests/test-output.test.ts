import assert from "node:assert/strict";
import { test } from "node:test";
import { readTestOutput } from "../runtime/gates/test-output";

// Per runner: the lines that matter of a run with one failure, its name, and a run in which all was skipped.
const RUNS = {
  "node:test": [
    "✔ handles errors (1ms)\n✖ adds (0.4ms)\nℹ pass 1\n✖ failing tests:\n✖ adds (0.4ms)",
    ["adds"],
    "ℹ pass 0\nℹ skipped 2",
  ],
  jest: [
    "FAIL ./a.test.js (5.1 s)\n  ● sum › adds\nTests:       1 failed, 1 passed, 2 total",
    ["./a.test.js", "sum › adds"],
    "Tests:       2 skipped, 2 total",
  ],
  vitest: [
    " FAIL  a.test.js > sum > adds\nError: no\n      Tests  1 failed | 1 passed (2)",
    ["a.test.js > sum > adds"],
    " Test Files  1 skipped (1)\n      Tests  2 skipped (2)",
  ],
  mocha: [
    "    ✔ handles errors\n    1) adds\n  1 passing (4ms)\n  1 failing",
    ["adds"],
    "  0 passing (1ms)\n  2 pending",
  ],
  ava: ["  ✔ handles errors\n  ✖ adds\n  1 test failed", ["adds"], "  0 tests passed\n  2 tests skipped"],
  pytest: [
    "FAILED test_a.py::test_adds - assert 1 == 2\n1 failed, 1 passed in 0.02s",
    ["test_a.py::test_adds"],
    "===== 2 skipped in 0.01s =====",
  ],
  unittest: [
    "FAIL: test_adds (a.T.test_adds)\nRan 2 tests in 0.001s",
    ["test_adds (a.T.test_adds)"],
    "Ran 2 tests in 0.000s\n\nOK (skipped=2)",
  ],
  go: [
    "--- FAIL: TestAdds (0.00s)\nFAIL\nFAIL\tm/a\t0.002s",
    ["TestAdds"],
    "--- SKIP: TestAdds (0.00s)\nPASS\nok  \tm/a\t0.002s",
  ],
  cargo: [
    "test adds ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 0 ignored",
    ["adds"],
    "test result: ok. 0 passed; 0 failed; 2 ignored",
  ],
};
for (const [runner, [red, names, skipped]] of Object.entries(RUNS)) {
  test(`failures and a wholly skipped run are recognised for ${runner}`, () => {
    assert.deepEqual([readTestOutput(red).failures, readTestOutput(red).allSkipped], [names, false]);
    assert.ok(readTestOutput(skipped).allSkipped);
  });
}

test("a second failure of the same name, or a crash, never hides behind the first", () => {
  assert.deepEqual(readTestOutput("not ok 1 - adds\nnot ok 7 - adds\nNode.js v20.20.2").failures, [
    "adds",
    "adds (2)",
    "Node.js v20",
  ]);
});

test("a compiler's error keeps its name when its line moves", () => {
  const at = (line) => readTestOutput(`src/a.ts(${line},3): error TS2304: Cannot find name 'x'.`).failures;
  assert.deepEqual(at(1), at(90));
});

test("for an unknown runner, the alarming lines are the names, without times or passwords", () => {
  const output = "✔ handles errors\nlogin FAILED in 12ms: postgres://me:hunter2@db\n1 failed, 3 passed";
  assert.deepEqual(readTestOutput(output).failures, ["login FAILED in : postgres://…@db"]);
});
