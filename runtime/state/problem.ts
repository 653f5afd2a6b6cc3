export interface Place {
  file?: string;
  line?: number;
}

/** Something that the user can mend. Any other exception is our bug. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly fix: string,
    readonly place: Place = {},
    readonly exit: 1 | 2 = 1,
  ) {
    super(message);
  }
}

export const misuse = (message: string, fix: string) => new Problem(message, fix, {}, 2);

export function describe(message: string, fix: string, { file, line }: Place): string {
  const where = file ? `${file}${line ? `:${line}` : ""}: ` : "";
  return `${where}${message}${fix ? `\n  ${fix}` : ""}`;
}

export function explain(error: unknown): string {
  if (error instanceof Problem) return describe(error.message, error.fix, error.place);
  if (!(error instanceof Error)) return String(error);
  // A refusal by the system (full disk, read-only folder) names its own cause and path.
  return "syscall" in error ? error.message : (error.stack ?? error.message);
}
