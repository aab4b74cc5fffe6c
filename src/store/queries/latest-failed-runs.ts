import { and, desc, eq, gte, isNull } from 'drizzle-orm';
import type { Counts } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { failures, runs } from '../schema/runs.js';

type FailedRun = { job: string; counts: Counts | null; warnings: string[]; jobError: string | null };

/** The latest failed run of each job. */
export function latestFailedRuns(db: Db, since: Instant): Promise<FailedRun[]> {
  const { job, counts, warnings } = runs;
  return db
    .selectDistinctOn([job], { job, counts, warnings, jobError: failures.message })
    .from(runs)
    .leftJoin(failures, and(eq(failures.runId, runs.id), isNull(failures.testId)))
    .where(and(eq(runs.result, 'failure'), gte(runs.startedAt, since)))
    .orderBy(job, desc(runs.startedAt));
}
