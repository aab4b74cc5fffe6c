import { eq, sql } from 'drizzle-orm';
import { type Finding, MAX_SPECS_AT_ONCE, type SpecRecord } from '../../advice/quarantine.js';
import type { RunRef } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { runs } from '../schema/runs.js';
import { bigints, texts, timestamp } from '../sql.js';

export type RecordFilter = { repoId: number; job: string | null; since: Instant; minFailures: number };

/** How broken and flaky flakes have failed each test on each job, for tests that they failed `minFailures` times. */
export function specRecords(db: Db, { repoId, job, since, minFailures }: RecordFilter): Promise<SpecRecord[]> {
  const start = timestamp(since);
  // Given a join, the planner would read every repo's failures to find one job's.
  const ofJob = sql`select id from runs where job = ${job} and started_at >= ${start}`;
  const scope =
    job === null
      ? sql`f.repo_id = ${repoId} and f.started_at >= ${start}`
      : sql`k.repo_id = ${repoId} and f.run_id = any (array(${ofJob}))`;
  return queryRows<SpecRecord>(
    db,
    sql`
      with hit as (
        select f.id, f.flake_id, f.test_id, f.run_id, f.started_at, r.job, k.verdict, f.details is not null as detailed,
          count(*) over (partition by f.run_id, f.flake_id) <= ${MAX_SPECS_AT_ONCE} as lone
        from failures f
        join runs r on r.id = f.run_id
        join flakes k on k.id = f.flake_id and k.verdict in ('broken', 'flaky')
        where ${scope} and f.test_id is not null
      ), record as materialized (
        select flake_id, test_id, job, verdict, max(started_at) as last_failed_at,
          (array_agg(run_id order by started_at desc, id desc))[1] as last_run_id,
          (array_agg(id order by detailed desc, started_at desc, id desc))[1] as example_id,
          coalesce(jsonb_agg(run_id) filter (where lone), '[]') as lone_runs
        from hit
        where lone or verdict = 'broken'
        group by flake_id, test_id, job, verdict
      ), frequent as materialized (
        select flake_id, test_id from failures
        where test_id = any (array(select distinct test_id from record)) and started_at >= ${start}
        group by flake_id, test_id having count(*) >= ${minFailures}
      )
      select record.flake_id as "flakeId", record.test_id as "testId", job, tests.name,
        coalesce(example.suite, tests.suite) as suite,
        example.details ->> 'framework' as framework, example.details ->> 'declaredAt' as "declaredAt",
        lone_runs as "loneRuns", to_jsonb(last_run_id) as "lastRunId",
        case when verdict = 'broken' then not exists (
          select from runs later join test_sets on test_sets.id = later.set_id
          where later.job = record.job and later.started_at > last_failed_at
            and later.result in ('success', 'failure', 'error') and record.test_id = any (test_sets.test_ids)
        ) else false end as "stillFailing"
      from record
      join frequent using (flake_id, test_id)
      join tests on tests.id = record.test_id
      join failures example on example.id = example_id`,
  );
}

/** A whole judgement is ten times as large. */
export async function findingsOf(db: Db, flakeIds: string[]): Promise<Map<string, Finding>> {
  const rows = await queryRows<Finding & { id: string }>(
    db,
    sql`select id, j.verdict, breakage, "confinedTo", "byJob", "independentFailures", "onlyInPull",
          jsonb_path_query_array(occurrences, '$[*] ? (exists (@.proof.kind)).run.id') as "provenRuns"
        from flakes, jsonb_to_record(judgement) as j(verdict text, breakage jsonb, "confinedTo" jsonb, "byJob" jsonb,
          "independentFailures" int, "onlyInPull" int, occurrences jsonb)
        where id = any (${texts(flakeIds)}) and judgement is not null`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

export async function runsById(db: Db, ids: number[]): Promise<Map<number, RunRef>> {
  const found = await db
    .select(runRefColumns)
    .from(runs)
    .where(sql`${runs.id} = any (${bigints(ids)})`);
  return new Map(found.map((run) => [run.id, run]));
}

export async function hasRuns(db: Db, job: string): Promise<boolean> {
  return (await db.select({ id: runs.id }).from(runs).where(eq(runs.job, job)).limit(1)).length > 0;
}
