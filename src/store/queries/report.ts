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

/** The flakes with a merged fix that runs have proven since then. With a `branch`, those that have failed on it. */
export async function flakeIdsProvenSince(
  db: Db,
  { repoId, branch, since }: { repoId: number; branch: string | undefined; since: Instant },
): Promise<string[]> {
  const onBranch = sql`and exists (
    select from failures f join runs r on r.id = f.run_id where f.flake_id = k.id and r.branch = ${branch})`;
  const rows = await queryRows<{ id: string }>(
    db,
    sql`select id from flakes k where repo_id = ${repoId} and id = any(array(
            select coalesce(linked.merged_into, linked.id)
            from tracker_issues i join flake_issues l using (tracker, number) join flakes linked on linked.id = l.flake_id
            where i.fix is not null))
          and (judgement #>> '{progress,withFix,provenAt}')::float8 >= ${since} ${branch === undefined ? sql`` : onBranch}`,
  );
  return rows.map(({ id }) => id);
}
