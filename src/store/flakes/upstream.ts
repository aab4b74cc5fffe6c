import { and, desc, eq, inArray, isNotNull, isNull, sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import type { UpstreamSearch } from '../../model/upstream.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';

/** The test flakes that have not been searched for under these `inputs`, with the `inputs` that each then gets. */
export function listUnsearched(
  db: Db,
  repoId: number,
  inputs: string,
  limit: number,
): Promise<{ id: string; inputs: string }[]> {
  const current = sql<string>`concat(${inputs}::text, ' ', extract(epoch from ${flakes.lastSeen}))`;
  return db
    .select({ id: flakes.id, inputs: current })
    .from(flakes)
    .where(
      and(
        eq(flakes.repoId, repoId),
        eq(flakes.kind, 'test'),
        isNull(flakes.mergedInto),
        inArray(flakes.verdict, ['flaky', 'broken', 'suspect']),
        sql`${flakes.upstream}->>'inputs' is distinct from ${current}`,
      ),
    )
    .orderBy(isNotNull(flakes.upstream), eq(flakes.verdict, 'suspect'), desc(flakes.rank), flakes.id)
    .limit(limit);
}

export async function saveSearch(db: Db, flakeId: string, upstream: UpstreamSearch): Promise<void> {
  await db.update(flakes).set({ upstream }).where(eq(flakes.id, flakeId));
}

/** The searches that found something, for these flakes or for all of a repo's. `repo` is the flake's own. */
export function loadFinds(
  db: Db,
  of: string[] | number,
): Promise<{ id: string; repo: string; search: UpstreamSearch }[]> {
  return db
    .select({ id: flakes.id, repo: repos.name, search: sql<UpstreamSearch>`${flakes.upstream}` })
    .from(flakes)
    .innerJoin(repos, eq(repos.id, flakes.repoId))
    .where(
      and(
        typeof of === 'number' ? eq(flakes.repoId, of) : inArray(flakes.id, of),
        sql`coalesce(${flakes.upstream}->>'issue', ${flakes.upstream}->>'flakeId') is not null`,
      ),
    );
}

/** Changes when a repo gains a flake that is more than a suspect, or one of those fails again. */
export async function stateOfFlakes(db: Db, repoId: number): Promise<[count: number, lastSeen: Instant | null]> {
  const [row] = await db
    .select({ count: sql<number>`count(*)::int`, lastSeen: sql`max(${flakes.lastSeen})`.mapWith(flakes.lastSeen) })
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), inArray(flakes.verdict, ['flaky', 'broken', 'resolved'])));
  return [row?.count ?? 0, row?.lastSeen ?? null];
}
