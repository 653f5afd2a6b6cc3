import { readSync } from "node:fs";
import type { HookInput } from "./host/input";

// This file runs before every shell command of a session, so it loads nothing until a call concerns MindForge.

/** Reads stdin without the cost of a stream. It may be non-blocking, and the host may be late. */
function readInput(): string {
  const chunks: Buffer[] = [];
  for (let length = -1; length !== 0; ) {
    const chunk = Buffer.allocUnsafe(65_536);
    try {
      length = readSync(0, chunk);
      chunks.push(chunk.subarray(0, length));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
  return Buffer.concat(chunks).toString();
}

const input: HookInput = JSON.parse(readInput() || "{}");
const subject = input.tool_input?.subagent_type ?? input.tool_input?.command ?? "";
// A path through .mindforge/worktrees/ is no call of ours, and workers write many.
const mentionsUs = /mindforge(?!\/)/.test(subject.replace(/["'\\]/g, ""));
const plainCall = /^mindforge (\w+)[\w .,-]*$/.exec(subject)?.[1] ?? "";

if (
  input.hook_event_name === "PreToolUse" ? mentionsUs && !NEEDS_NO_PERSON.includes(plainCall) : input.hook_event_name
) {
  const { loadRuntime }: typeof import("./bundles") = require("./bundles");
  loadRuntime("hook")
    .onHostEvent(input)
    .then((output) => process.stdout.write(output));
}
