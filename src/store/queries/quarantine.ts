import { type SQL, sql } from 'drizzle-orm';
import { MAX_SPECS_AT_ONCE, type SpecRecord } from '../../advice/quarantine.js';
import type { SpecFailure } from '../../advice/skip-list.js';
import type { RunRef, RunType } from '../../model/run.js';
import { mainBranchOf } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { authorIn, runRefColumns } from '../runs/refs.js';
import { runs } from '../schema/runs.js';
import { bigints, texts, timestamp } from '../sql.js';
import { FLAKES_WITH_LINKS } from '../tracker/links.js';
import { escapeLike, isAmong } from './filters.js';

export type RecordFilter = { repoId: number; job: string | null; since: Instant };

/** How each flake has failed each test on each job. */
export function specRecords(db: Db, { repoId, job, since }: RecordFilter): Promise<SpecRecord[]> {
  const start = timestamp(since);
  // Given a join, the planner would read every repo's failures to find one job's.
  const ofJob = sql`select id from runs where job = ${job} and started_at >= ${start}`;
  const scope =
    job === null ? sql`f.repo_id = ${repoId} and f.started_at >= ${start}` : sql`f.run_id = any (array(${ofJob}))`;
  const ranIt = (run: SQL): SQL => sql`${run}.result in ('success', 'failure', 'error') and record.test_id = any (
    (select test_ids from test_sets where id = ${run}.set_id)::int[])`;
  // Each `offset 0` has its subquery worked out once and as written, so that no details go through a sort.
  const query = sql`
      with shown as (
        select f.id, f.flake_id collate "C", f.test_id, f.run_id, f.started_at, f.status, f.detailed,
          count(*) over (partition by f.run_id, f.flake_id collate "C") <= ${MAX_SPECS_AT_ONCE} as lone
        from (
          select id, flake_id, test_id, run_id, started_at, status, details is not null as detailed
          from failures f where ${scope} and f.test_id is not null offset 0) f
      ), hit as (
        select shown.*, r.job collate "C", r.branch collate "C", k.verdict collate "C",
          case when lone then (select attribution from attributions where run_id = r.id and flake_id = k.id) end as attribution
        from shown join flakes k on k.id = shown.flake_id collate "default" and k.repo_id = ${repoId},
          lateral (select id, job, branch from runs where id = shown.run_id offset 0) r
        offset 0
      ), record as materialized (
        select flake_id collate "default", case when lone or verdict = 'broken' then test_id end as test_id,
          job collate "default", branch collate "default", verdict, max(started_at) as last_failed_at,
          (array_agg(run_id order by started_at desc, id desc))[1] as last_run_id,
          (array_agg(id order by detailed desc, started_at desc, id desc))[1] as example_id,
          coalesce(bool_or(lone and attribution = 'proven'), false) as is_proven,
          bool_or(lone and status = 'failed' and attribution is distinct from 'own') as has_turned_red
        from hit group by hit.flake_id, 2, hit.job, hit.branch, verdict
      ), tally as (
        select flake_id, test_id, count(*)::int as failures from failures
        where flake_id = any(array(select flake_id from record where test_id is not null)) and started_at >= ${start}
        group by flake_id, test_id
      )
      select record.flake_id as "flakeId", record.test_id as "testId", job, branch, coalesce(tests.name, (select title from flakes where id = record.flake_id)) as name,
        coalesce(example.suite, tests.suite) as suite,
        example.details ->> 'framework' as framework, example.details ->> 'declaredAt' as "declaredAt",
        is_proven as "isProven", has_turned_red as "hasTurnedRed", to_jsonb(last_run_id) as "lastRunId",
        coalesce(tally.failures, 0) as failures,
        case when record.verdict = 'broken' then not exists (
          select from runs later
          where later.job = record.job and later.branch is not distinct from record.branch
            and later.started_at > last_failed_at and ${ranIt(sql`later`)}
        ) else false end as "stillFailing"
      from record
      left join tests on tests.id = record.test_id
      left join tally on tally.flake_id = record.flake_id and tally.test_id = record.test_id,
      lateral (select suite, details from failures where id = example_id offset 0) example`;
  return db.transaction(async (tx) => {
    // For a large repo, PostgreSQL would spend three times as long compiling this as running it.
    await tx.execute(sql`set local jit = off`);
    return queryRows<SpecRecord>(tx, query);
  });
}

/** These flakes, less the suspects that no issue can speak for. Such a one is left out as unproven, whatever its judgement. */
export async function withoutBareSuspects(db: Db, repoId: number, flakeIds: string[]): Promise<string[]> {
  const bare = await queryRows<{ id: string }>(
    db,
    sql`select id from flakes where repo_id = ${repoId} and verdict = 'suspect' and merged_into is null
        and id in (select unnest(${texts(flakeIds)})) and id not in (${FLAKES_WITH_LINKS})
        and id not in (select jsonb_object_keys(by_follower) from leads where repo_id = ${repoId})`,
  );
  const left = new Set(bare.map(({ id }) => id));
  return flakeIds.filter((id) => !left.has(id));
}

export async function runsById(db: Db, ids: number[]): Promise<Map<number, RunRef>> {
  const found = await db
    .select(runRefColumns)
    .from(runs)
    .where(isAmong(runs.id, sql`select unnest(${bigints(ids)})`));
  return new Map(found.map((run) => [run.id, run]));
}

const RUNS_SAMPLED = 500;

/** The branches of a repo's or a job's latest runs, busiest first. Null if it has no run. */
export async function latestBranches(db: Db, repoId: number, job: string | null): Promise<string[] | null> {
  const rows = await queryRows<{ branch: string | null }>(
    db,
    sql`select branch from (
          select branch from runs where repo_id = ${repoId} ${job === null ? sql`` : sql`and job = ${job}`}
          order by started_at desc limit ${RUNS_SAMPLED}
        ) latest group by branch order by count(*) desc, branch`,
  );
  return rows.length > 0 ? rows.flatMap(({ branch }) => branch ?? []) : null;
}

export async function loadMainBranch(db: Db, repoId: number): Promise<string | null> {
  return mainBranchOf((await latestBranches(db, repoId, null)) ?? []);
}

/** The names of the repo's tests that have further words before one of these. */
export async function namesEndingIn(db: Db, repo: string, endings: string[]): Promise<string[]> {
  if (endings.length === 0) return [];
  const patterns = endings.map((ending) => `% ${escapeLike(ending)}`);
  const rows = await queryRows<{ name: string }>(
    db,
    sql`select distinct tests.name from tests join repos on repos.id = repo_id
      where repos.name = ${repo.toLowerCase()} and tests.name like any(${texts(patterns)}) order by 1`,
  );
  return rows.map(({ name }) => name);
}

/** Of each of these flakes, each test's latest failure since then on each job and branch. */
export function latestFailuresByJob(db: Db, flakeIds: string[], since: Instant = 0): Promise<SpecFailure[]> {
  return queryRows(
    db,
    sql`select f.flake_id as "flakeId", tests.name, coalesce(f.suite, tests.suite) as suite, f.message, f.location,
          f.details ->> 'framework' as framework, f.details ->> 'declaredAt' as "declaredAt",
          latest.job, latest.branch, latest.witnesses, latest.is_lone as "isLone"
        from (
          select (array_agg(id order by detailed desc, started_at desc))[1] as id, job, branch, bool_or(lone) as is_lone,
            array[min(witness), max(witness)] as witnesses
          from (
            select f.id, f.flake_id, f.test_id, f.started_at, f.details is not null as detailed, r.job, r.branch,
              coalesce(${authorIn(sql`r.pulls -> 0`)}, '') as witness,
              count(*) over (partition by f.run_id, f.flake_id) <= ${MAX_SPECS_AT_ONCE} as lone
            from failures f join runs r on r.id = f.run_id
            where f.flake_id = any(${texts(flakeIds)}) and f.test_id is not null and f.started_at >= ${timestamp(since)}
          ) hit group by flake_id, test_id, job, branch
        ) latest join failures f using (id) join tests on tests.id = f.test_id
        order by f.test_id, f.started_at desc`,
  );
}

/**
 * The flakes seen since then that may be quarantined, or may have been: those whose issue has had the label, and their
 * followers. With `orReal`, for a repo that has rules, all that are more than suspects.
 */
export async function quarantinableFlakeIds(
  db: Db,
  {
    repoId,
    tracker,
    label,
    since,
    orReal,
  }: { repoId: number; tracker: string; label: string; since: Instant; orReal: boolean },
): Promise<string[]> {
  const name = label.toLowerCase();
  const rows = await queryRows<{ id: string }>(
    db,
    sql`with labelled as materialized (
          select coalesce(k.merged_into, k.id) as id
          from tracker_issues i join flake_issues l using (tracker, number) join flakes k on k.id = l.flake_id
          where tracker = ${tracker} and (i.label_times ? ${name} or ${name} in (select lower(unnest(i.labels))))
        ), wanted as (
          select id from labelled
          union select key from leads, jsonb_each_text(by_follower) where repo_id = ${repoId} and value in (select id from labelled)
          ${orReal ? sql`union select id from flakes where repo_id = ${repoId} and verdict in ('flaky', 'broken', 'resolved')` : sql``}
        )
        select id from flakes
        where id = any(array(select id from wanted)) and repo_id = ${repoId} and last_seen >= ${timestamp(since)}`,
  );
  return rows.map(({ id }) => id);
}

/** Whether a job's latest runs tested PRs, and whether they tested merged code. */
export async function codeTestedBy(db: Db, repoId: number, job: string): Promise<{ pulls: boolean; merged: boolean }> {
  const rows = await queryRows<{ type: RunType }>(
    db,
    sql`select distinct type from (
          select type from runs where job = ${job} and repo_id = ${repoId} and type is not null
          order by started_at desc limit ${RUNS_SAMPLED}) latest`,
  );
  const has = (...types: RunType[]): boolean => rows.some(({ type }) => types.includes(type));
  return { pulls: has('presubmit', 'batch'), merged: has('postsubmit', 'periodic') };
}

/** The names of the repos that have a job of this name. */
export async function reposWithJob(db: Db, job: string): Promise<string[]> {
  const rows = await queryRows<{ name: string }>(
    db,
    sql`select distinct repos.name from jobs join repos on repos.id = repo_id where jobs.name = ${job}`,
  );
  return rows.map(({ name }) => name);
}
