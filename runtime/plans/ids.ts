const NUMBER = String.raw`\d+(?:\.\d+)*[a-z]?`;
const SERIAL = String.raw`\d+[a-z]?`;

const FOLDER = new RegExp(`^(?:phase[-_ ]?)?(${NUMBER})(?:[-_ ].*)?$`, "i");
const FULL_NAMES = [
  new RegExp(`^PLAN-(${NUMBER})-(${SERIAL})(?:-.+)?\\.md$`, "i"),
  new RegExp(`^(${NUMBER})-(${SERIAL})(?:-.+)?-PLAN\\.md$`, "i"),
];
const SHORT_NAME = new RegExp(`^(?:PLAN-(${SERIAL})|(${SERIAL})-PLAN|PLAN)\\.md$`, "i");
const FULL_ID = new RegExp(`^(${NUMBER})[-/](${SERIAL})(?:[-_ :].*)?$`, "i");
const SHORT_ID = new RegExp(`^(${SERIAL})(?:[ :].*)?$`, "i");

/** `07.2` is `7.2`. */
const phaseId = (text: string) => text.toLowerCase().replace(/(^|\.)0+(?=\d)/g, "$1");

/** `3b` is `03b`. */
const serialId = (text: string) =>
  text.toLowerCase().replace(/^\d+/, (digits) => String(Number(digits)).padStart(2, "0"));

export const planId = (phase: string, serial: string) => `${phase}-${serialId(serial)}`;
export const phaseOf = (plan: string) => plan.slice(0, plan.indexOf("-"));
export const serialOf = (plan: string) => plan.slice(plan.indexOf("-") + 1);

/** The phase that a folder name or an argument stands for: `1`, `phase-1`, `01-foundation`. */
export function phaseNamed(name: string): string | undefined {
  const number = FOLDER.exec(name)?.[1];
  return number && phaseId(number);
}

export function planNamed(name: string): string | undefined {
  const [, phase, serial] = FULL_ID.exec(name) ?? [];
  return phase && serial && planId(phaseId(phase), serial);
}

export interface PlanName {
  file: string;
  /** The phase that the file name claims, if it has one. */
  phase?: string;
  serial: string;
}

/** The plans among a folder's files. `05-PLAN.md` is a plan on its own, but an overview beside `05-01-PLAN.md`. */
export function planNames(files: string[]): PlanName[] {
  const full = files.flatMap((file) => {
    const [, phase, serial] = FULL_NAMES[0]?.exec(file) ?? FULL_NAMES[1]?.exec(file) ?? [];
    return phase && serial ? [{ file, phase: phaseId(phase), serial: serialId(serial) }] : [];
  });
  const short = files.flatMap((file) => {
    const match = SHORT_NAME.exec(file);
    return match ? [{ file, serial: serialId(match[1] ?? match[2] ?? "1") }] : [];
  });
  const names: PlanName[] = full.length ? full : short;
  return names.sort((a, b) => byNumber(a.serial, b.serial) || (a.file < b.file ? -1 : 1));
}

export type Reference = { plan: string } | { phase: string };

/** What a `depends_on` entry points at, in any of the spellings that people and other tools use. */
export function reference(text: string, phase: string): Reference | undefined {
  const spelled = /^phase[-_ ]*(\S+?),?\s+plan[-_ ]*(\S+)/i.exec(text);
  const path = spelled ? `${spelled[1]}-${spelled[2]}` : text.replace(/\/$/, "");
  const name = (FULL_ID.test(path) && !path.endsWith(".md") ? path : path.slice(path.lastIndexOf("/") + 1))
    .replace(/\.md$/i, "")
    .replace(/^plan[-_ ]*|-(plan|summary)$/gi, "");
  const serial = SHORT_ID.exec(name)?.[1];
  const plan = planNamed(name.replace(/^phase[-_ ]*/i, "")) ?? (serial && planId(phase, serial));
  if (plan) return { plan };
  const other = phaseNamed(name);
  return other ? { phase: other } : undefined;
}

/** Orders phases and plans as people count: 2 before 10, 2 before 2.1, 03 before 03b. */
export function byNumber(a: string, b: string): number {
  const key = (id: string) => id.replace(/\d+/g, (digits) => digits.padStart(9, "0"));
  return a === b ? 0 : key(a) < key(b) ? -1 : 1;
}
