import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { AuditEvent, Fact } from "../generated/event";
import { validate } from "../generated/validate/event";
import { parseJson, statOf } from "./files";

export type Entry = Fact & { agent?: string };

export function stamp(phase: string | undefined, { agent = "runtime", ...fact }: Entry): AuditEvent {
  const { event, ...fields } = fact;
  const stamped = {
    id: (require("node:crypto") as typeof import("node:crypto")).randomUUID(),
    timestamp: new Date().toISOString(),
    event,
    agent,
    session_id: process.env.MINDFORGE_SESSION || "cli",
    phase: phase && /^\d{1,9}$/.test(phase) ? Number(phase) : phase,
    ...fields,
  };
  if (!validate(stamped)) throw new Error(`Invalid ${event} event: ${JSON.stringify(validate.errors)}`);
  return stamped;
}

export const asLines = (events: AuditEvent[]) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/** Lines that are torn, or that another tool wrote, are passed over. */
export function parseEvents(text: string): AuditEvent[] {
  return text
    .split("\n")
    .map(parseJson)
    .filter((event) => validate(event));
}

/** Appends in one write, which the system keeps whole when several processes append at once. */
export function append(path: string, events: AuditEvent[]): void {
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, "a+");
  try {
    const { size } = fstatSync(fd);
    const last = Buffer.from("\n");
    if (size) readSync(fd, last, 0, 1, size - 1);
    writeFileSync(fd, (last[0] === 10 ? "" : "\n") + asLines(events));
  } finally {
    closeSync(fd);
  }
}

/** A file from byte `start` on; a negative start counts from its end. */
export function readFrom(path: string, start: number): Buffer {
  const size = statOf(path)?.size ?? 0;
  const from = start < 0 ? Math.max(size + start, 0) : start;
  if (size <= from) return Buffer.alloc(0);
  const bytes = Buffer.allocUnsafe(size - from);
  const fd = openSync(path, "r");
  try {
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from));
  } finally {
    closeSync(fd);
  }
}
