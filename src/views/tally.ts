export type Tally = { failures: number; executions: number };

/** Counts by key, in the order in which the keys first appear. */
export function tallyBy<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  failed: (item: Item) => boolean,
): [key: string, tally: Tally][] {
  const tallies = new Map<string, Tally>();
  for (const item of items) {
    const { failures, executions } = tallies.get(keyOf(item)) ?? { failures: 0, executions: 0 };
    tallies.set(keyOf(item), { failures: failures + Number(failed(item)), executions: executions + 1 });
  }
  return [...tallies];
}
