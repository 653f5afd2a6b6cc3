import { join } from "node:path";
import type { Lease } from "../generated/lease";
import { validate } from "../generated/validate/lease";
import type { Project } from "../project/locate";
import type { PlanRecord } from "../state/fold";
import { listFolder, readJson, writeJson } from "../system/files";
import { isAlive } from "../system/processes";

/** The holder of a plan that was dispatched to a caller whose lifetime we cannot watch. */
export const UNKNOWN = "unknown";

/** The session that calls us. The session-start hook exports it. */
export const caller = () => process.env.MINDFORGE_HOST || UNKNOWN;

const pathOf = ({ local }: Project, slot: string) => join(local, "leases", `${slot}.json`);

export const readLease = (project: Project, slot: string) => readJson(pathOf(project, slot), validate);

export const allLeases = (project: Project): Lease[] =>
  listFolder(join(project.local, "leases")).flatMap(
    (file) => (file.endsWith(".json") && readLease(project, file.slice(0, -5))) || [],
  );

export const writeLease = (project: Project, lease: Lease) => writeJson(pathOf(project, lease.slot), lease);

export const leasePath = (project: Project, lease: Lease) => pathOf(project, lease.slot);

/** The lease of a plan's latest attempt, unless its slot has gone to another since. */
export function leaseOf(project: Project, plan: string, { attempt }: PlanRecord): Lease | undefined {
  const lease = attempt && readLease(project, attempt.slot);
  return lease?.plan === plan && lease.attempt === attempt?.number ? lease : undefined;
}

export const holderIsGone = ({ holder = UNKNOWN }: Lease) => holder !== UNKNOWN && !isAlive(holder);

/** A worker may still write in this slot, whatever has become of its plan. */
export const isInhabited = (lease?: Lease) => lease?.agent !== undefined && !holderIsGone(lease);

/** Changes a slot's lease, unless `change` declines. Call it under the lock. */
export function amendLease(project: Project, slot: string, change: (lease: Lease) => Partial<Lease> | false): void {
  const lease = readLease(project, slot);
  const fields = lease && change(lease);
  if (lease && fields) writeLease(project, { ...lease, ...fields });
}
