import { and, eq, type SQL, sql } from 'drizzle-orm';
import type { FlakeDigest, Hit, LatestRun, ReportEvidence, RunTotals } from '../../advice/report.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { runs } from '../schema/runs.js';
import { millis, texts, timestamp } from '../sql.js';

export type Span = { repoId: number; branch: string | null; from: Instant };

/** Picks the runs `r` that passed or failed. */
function within({ repoId, branch, from }: Span): SQL {
  return sql`r.repo_id = ${repoId} and r.started_at >= ${timestamp(from)}
    and r.result in ('success', 'failure', 'error') ${branch === null ? sql`` : sql`and r.branch = ${branch}`}`;
}

/** Of the span's runs, those from `since` on and those before. */
export async function runTotals(db: Db, span: Span, since: Instant): Promise<ReportEvidence['totals']> {
  const rows = await queryRows<RunTotals & { isNow: boolean }>(
    db,
    sql`select r.started_at >= ${timestamp(since)} as "isNow", count(*)::int as runs,
          count(*) filter (where result <> 'success')::int as "failedRuns",
          count(*) filter (where heads is null)::int as "mergedRuns",
          count(*) filter (where heads is null and result <> 'success')::int as "failedMergedRuns"
        from runs r where ${within(span)} group by 1`,
  );
  const of = (isNow: boolean): RunTotals =>
    rows.find((row) => row.isNow === isNow) ?? { runs: 0, failedRuns: 0, mergedRuns: 0, failedMergedRuns: 0 };
  return { now: of(true), before: of(false) };
}

export function hitsIn(db: Db, span: Span): Promise<Hit[]> {
  return queryRows<Hit>(
    db,
    sql`select flake_id as "flakeId", r.id::float8 as "runId", ${millis(sql`r.started_at`)} as at, failed,
          greatest(extract(epoch from r.finished_at - r.started_at) / 60, 0)::float8 as minutes,
          r.heads is not null as "ofPull"
        from (
          select flake_id, run_id, bool_or(status = 'failed') as failed from failures
          where repo_id = ${span.repoId} and started_at >= ${timestamp(span.from)} and flake_id is not null
          group by flake_id, run_id
        ) hit join runs r on r.id = run_id
        where ${within(span)}`,
  );
}

export function latestRuns(db: Db, span: Span): Promise<LatestRun[]> {
  const newest = sql`select (max(array[extract(epoch from r.started_at), r.id]))[2]::bigint from runs r
    where ${within(span)} group by r.job, r.branch, r.heads is null`;
  return db
    .select({ run: runRefColumns, isRed: sql<boolean>`${runs.result} <> 'success'` })
    .from(runs)
    .where(sql`${runs.id} = any(array(${newest}))`)
    .orderBy(runs.job, runs.branch);
}

/** A suspect costs nothing in a report, so its judgement is not unpacked. */
export function digestsOf(db: Db, flakeIds: string[]): Promise<FlakeDigest[]> {
  return queryRows<FlakeDigest>(
    db,
    sql`select id, title, verdict, ${millis(sql`first_seen`)} as "firstSeen", ${millis(sql`last_seen`)} as "lastSeen",
          case when verdict = 'resolved' then judgement #>> '{resolution,kind}' end as resolution,
          case when verdict = 'resolved' then judgement #> '{breakage,endedAt}' end as "breakageEndedAt",
          case when verdict = 'suspect' then '[]' else jsonb_path_query_array(judgement,
            '$.occurrences[*] ? (@.inBreakage == true || @.blamedOnPull == true).run.id') end as "otherRuns"
        from flakes where id = any(${texts(flakeIds)}) and verdict is not null order by id`,
  );
}

export async function brokenFlakes(db: Db, repoId: number): Promise<ReportEvidence['broken']> {
  const rows = await db
    .select({ id: flakes.id, title: flakes.title, judgement: flakes.judgement })
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), eq(flakes.verdict, 'broken'), sql`${flakes.mergedInto} is null`))
    .orderBy(sql`${flakes.rank} desc`, flakes.id);
  return new Map(rows.flatMap(({ id, title, judgement }) => (judgement ? [[id, { ...judgement, title }]] : [])));
}
