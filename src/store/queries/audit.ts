import { and, desc, eq, gte, isNull, or, sql } from 'drizzle-orm';
import { MAX_PASSES_COUNTED, type Suspected } from '../../advice/audit.js';
import type { NamedTest } from '../../advice/flake-issues.js';
import type { MirroredIssue } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, trackerIssues } from '../schema/issues.js';
import { tests } from '../schema/runs.js';
import { integers, millis, texts, timestamp } from '../sql.js';
import { type Scope, survivor } from '../tracker/links.js';
import { issueColumns } from '../tracker/mirror.js';

const FAILURES_COMPARED = 10;

/** The issues that are open, and with `closedSince` those closed since then. Oldest first. */
export function issuesOfTracker(db: Db, tracker: string, closedSince?: Instant): Promise<MirroredIssue[]> {
  const wasOpen = closedSince === undefined ? undefined : gte(trackerIssues.closedAt, closedSince);
  const isHere = and(eq(trackerIssues.tracker, tracker), isNull(trackerIssues.gone), isNull(trackerIssues.movedTo));
  return db
    .select(issueColumns)
    .from(trackerIssues)
    .where(and(isHere, or(eq(trackerIssues.state, 'open'), wasOpen)))
    .orderBy(trackerIssues.number);
}

/** Which flake each issue of the tracker is linked to, in whatever repo. */
export function linksInTracker(
  db: Db,
  tracker: string,
): Promise<{ number: number; flakeId: string; repoId: number }[]> {
  return db
    .select({ number: flakeIssues.number, flakeId: survivor, repoId: flakes.repoId })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(and(eq(flakeIssues.tracker, tracker), isNull(flakeIssues.retired)));
}

export function testNames(db: Db, repoId: number): Promise<NamedTest[]> {
  return db.select({ id: tests.id, name: tests.name }).from(tests).where(eq(tests.repoId, repoId));
}

export async function flakesOfTests(db: Db, testIds: number[]): Promise<string[]> {
  const rows = await queryRows<{ id: string }>(
    db,
    sql`select distinct flake_id as id from failures where test_id = any(${integers(testIds)}) and flake_id is not null`,
  );
  return rows.map(({ id }) => id);
}

/** Those that were seen last, suspects after all others. */
export async function latestFlakeIds(db: Db, { repoId }: Pick<Scope, 'repoId'>, limit: number): Promise<string[]> {
  const rows = await db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), isNull(flakes.mergedInto), sql`${flakes.verdict} is not null`))
    .orderBy(sql`${flakes.verdict} = 'suspect'`, desc(flakes.lastSeen), flakes.id)
    .limit(limit);
  return rows.map(({ id }) => id);
}

export function suspectedAmong(db: Db, flakeIds: string[]): Promise<Suspected[]> {
  return queryRows<Suspected>(
    db,
    sql`select k.id, k.title, k.judgement, (
          select coalesce(jsonb_agg(latest), '[]') from (
            select f.test_id as "testId", tests.name, f.suite, f.message, f.location, r.job
            from failures f join runs r on r.id = f.run_id left join tests on tests.id = f.test_id
            where f.flake_id = k.id order by f.flake_id desc, f.started_at desc, f.id desc limit ${FAILURES_COMPARED}
          ) latest) as failures
        from flakes k where k.id = any(${texts(flakeIds)}) and k.verdict is not null order by k.id`,
  );
}

/** How often the tests have passed since then, or the jobs where there is no test, and when they last ran. */
export async function passesSince(
  db: Db,
  repoId: number,
  { testIds, jobs, since }: { testIds: number[]; jobs: string[]; since: Instant },
): Promise<{ passes: number; lastRanAt: Instant | null }> {
  const ran =
    testIds.length > 0
      ? sql`r.result in ('success', 'failure', 'error')
          and r.set_id = any(array(select id from test_sets where test_ids && ${integers(testIds)}))`
      : sql`r.result = 'success' and r.job = any(${texts(jobs)})`;
  const [row] = await queryRows<{ passes: number; lastRanAt: Instant | null }>(
    db,
    sql`select ${millis(sql`max(started_at)`)} as "lastRanAt", count(*) filter (where id <> all(array(
            select run_id from failures where test_id = any(${integers(testIds)}) and started_at > ${timestamp(since)}
          )))::int as passes
        from (
          select r.id, r.started_at from runs r
          where r.repo_id = ${repoId} and r.started_at > ${timestamp(since)} and ${ran}
          order by r.started_at desc limit ${MAX_PASSES_COUNTED}
        ) latest`,
  );
  return row ?? { passes: 0, lastRanAt: null };
}

export async function titlesOf(db: Db, flakeIds: string[]): Promise<Map<string, string>> {
  const rows = await db
    .select({ id: flakes.id, title: flakes.title })
    .from(flakes)
    .where(sql`${flakes.id} = any(${texts(flakeIds)})`);
  return new Map(rows.map(({ id, title }) => [id, title]));
}
