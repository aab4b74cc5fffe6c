import { and, type Column, desc, eq, inArray, type SQL } from 'drizzle-orm';
import type { Verdict } from '../../model/judgement.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { failures } from '../schema/runs.js';
import { isAmong } from './filters.js';

const MANY_FLAKES = 500;

/**
 * Selects the runs or tests that have a failure of a flake with one of these verdicts: `id` is their id, and `reference`
 * the failure's column for it. Few flakes are quicker to follow. With many, a walk down the list soon fills a page.
 */
export async function showsVerdict(
  db: Db,
  { id, reference }: { id: Column; reference: typeof failures.runId | typeof failures.testId },
  verdicts: Verdict[],
  flakeScope: SQL | undefined,
): Promise<SQL> {
  const wanted = and(flakeScope, inArray(flakes.verdict, verdicts));
  const some = await db
    .select({ id: flakes.id })
    .from(flakes)
    .where(wanted)
    .orderBy(desc(flakes.rank))
    .limit(MANY_FLAKES);
  const flakeIds = some.map((flake) => flake.id);
  const failed = db.select({ reference }).from(failures);
  return flakeIds.length < MANY_FLAKES
    ? isAmong(id, failed.where(inArray(failures.flakeId, flakeIds)))
    : inArray(id, failed.innerJoin(flakes, eq(flakes.id, failures.flakeId)).where(wanted));
}
