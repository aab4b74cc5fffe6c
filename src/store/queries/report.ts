import { and, eq, gte, sql } from 'drizzle-orm';
import type { ReportEvidence, RunTotals } from '../../advice/report.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runs } from '../schema/runs.js';
import { timestamp } from '../sql.js';
import { equals } from './filters.js';
import { isEvidence } from './jobs.js';

/** The runs that passed or failed in a period, and in the one from `from` to its start. */
export async function runTotals(
  db: Db,
  { repoId, branch, from, since }: { repoId: number; branch: string | undefined; from: Instant; since: Instant },
): Promise<ReportEvidence['totals']> {
  const rows = await queryRows<RunTotals & { isNow: boolean }>(
    db,
    sql`select started_at >= ${timestamp(since)} as "isNow", count(*)::int as runs,
          count(*) filter (where result <> 'success')::int as "failedRuns",
          count(*) filter (where heads is null)::int as "mergedRuns",
          count(*) filter (where heads is null and result <> 'success')::int as "failedMergedRuns"
        from runs where ${and(eq(runs.repoId, repoId), gte(runs.startedAt, from), isEvidence, equals(runs.branch, branch))}
        group by 1`,
  );
  const of = (isNow: boolean): RunTotals =>
    rows.find((row) => row.isNow === isNow) ?? { runs: 0, failedRuns: 0, mergedRuns: 0, failedMergedRuns: 0 };
  return { now: of(true), before: of(false) };
}
