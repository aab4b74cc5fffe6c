/** A flake's claim to go on as one of the new groups. With no weight, it only takes a group that no other wants. */
export type Claim = { group: number; flakeId: string; weight: number };

/** Which flake each merged flake was merged into. That one may be merged in its turn. */
export type Merges = ReadonlyMap<string, string>;

export type Succession = {
  /** By group. A group that no flake goes on as is missing. */
  heirs: Map<number, string>;
  /** Flakes that go on as no group, each with the group that took most of it. */
  absorbed: Map<string, number>;
};

/** The flake, then each that it was merged into, ending with the survivor. */
export function lineageOf(flakeId: string, merges: Merges): string[] {
  const lineage = [flakeId];
  for (let next = merges.get(flakeId); next && !lineage.includes(next); next = merges.get(next)) lineage.push(next);
  return lineage;
}

export function survivorIn(flakeId: string, merges: Merges): string {
  return lineageOf(flakeId, merges).at(-1) ?? flakeId;
}

/** Gives each group the flake with the strongest claim, and each flake at most one group. */
export function settleClaims(claims: readonly Claim[], merges: Merges): Succession {
  const heirs = new Map<number, string>();
  const absorbed = new Map<string, number>();
  const placed = new Set<string>();
  const claimed = new Set(claims.filter(({ weight }) => weight > 0).map(({ group, flakeId }) => `${group} ${flakeId}`));
  // A duplicate yields to its original, or the two would end up merged into each other.
  const rank = ({ group, flakeId, weight }: Claim): number => {
    if (weight === 0) return 2;
    const [, ...originals] = lineageOf(flakeId, merges);
    return Number(originals.some((id) => claimed.has(`${group} ${id}`)));
  };
  const ranked = claims.toSorted(
    (a, b) => rank(a) - rank(b) || b.weight - a.weight || a.flakeId.localeCompare(b.flakeId) || a.group - b.group,
  );
  for (const { group, flakeId } of ranked) {
    if (heirs.has(group) || placed.has(flakeId)) continue;
    heirs.set(group, flakeId);
    placed.add(flakeId);
  }
  for (const { group, flakeId, weight } of ranked) {
    if (weight > 0 && !placed.has(flakeId) && !absorbed.has(flakeId)) absorbed.set(flakeId, group);
  }
  return { heirs, absorbed };
}
