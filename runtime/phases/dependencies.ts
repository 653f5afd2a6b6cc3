import { basename, join } from "node:path";
import type { Bench } from "../gates/bench";
import { failureOf, runCheck } from "../gates/evidence";
import type { Failure } from "../generated/event";
import { listed } from "../state/words";
import { readRaw, writeWhole } from "../system/files";
import { git, literal, tryGit } from "../system/git";
import { joinEntries, joinPackageJson } from "../waves/manifests";
import type { Scene } from "./situation";
import { slotDir } from "./slots";

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|requirements[\w-]*\.txt)$/;
const LOCKFILE = /(\.lockb?|-lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum)$/;
const MIGRATION = /(^|\/)(migrations?|db\/migrate|alembic\/versions)\//;

const conflict = (reason: string): Failure => ({ gate: "merge", reason });

/**
 * Settles the conflicts of a merge in progress if they are only dependencies that both sides added: joins the
 * manifests' entries and has the lockfiles made again. Returns why not, otherwise.
 */
export async function joinDependencies(
  { project, slot, commands }: Bench,
  files: string[],
): Promise<Failure | undefined> {
  const dir = slotDir(project, slot);
  const unsettled = conflict(`It has a merge conflict in ${listed(files)}.`);
  const lockfiles = files.filter((file) => LOCKFILE.test(file));
  if (files.some((file) => !MANIFEST.test(file) && !LOCKFILE.test(file))) return unsettled;
  for (const file of files.filter((each) => MANIFEST.test(each))) {
    const [base = "", ours = "", theirs = ""] = [1, 2, 3].map(
      (stage) => tryGit(dir, ["show", `:${stage}:${file}`]).out,
    );
    const joined =
      basename(file) === "package.json"
        ? joinPackageJson(base, ours, theirs)
        : joinEntries(readRaw(join(dir, file)) ?? "");
    if (!("text" in joined))
      return joined.clash ? conflict(`It needs an incompatible version in ${file}: ${joined.clash}.`) : unsettled;
    writeWhole(join(dir, file), joined.text);
  }
  if (lockfiles.length && !commands.lock)
    return conflict(`${unsettled.reason} With commands.lock in config.yml, the lockfile would be made again.`);
  if (lockfiles.length && !tryGit(dir, ["checkout", "--ours", "--", ...lockfiles.map(literal)]).ok) return unsettled;
  const result = commands.lock ? await runCheck(project, slot, commands.lock, `lock-${slot}`) : undefined;
  if (result?.exit) return failureOf("merge", result, result.failures);
  const stale = lockfiles.filter((file) => tryGit(dir, ["diff", "--quiet", "HEAD", "--", literal(file)]).ok);
  if (stale.length) return conflict(`${unsettled.reason} commands.lock did not make ${listed(stale)} again.`);
  git(dir, ["add", "--update"]);
  return undefined;
}

/** What the user's own checkout needs, now that these plans have landed in it. */
export function checkoutNeeds({ plans, approval, inPlace }: Scene): string[] {
  const landed = inPlace ? [] : plans.filter((plan) => plan.status === "completed");
  const changed = [...new Set(landed.flatMap((plan) => plan.record.work?.changed ?? []))];
  const { setup } = Object.assign({}, approval?.scaffolded, ...landed.map((plan) => plan.commands), approval?.commands);
  const lockfiles = changed.filter((file) => LOCKFILE.test(file));
  const dependencies = lockfiles.length ? lockfiles : changed.filter((file) => MANIFEST.test(file));
  const migrations = changed.filter((file) => MIGRATION.test(file));
  return [
    ...(dependencies.length
      ? [`${listed(dependencies)} changed: ${setup ? `run \`${setup}\`` : "install the dependencies"}.`]
      : []),
    ...(migrations.length ? [`Apply the migrations in ${listed(migrations)} to your own database.`] : []),
  ];
}
