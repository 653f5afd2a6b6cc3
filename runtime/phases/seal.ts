import type { Fact } from "../generated/event";
import { logPath, SEALS } from "../project/history";
import { digest } from "../system/files";
import { isIgnored } from "../system/git";
import { asLines, parseEvents, readFrom, stamp } from "../system/log";
import type { Scene } from "./situation";

type Subject = Pick<Extract<Fact, { event: "events_sealed" }>, "completed" | "verification">;

export interface Seal {
  name: string;
  /** What to commit. */
  files: [path: string, text: string][];
  /** The last live event in it. */
  through?: string;
}

/**
 * The events since the last sealed file, closed by a line that says what the commit stands for and names the sealed
 * files before it. Its name holds the hash of its text. There is none where git ignores .planning/.
 */
export function sealOf({ project, phase, state, landed }: Scene, subject: Subject): Seal | undefined {
  if (isIgnored(project.root, `${SEALS}/0.jsonl`)) return undefined;
  const log = readFrom(logPath(project), 0);
  const sealed = state.sealedThrough ? log.indexOf(`{"id":"${state.sealedThrough}"`) : -1;
  const events = parseEvents(log.toString("utf8", sealed < 0 ? 0 : log.indexOf("\n", sealed)));
  const text = asLines([...events, stamp(phase.id, { event: "events_sealed", previous: landed.tips, ...subject })]);
  const name = `${String(landed.seals.length + 1).padStart(5, "0")}-${digest(text, 32)}.jsonl`;
  // Git LFS or line-end conversion would make the sealed files unreadable in git, or alter their hashes.
  const files: Seal["files"] = [
    [`${SEALS}/.gitattributes`, "*.jsonl -filter -text\n"],
    [`${SEALS}/${name}`, text],
  ];
  return { name, files, through: events.at(-1)?.id };
}
