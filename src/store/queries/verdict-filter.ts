import { and, desc, eq, inArray, type SQL } from 'drizzle-orm';
import type { Verdict } from '../../model/judgement.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { failures, runs, tests } from '../schema/runs.js';
import { isAmong } from './filters.js';

const MANY_FLAKES = 500;

const COLUMNS = { runs: [runs.id, failures.runId], tests: [tests.id, failures.testId] } as const;

/**
 * Selects the runs or tests that have a failure of a flake with one of these verdicts. Few flakes are quicker to
 * follow to their failures. With many, a walk down the list soon fills a page.
 */
export async function showsVerdict(
  db: Db,
  table: keyof typeof COLUMNS,
  verdicts: Verdict[],
  flakeScope: SQL | undefined,
): Promise<SQL> {
  const [id, reference] = COLUMNS[table];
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
