import { and, eq, isNotNull, isNull, sql } from 'drizzle-orm';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues } from '../schema/issues.js';

const STATES = {
  recurred: isNotNull(flakeIssues.recurredAt),
  needsBackport: sql`cardinality(${flakeIssues.needsBackport}) > 0`,
};

/** An issue stays tied to the flake that it was found for, which may have been merged since. */
export async function flakeIdsWhoseIssue(db: Db, state: keyof typeof STATES): Promise<string[]> {
  const rows = await db
    .select({ id: sql<string>`coalesce(${flakes.mergedInto}, ${flakes.id})` })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(and(isNull(flakeIssues.retired), STATES[state]));
  return rows.map(({ id }) => id);
}
