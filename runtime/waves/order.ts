import { fixedPart, mayOverlap, parents, tidy } from "./paths";

export interface Node {
  id: string;
  dependsOn: string[];
  files: string[];
}

export interface Order {
  waves: string[][];
  /** Plans that wait for another only because both touch `path`. */
  overlaps: { plan: string; after: string; path: string }[];
  /** Each plan here depends on the next, and the last is the first again. */
  cycle?: string[];
}

interface Claim {
  plan: string;
  path: string;
  wave: number;
}

/** Dependencies first, otherwise in the given order. Iterative, since a chain may be thousands of plans long. */
function sorted(plans: Node[]): { order: Node[]; cycle?: string[] } {
  const byId = new Map(plans.map((plan) => [plan.id, plan]));
  const order = new Set<Node>();
  for (const start of byId.values()) {
    const trail = [start];
    const onTrail = new Set(trail);
    for (let plan = trail.at(-1); plan; plan = trail.at(-1)) {
      const next = plan.dependsOn
        .map((id) => byId.get(id))
        .find((other) => other && other !== plan && !order.has(other));
      if (next && onTrail.has(next))
        return { order: [], cycle: [...trail.slice(trail.indexOf(next)), next].map(({ id }) => id) };
      if (next) onTrail.add(next) && trail.push(next);
      else order.add(plan) && trail.pop();
    }
  }
  return { order: [...order] };
}

/** Puts each plan in the first wave after all that it depends on and all earlier plans that touch its files. */
export function orderPlans(plans: Node[]): Order {
  const { order, cycle } = sorted(plans);
  const waveOf = new Map<string, number>();
  const overlaps: Order["overlaps"] = [];
  // Per fixed part, and per folder above it, the latest claim on each path. This keeps the work linear.
  const at = new Map<string, Map<string, Claim>>();
  const below = new Map<string, Map<string, Claim>>();
  const remember = (index: typeof at, key: string, claim: Claim) =>
    index.set(key, (index.get(key) ?? new Map()).set(claim.path, claim));

  for (const plan of order) {
    // Letter case is folded because macOS and Windows fold it.
    const paths = plan.files
      .map((file) => ({ file, path: tidy(file).toLowerCase() }))
      .map((entry) => {
        const fixed = fixedPart(entry.path);
        return { ...entry, fixed, above: parents(fixed) };
      });
    let wave = plan.dependsOn.reduce((latest, id) => Math.max(latest, (waveOf.get(id) ?? -1) + 1), 0);
    let overlap: Order["overlaps"][number] | undefined;
    for (const { file, path, fixed, above } of paths) {
      const wait = (claim: Claim, clash: () => boolean) => {
        if (claim.wave < wave || !clash()) return;
        wave = claim.wave + 1;
        overlap = { plan: plan.id, after: claim.plan, path: file };
      };
      for (const key of [fixed, ...above])
        at.get(key)?.forEach((claim) => void wait(claim, () => mayOverlap(claim.path, path)));
      below.get(fixed)?.forEach((claim) => void wait(claim, () => mayOverlap(path, claim.path)));
    }
    if (overlap) overlaps.push(overlap);
    waveOf.set(plan.id, wave);
    for (const { path, fixed, above } of paths) {
      const claim = { plan: plan.id, path, wave };
      remember(at, fixed, claim);
      for (const folder of above) remember(below, folder, claim);
    }
  }

  const waves: string[][] = [];
  for (const id of new Set(plans.map((plan) => plan.id))) {
    const wave = waveOf.get(id);
    if (wave === undefined) continue;
    waves[wave] ??= [];
    waves[wave].push(id);
  }
  return { waves, overlaps, cycle };
}
