/**
 * Why a list is empty. `without`: each filter whose removal alone brings rows back, and how many. If there is none,
 * `alone` has the filters that match nothing even by themselves. `isBare`: the list has no rows at all.
 */
export type EmptyCauses = { isBare: boolean; without: { filter: string; rows: number }[]; alone: string[] };

export async function explainEmptyList<Query extends object>(
  query: Query,
  filters: string[],
  total: (query: Query) => Promise<number>,
): Promise<EmptyCauses> {
  const totalWithout = (dropped: string[]): Promise<number> =>
    total({ ...query, ...Object.fromEntries(dropped.map((name) => [name, undefined])) });
  if (filters.length === 0 || (await totalWithout(filters)) === 0) return { isBare: true, without: [], alone: [] };
  const counted = await Promise.all(filters.map(async (filter) => ({ filter, rows: await totalWithout([filter]) })));
  const without = counted.filter(({ rows }) => rows > 0);
  const alone: string[] = [];
  for (const filter of without.length > 0 ? [] : filters) {
    if ((await totalWithout(filters.filter((other) => other !== filter))) === 0) alone.push(filter);
  }
  return { isBare: false, without, alone };
}
