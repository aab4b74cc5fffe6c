import { and, between, desc, eq, lte, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { FlakeReport, Quoted, StoredFailure } from '../../model/flake.js';
import type { CurrentJudgement } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import { isCorroborated, mostTrustedFirst } from '../../model/witness.js';
import { type Db, queryRows } from '../db.js';
import { loadFlakeExplanation } from '../explanations/read.js';
import { isAmong } from '../queries/filters.js';
import { authorIn, runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { failures, runs, tests } from '../schema/runs.js';
import { millis, texts } from '../sql.js';

/** Of merged code, and as many of PRs. */
const MAX_SAMPLES = 5;
const MAX_TESTS = 200;
const FAILURES_COUNTED = 2000;

/** Of a run's first PR. Null for merged code. */
const AUTHOR = authorIn(sql`runs.pulls->0`);
const ofRun = eq(runs.id, failures.runId);
const ofTest = eq(tests.id, failures.testId);
const finishedBy = (at: Instant): SQL | undefined => and(lte(failures.startedAt, at), lte(runs.finishedAt, at));
const knownBy = (flakeId: string, at: Instant): SQL | undefined => and(eq(failures.flakeId, flakeId), finishedBy(at));

/** Newest first. Given `=` and no order by the id, the planner seeks a common flake's failures among all others. */
function latestFailures(flakeId: string, at: Instant, limit: number, started: SQL = sql`true`): SQL {
  return sql`select failures.test_id, failures.suite, failures.started_at, ${AUTHOR} as author from ${failures} join ${runs} on ${ofRun}
    where ${between(failures.flakeId, flakeId, flakeId)} and ${finishedBy(at)} and ${started}
    order by failures.flake_id desc, failures.started_at desc, failures.id desc limit ${limit}`;
}

/** When the latest runs that it failed started. One step a run, however many of its tests failed. */
function latestStarts(flakeId: string, at: Instant, limit: number): SQL {
  const earlier = latestFailures(flakeId, at, 1, sql`failures.started_at < starts.at`);
  return sql`array(
    with recursive starts(at, step) as (
      select 'infinity'::timestamptz, 0
      union all select earlier.started_at, step + 1 from starts, lateral (${earlier}) earlier where step < ${limit})
    select at from starts)`;
}

/** Most often hit first, over its latest failures. */
export function loadTests(db: Db, flakeId: string, at: Instant): Promise<FlakeReport['tests']> {
  return queryRows<FlakeReport['tests'][number]>(
    db,
    sql`select tests.name, max(latest.suite collate "C") as suite, count(*)::int as failures,
          ${millis(sql`min(latest.started_at)`)} as "firstFailedAt", bool_or(author is null) as "failedMergedCode",
          case when count(author) = count(*) and count(distinct author) = 1 then min(author) end as "soleAuthor"
        from (${latestFailures(flakeId, at, FAILURES_COUNTED)}) latest join tests on tests.id = latest.test_id
        group by tests.name order by count(*) desc, tests.name collate "C" limit ${MAX_TESTS}`,
  );
}

function loadFailures(db: Db, ids: SQLWrapper): Promise<StoredFailure[]> {
  const { id, suite, message, location, status, details } = failures;
  return db
    .select({ id, name: tests.name, suite, message, location, status, details, run: runRefColumns })
    .from(failures)
    .innerJoin(runs, ofRun)
    .leftJoin(tests, ofTest)
    .where(isAmong(failures.id, ids))
    .orderBy(desc(failures.startedAt), desc(runs.build), desc(runs.job));
}

/** The first failure of each of the latest runs, which is the one that the others followed from. */
export function loadSamples(db: Db, flakeId: string, at: Instant, limit: number): Promise<StoredFailure[]> {
  const firstOfEachRun = db
    .selectDistinctOn([failures.startedAt, runs.build, runs.job], { id: failures.id })
    .from(failures)
    .innerJoin(runs, ofRun)
    .where(and(knownBy(flakeId, at), sql`${failures.startedAt} = any(${latestStarts(flakeId, at, limit)})`))
    .orderBy(desc(failures.startedAt), desc(runs.build), desc(runs.job), failures.status, failures.id)
    .limit(limit);
  return loadFailures(db, firstOfEachRun);
}

/**
 * See `samples` in a report. Words that one author alone has shown are left out, unless there are no others.
 * It walks in from both ends of the flake's failures, since a mass failure has tens of thousands.
 */
function loadQuotable(db: Db, flakeId: string, at: Instant): Promise<StoredFailure[]> {
  const isLone = sql`(select sole_author from fingerprints where repo_id = failures.repo_id and hash = failures.fingerprint) is not null`;
  const known = sql`from ${failures}, lateral (
      select finished_at, heads, pulls, id from ${runs} where ${ofRun} offset 0) runs
    where ${between(failures.flakeId, flakeId, flakeId)} and ${finishedBy(at)}`;
  const witness = sql`coalesce(${AUTHOR}, runs.id::text)`;
  /** The first failure of each next witness. */
  const walk = (name: string, kind: SQL, way: 'asc' | 'desc'): SQL => {
    const [path, order] = [sql.identifier(name), sql.raw(way)];
    const [start, isFurther] = way === 'asc' ? [sql`'-infinity'`, sql`>=`] : [sql`'infinity'`, sql`<=`];
    return sql`${path}(id, at, witnesses) as (
      select null::bigint, ${start}::timestamptz, '{}'::text[]
      union all select next.id, next.started_at, witnesses || next.witness from ${path}, lateral (
        select failures.id, failures.started_at, ${witness} as witness ${known} and ${kind}
          and failures.started_at ${isFurther} ${path}.at and ${witness} <> all(witnesses)
          and not (${isLone} and (select found from shared))
        order by failures.flake_id ${order}, failures.started_at ${order}, failures.status, failures.id limit 1) next
      where cardinality(witnesses) < ${MAX_SAMPLES})`;
  };
  return loadFailures(
    db,
    sql`(with recursive shared as materialized (select exists (select ${known} and not ${isLone}) as found),
          ${walk('merged', sql`runs.heads is null`, 'desc')}, ${walk('unmerged', sql`runs.heads is not null`, 'asc')}
        select id from merged union all select id from unmerged)`,
  );
}

/** Leaves out the tests that have run in one author's PRs alone. If all have, those of the quoted failures stay. */
async function loadQuotableTests(
  db: Db,
  flakeId: string,
  at: Instant,
  samples: StoredFailure[],
): Promise<FlakeReport['tests']> {
  const hit = await loadTests(db, flakeId, at);
  // Most have failed for a second author or on merged code, which shows where they run.
  const doubtful = hit.flatMap(({ name, soleAuthor }) => (soleAuthor === null ? [] : name));
  if (hit.length < 2 || doubtful.length === 0) return hit;
  const ranIt = sql`from test_sets s join runs on runs.set_id = s.id where s.test_ids @> array[t.id]`;
  const rows = await queryRows<{ name: string }>(
    db,
    sql`select t.name from flakes join tests t on t.repo_id = flakes.repo_id
          and md5(t.name) = any(array(select md5(name) from unnest(${texts(doubtful)}) name)),
        lateral (select ${AUTHOR} as author ${ranIt} limit 1) one
        where flakes.id = ${flakeId} and exists (select ${ranIt} and (runs.heads is null or ${AUTHOR} <> one.author))`,
  );
  const known = new Set(rows.map(({ name }) => name));
  const kept = hit.filter(({ name, soleAuthor }) => soleAuthor === null || known.has(name));
  if (kept.length > 0) return kept;
  return isCorroborated(samples.map(({ run }) => run)) ? hit.filter(({ name }) => name === samples.at(-1)?.name) : hit;
}

async function loadFollowers(
  db: Db,
  flakeIds: readonly string[],
  at: Instant,
): Promise<Required<FlakeReport>['followers']> {
  const followers: FlakeReport['followers'] = { tests: [], quoted: [] };
  for (const id of flakeIds.toSorted().slice(0, MAX_TESTS)) {
    const samples = await loadQuotable(db, id, at);
    followers.tests.push(...(await loadQuotableTests(db, id, at, samples)));
    followers.quoted.push(...mostTrustedFirst(samples).slice(0, 1));
  }
  return followers;
}

/** What is quoted of a flake, which is also what an issue is matched with. */
export async function loadQuoted(db: Db, flakeId: string, at: Instant): Promise<Quoted> {
  const samples = await loadQuotable(db, flakeId, at);
  return { samples, tests: await loadQuotableTests(db, flakeId, at, samples) };
}

/** Null for a flake with no failures left. */
export async function loadReport(
  db: Db,
  flakeId: string,
  judgement: CurrentJudgement,
  followerIds: readonly string[] = [],
): Promise<FlakeReport | null> {
  const [flake] = await db
    .select({ id: flakes.id, repo: repos.name, kind: flakes.kind })
    .from(flakes)
    .innerJoin(repos, eq(repos.id, flakes.repoId))
    .where(eq(flakes.id, flakeId));
  const { judgedAt } = judgement;
  const quoted = await loadQuoted(db, flakeId, judgedAt);
  if (!flake || quoted.samples.length === 0) return null;
  return {
    ...{ ...flake, ...quoted, judgement },
    explanation: await loadFlakeExplanation(db, flakeId, judgedAt, followerIds),
    ...(followerIds.length > 0 && { followers: await loadFollowers(db, followerIds, judgedAt) }),
  };
}

/** Oldest first. */
export function listFlakeFailures(
  db: Db,
  flakeId: string,
  at: Instant,
): Promise<{ job: string; build: string; test: string | null }[]> {
  return db
    .select({ job: runs.job, build: runs.build, test: tests.name })
    .from(failures)
    .innerJoin(runs, ofRun)
    .leftJoin(tests, ofTest)
    .where(knownBy(flakeId, at))
    .orderBy(failures.startedAt, runs.job, runs.build, failures.id);
}
