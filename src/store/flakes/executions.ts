import { and, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import type { Execution, UnreadRun } from '../../judge/execution.js';
import { compareText, type DayOfPasses, isCrowd, type Runs } from '../../judge/execution.js';
import { type FailingParts, type Observation, observe } from '../../judge/observe.js';
import { MAX_RUNS_A_PULL } from '../../judge/rates.js';
import type { Counts, FailureStatus } from '../../model/results.js';
import type { RunRef } from '../../model/run.js';
import { isSuiteNode } from '../../model/test.js';
import { WINDOW } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { authorIn, KNOWLEDGE } from '../runs/refs.js';
import { failures, runs } from '../schema/runs.js';
import { bigints, integers, millis, texts, timestamp } from '../sql.js';
import { type Alias, loadAliases, loadFailedTests, loadSets } from './followed-tests.js';

/** Of a flake that hits many tests, only the latest to fail first in a run are followed through the other runs. */
const MAX_FOLLOWED_TESTS = 32;
/** Of a flake that hits many jobs, those that failed last are followed run by run, up to about this many runs. */
const MAX_FOLLOWED_RUNS = 10_000;

type Flake = { id: string; repoId: number };
type FirstFailure = { runId: number; testId: number | null; status: FailureStatus; job: string; isWarning: boolean };
type RunRow = RunRef &
  Pick<Observation, 'succeeded' | 'mayLackPasses' | 'isPartial' | 'inOutage'> &
  Counts & { unsampled: boolean; setId: number | null; skippedSetId: number | null };

/** Runs that started from `from` on, and had finished by `at`. No tally of passes spans `splitAt`. */
type Period = { from: Instant; at: Instant; splitAt?: Instant };

/** Picks the runs `r` of a period that are evidence. */
function isEvidence(repoId: number, { from, at }: Period): SQL {
  return sql`r.repo_id = ${repoId} and r.result in ('success', 'failure', 'error')
    and r.started_at between ${timestamp(from)} and ${timestamp(at)} and r.finished_at <= ${timestamp(at)}`;
}

/** When the flake first and last showed, in the runs finished by `at`. */
export async function loadSpan(
  db: Db,
  flakeId: string,
  at: Instant,
): Promise<{ firstSeen: Instant; lastSeen: Instant } | null> {
  const edge = (direction: SQL): SQL => sql`(
    select ${millis(sql`f.started_at`)} from failures f join runs r on r.id = f.run_id
    where f.flake_id = ${flakeId} and f.started_at <= ${timestamp(at)} and r.finished_at <= ${timestamp(at)}
    order by f.started_at ${direction} limit 1)`;
  const [row] = await queryRows<{ first: number | null; last: number | null }>(
    db,
    sql`select ${edge(sql`asc`)} as first, ${edge(sql`desc`)} as last`,
  );
  return row?.first && row.last ? { firstSeen: row.first, lastSeen: row.last } : null;
}

/** The first failure of each run, in the order of its report, preferring one that no retry saved. Newest first. */
async function loadFirstFailures(db: Db, flakeId: string, { from, at }: Period): Promise<FirstFailure[]> {
  const { runId, testId, status, startedAt } = failures;
  const isWarning = sql<boolean>`coalesce(${failures.details} ? 'warning', false)`;
  const firstFailures = await db
    .selectDistinctOn([runId], { runId, testId, status, startedAt, isWarning, job: runs.job, build: runs.build })
    .from(failures)
    .innerJoin(runs, eq(runs.id, runId))
    .where(and(eq(failures.flakeId, flakeId), gte(startedAt, from), lte(runs.finishedAt, at)))
    .orderBy(runId, status, failures.id);
  return firstFailures.sort(
    (a, b) => b.startedAt - a.startedAt || compareText(a.build, b.build) || compareText(a.job, b.job),
  );
}

/** The first of the jobs, and as many of the next as fit. */
async function jobsToFollow(db: Db, jobs: string[], from: Instant, maxRuns: number): Promise<string[]> {
  if (jobs.length < 2) return jobs;
  const rows = await queryRows<{ job: string }>(
    db,
    sql`select job from (
          select job, place, sum(size) over (order by place) as total
          from unnest(${texts(jobs)}) with ordinality as wanted(job, place), lateral (
            select count(*) as size from runs r where r.job = wanted.job and r.started_at >= ${timestamp(from)}) counted
        ) summed where place = 1 or total <= ${maxRuns}`,
  );
  return rows.map(({ job }) => job);
}

function loadRuns(db: Db, where: SQL): Promise<RunRow[]> {
  const counted = (name: string): SQL => sql`coalesce((r.counts->>${name})::int, 0)`;
  return queryRows<RunRow>(
    db,
    sql`select r.id::float8 as id, r.source, r.job, r.build, r.bucket, r.path, r.type, r.branch, r.base, r.pulls,
          ${millis(sql`r.started_at`)} as "startedAt", ${millis(sql`r.finished_at`)} as "finishedAt",
          r.set_id as "setId", r.result = 'success' as succeeded, r.skipped_set_id as "skippedSetId",
          ${counted('passed')} as passed, ${counted('failed')} as failed, ${counted('flaked')} as flaked,
          ${counted('skipped')} as skipped, r.incomplete or r.unsampled as "isPartial",
          r.unnamed_passes > 0 as "mayLackPasses", r.unsampled, coalesce(r.class = 'infrastructure', false) as "inOutage"
        from runs r where ${where}`,
  );
}

function tallyPasses(db: Db, where: SQL, splitAt: Instant): Promise<DayOfPasses[]> {
  return queryRows<DayOfPasses>(
    db,
    sql`select job, min(type) as type, branch, count(*)::int as passes, ${millis(sql`max(started_at)`)} as "lastAt",
          sum(case when pr is null or of_pull <= ${MAX_RUNS_A_PULL} then 1 else ${MAX_RUNS_A_PULL}::numeric / of_pull end)::float8 as weight,
          bool_or(heads is null) as "onMergedCode", array_remove(array[min(author), max(author)], null) as "someAuthors"
        from (
          select r.job collate "C", r.branch collate "C", r.type, r.pr, r.heads, r.started_at,
            case when r.pulls->1 is null then ${authorIn(sql`r.pulls->0`)} end collate "C" as author,
            count(*) over (partition by r.pr, r.job collate "C") as of_pull
          from runs r where ${where}
        ) passing
        group by job, branch, (started_at at time zone 'UTC')::date, started_at >= ${timestamp(splitAt)}
        order by job, branch, max(started_at)`,
  );
}

/** A flake's failures, and what it takes to follow its tests through the other runs. */
type Following = { firstFailures: FirstFailure[]; aliases: Alias[]; parts: FailingParts; sets: Map<number, number[]> };

async function follow(db: Db, flake: Flake, period: Period): Promise<Following> {
  const firstFailures = await loadFirstFailures(db, flake.id, period);
  const followed = [...new Set(firstFailures.flatMap(({ testId }) => testId ?? []))].slice(0, MAX_FOLLOWED_TESTS);
  const aliases = await loadAliases(db, followed);
  const parts: FailingParts = {
    followed,
    suiteNodes: aliases.filter(({ name }) => isSuiteNode(name)).map(({ test }) => test),
    failedJobs: new Set(firstFailures.filter(({ testId }) => testId === null).map(({ job }) => job)),
  };
  const sets = await loadSets(db, aliases);
  return { firstFailures, aliases, parts, sets };
}

function observeAll(
  rows: RunRow[],
  { firstFailures, parts, sets }: Following,
  failedTests: Map<number, number[]>,
): Execution[] {
  const failureOf = new Map(firstFailures.map((failure) => [failure.runId, failure]));
  return rows.flatMap((row) => {
    // Spelled out: V8 is slow at a rest or a spread, and this runs for each of thousands of runs.
    const { id, source, job, build, bucket, path, type, branch, base, pulls, startedAt, finishedAt, setId } = row;
    const seen: Observation = {
      run: { id, source, job, build, bucket, path, type, branch, base, pulls, startedAt, finishedAt },
      succeeded: row.succeeded,
      hasFailedTests: row.failed > 0,
      isCrowded: isCrowd(row.failed, row.passed),
      isPartial: row.isPartial,
      inOutage: row.inOutage,
      size: { executed: row.passed + row.failed + row.flaked, skipped: row.skipped },
      skipped: (row.skippedSetId !== null && sets.get(row.skippedSetId)) || [],
      mayLackPasses: row.mayLackPasses,
      failure: failureOf.get(id) ?? null,
      executed: (setId !== null && sets.get(setId)) || [],
      failed: failedTests.get(id) ?? [],
    };
    return observe(seen, parts) ?? [];
  });
}

/** What one PR's runs show about a flake, on whatever job, beside the runs that it has failed. */
export async function loadExecutionsOfPull(db: Db, flake: Flake, period: Period, pull: number): Promise<Execution[]> {
  const following = await follow(db, flake, period);
  const ids = sql`select id from runs where repo_id = ${flake.repoId} and pr = ${pull}
    union select unnest(${bigints(following.firstFailures.map(({ runId }) => runId))})`;
  const rows = await loadRuns(db, sql`${isEvidence(flake.repoId, period)} and r.id = any(array(${ids}))`);
  return observeAll(rows, following, await loadFailedTests(db, following.aliases, period.from));
}

/** What the runs of a period show about one flake. */
export async function loadRunsOf(db: Db, flake: Flake, period: Period, maxRuns = MAX_FOLLOWED_RUNS): Promise<Runs> {
  const following = await follow(db, flake, period);
  const { firstFailures, aliases, parts, sets } = following;
  const jobs = new Set(await jobsToFollow(db, [...new Set(firstFailures.map(({ job }) => job))], period.from, maxRuns));
  const failedElsewhere = firstFailures.filter(({ job }) => !jobs.has(job)).map(({ runId }) => runId);
  const rows = await loadRuns(
    db,
    sql`${isEvidence(flake.repoId, period)} and (r.job = any(${texts(jobs)}) or r.id = any(${bigints(failedElsewhere)}))`,
  );
  // Read after the runs, so that one ingested meanwhile cannot look like a pass.
  const failedTests = await loadFailedTests(db, aliases, period.from);
  const passes = await tallyPasses(
    db,
    sql`${isEvidence(flake.repoId, { ...period, from: period.at - WINDOW })}
      and r.job <> all(${texts(jobs)}) and r.id <> all(${bigints([...failedElsewhere, ...failedTests.keys()])})
      and (r.set_id = any(${integers(sets.keys())}) or (r.job = any(${texts(parts.failedJobs)}) and r.result = 'success'))`,
    period.splitAt ?? period.from,
  );

  const executions = observeAll(rows, following, failedTests);
  const observed = new Set(executions.flatMap(({ run, outcome }) => (outcome === 'unread' ? [] : run.id)));
  const notIngested = await queryRows<UnreadRun>(
    db,
    sql`select j.name as job, branch, ${millis(sql`started_at`)} as "startedAt", false as unsampled
        from jobs j join runs on runs.source = j.source and runs.job in (j.name, j.feed)
        where state <> 'ingested' and ${KNOWLEDGE} = 'unread' and j.name = any(${texts(jobs)})
          and started_at between ${timestamp(period.from)} and ${timestamp(period.at)}`,
  );
  return {
    unread: [...rows.filter(({ id, isPartial }) => isPartial && !observed.has(id)), ...notIngested],
    executions: executions.filter(({ run }) => jobs.has(run.job)),
    elsewhere: { failures: executions.filter(({ run }) => !jobs.has(run.job)), passes },
  };
}

/** Whether a branch has had a run since then: a green one of these jobs, or any of this type. */
export async function hasRunSince(
  db: Db,
  repoId: number,
  { branch, ...kind }: Pick<RunRef, 'branch'> & ({ greenIn: string[] } | Pick<RunRef, 'type'>),
  period: Period,
): Promise<boolean> {
  const isOfKind =
    'type' in kind ? sql`r.type = ${kind.type}` : sql`r.job = any(${texts(kind.greenIn)}) and r.result = 'success'`;
  const rows = await queryRows(
    db,
    sql`select from runs r where ${isEvidence(repoId, period)} and r.branch is not distinct from ${branch} and ${isOfKind} limit 1`,
  );
  return rows.length > 0;
}

/** Whether any job of the repo has run in that time. */
export async function hasAnyRun(db: Db, repoId: number, period: Period): Promise<boolean> {
  return (await queryRows(db, sql`select from runs r where ${isEvidence(repoId, period)} limit 1`)).length > 0;
}

/** Whether the latest run of one of these jobs skipped a test of this name. */
export async function isStillSkipped(db: Db, repoId: number, name: string, jobs: string[]): Promise<boolean> {
  const rows = await queryRows(
    db,
    sql`select from unnest(${texts(jobs)}) wanted(job), lateral (
          select skipped_set_id from runs r where r.job = wanted.job and r.repo_id = ${repoId} and r.result = 'success'
          order by r.started_at desc limit 1) latest
        join test_sets s on s.id = latest.skipped_set_id
        join tests t on t.repo_id = ${repoId} and md5(t.name) = md5(${name}) and s.test_ids @> array[t.id]`,
  );
  return rows.length > 0;
}
