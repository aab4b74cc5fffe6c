import { eq, inArray, sql } from 'drizzle-orm';
import type { Db } from '../db.js';
import { leads } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';

export async function storeLeads(db: Db, repoId: number, found: ReadonlyMap<string, string>): Promise<void> {
  const byFollower = Object.fromEntries(found);
  await db
    .insert(leads)
    .values({ repoId, byFollower })
    .onConflictDoUpdate({
      target: leads.repoId,
      set: { byFollower },
      setWhere: sql`${leads.byFollower} <> excluded.by_follower`,
    });
}

/** Each follower's lead in these repos, as of their last judging or sync. */
export async function loadLeads(db: Db, repoNames: string[]): Promise<Map<string, string>> {
  const names = [...new Set(repoNames.map((name) => name.toLowerCase()))];
  const rows = await db
    .select({ byFollower: leads.byFollower })
    .from(leads)
    .innerJoin(repos, eq(repos.id, leads.repoId))
    .where(inArray(repos.name, names));
  return new Map(rows.flatMap(({ byFollower }) => Object.entries(byFollower)));
}
