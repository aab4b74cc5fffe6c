import { and, between, desc, eq, inArray, lte, type SQL, sql } from 'drizzle-orm';
import type { FlakeReport, StoredFailure } from '../../model/flake.js';
import type { Judgement } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { failures, runs, tests } from '../schema/runs.js';

const MAX_SAMPLES = 10;
const MAX_TESTS = 200;
const FAILURES_COUNTED = 2000;

const ofRun = eq(runs.id, failures.runId);
const ofTest = eq(tests.id, failures.testId);
const finishedBy = (at: Instant): SQL | undefined => and(lte(failures.startedAt, at), lte(runs.finishedAt, at));
const knownBy = (flakeId: string, at: Instant): SQL | undefined => and(eq(failures.flakeId, flakeId), finishedBy(at));

/** Newest first. Given `=` and no order by the id, the planner seeks a common flake's failures among all others. */
function latestFailures(flakeId: string, at: Instant, limit: number, started: SQL = sql`true`): SQL {
  return sql`select failures.test_id, failures.suite, failures.started_at from ${failures} join ${runs} on ${ofRun}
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
    sql`select tests.name, max(latest.suite collate "C") as suite, count(*)::int as failures
        from (${latestFailures(flakeId, at, FAILURES_COUNTED)}) latest join tests on tests.id = latest.test_id
        group by tests.name order by count(*) desc, tests.name collate "C" limit ${MAX_TESTS}`,
  );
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
  const { id, suite, message, location, status, details } = failures;
  return db
    .select({ id, name: tests.name, suite, message, location, status, details, run: runRefColumns })
    .from(failures)
    .innerJoin(runs, ofRun)
    .leftJoin(tests, ofTest)
    .where(inArray(failures.id, firstOfEachRun))
    .orderBy(desc(failures.startedAt), desc(runs.build), desc(runs.job));
}

async function loadFollowers(db: Db, flakeIds: readonly string[], at: Instant): Promise<FlakeReport['followers']> {
  const followers: FlakeReport['followers'] = { tests: [], quoted: [] };
  for (const id of flakeIds.toSorted().slice(0, MAX_TESTS)) {
    followers.tests.push(...(await loadTests(db, id, at)));
    if (followers.quoted.length < MAX_SAMPLES) followers.quoted.push(...(await loadSamples(db, id, at, 1)));
  }
  return followers;
}

/** Null for a flake with no judgement or no failures left. Without `judgement`, the stored one is used. */
export async function loadReport(
  db: Db,
  flakeId: string,
  judgement?: Judgement,
  followerIds: readonly string[] = [],
): Promise<FlakeReport | null> {
  const [flake] = await db
    .select({ id: flakes.id, repo: repos.name, kind: flakes.kind, judgement: flakes.judgement })
    .from(flakes)
    .innerJoin(repos, eq(repos.id, flakes.repoId))
    .where(eq(flakes.id, flakeId));
  const used = judgement ?? flake?.judgement;
  if (!flake || !used) return null;
  const samples = await loadSamples(db, flakeId, used.judgedAt, MAX_SAMPLES);
  if (samples.length === 0) return null;
  const report = { ...flake, judgement: used, tests: await loadTests(db, flakeId, used.judgedAt), samples };
  return followerIds.length > 0
    ? { ...report, followers: await loadFollowers(db, followerIds, used.judgedAt) }
    : report;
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
