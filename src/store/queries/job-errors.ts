import { and, desc, eq, gte, isNull } from 'drizzle-orm';
import type { Counts } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { failures, runs } from '../schema/runs.js';

/** The latest error of each job that has had one, with its run's counts. */
export function latestJobErrors(
  db: Db,
  since: Instant,
): Promise<{ job: string; counts: Counts | null; message: string }[]> {
  return db
    .selectDistinctOn([runs.job], { job: runs.job, counts: runs.counts, message: failures.message })
    .from(failures)
    .innerJoin(runs, eq(runs.id, failures.runId))
    .where(and(isNull(failures.testId), gte(failures.startedAt, since)))
    .orderBy(runs.job, desc(failures.startedAt));
}
