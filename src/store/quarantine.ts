import { eq, inArray, sql } from 'drizzle-orm';
import { MAX_SPECS_AT_ONCE, type SpecRecord } from '../issues/quarantine.js';
import type { Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { runRefColumns } from './run-refs.js';
import { runs } from './schema/runs.js';

type Row = Omit<SpecRecord, 'lastFailure'> & { lastRunId: number };

/** How the repo's broken and flaky flakes have failed each test on each job since then. */
export async function specRecords(db: Db, repoId: number, since: Instant): Promise<SpecRecord[]> {
  const start = sql`${new Date(since).toISOString()}::timestamptz`;
  const rows = await queryRows<Row>(
    db,
    sql`
      with hit as (
        select f.flake_id, f.test_id, f.run_id, f.started_at, f.suite, r.job,
          f.details ->> 'framework' as framework, f.details ->> 'declaredAt' as declared_at,
          count(*) over (partition by f.flake_id, f.run_id) as at_once
        from flakes k
        join failures f on f.flake_id = k.id and f.started_at >= ${start} and f.test_id is not null
        join runs r on r.id = f.run_id
        where k.repo_id = ${repoId} and k.verdict in ('broken', 'flaky')
      ), record as (
        select flake_id, test_id, job, count(*)::int as failures, max(framework) as framework,
          (array_agg(run_id order by started_at desc, run_id desc))[1] as last_run_id, max(started_at) as last_failed_at,
          (array_agg(suite order by started_at desc) filter (where suite is not null))[1] as suite,
          (array_agg(declared_at order by started_at desc) filter (where declared_at is not null))[1] as declared_at,
          coalesce(jsonb_agg(run_id) filter (where at_once <= ${MAX_SPECS_AT_ONCE}), '[]') as lone_runs
        from hit group by flake_id, test_id, job
      ), job_sets as materialized (
        select job, set_id, count(*) as runs, max(started_at) as last_started_at
        from runs
        where job in (select job from record) and started_at >= ${start} and result in ('success', 'failure', 'error')
        group by job, set_id
      ), executed as (
        select job_sets.job, member.test_id, sum(job_sets.runs)::int as runs, max(last_started_at) as last_started_at
        from job_sets
        join test_sets on test_sets.id = job_sets.set_id
        cross join unnest(test_sets.test_ids) as member (test_id)
        where member.test_id in (select test_id from record)
        group by job_sets.job, member.test_id
      )
      select flake_id as "flakeId", test_id as "testId", job, tests.name, coalesce(record.suite, tests.suite) as suite,
        framework, declared_at as "declaredAt", failures, lone_runs as "loneRuns", to_jsonb(last_run_id) as "lastRunId",
        greatest(executed.runs, failures) as executions,
        coalesce(executed.last_started_at <= last_failed_at, true) as "stillFailing"
      from record
      join tests on tests.id = record.test_id
      left join executed using (job, test_id)`,
  );
  const runIds = [...new Set(rows.map(({ lastRunId }) => lastRunId))];
  const lastRuns = await db.select(runRefColumns).from(runs).where(inArray(runs.id, runIds));
  const byId = new Map(lastRuns.map((run) => [run.id, run]));
  return rows.flatMap(({ lastRunId, ...record }) => {
    const lastFailure = byId.get(lastRunId);
    return lastFailure ? { ...record, lastFailure } : [];
  });
}

export async function hasRuns(db: Db, job: string): Promise<boolean> {
  return (await db.select({ id: runs.id }).from(runs).where(eq(runs.job, job)).limit(1)).length > 0;
}
