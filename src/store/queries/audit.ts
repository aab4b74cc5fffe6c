import { and, desc, eq, gte, isNull, or, sql } from 'drizzle-orm';
import { MAX_PASSES_COUNTED } from '../../advice/audit.js';
import type { NamedTest } from '../../advice/flake-issues.js';
import type { MirroredIssue } from '../../model/issue.js';
import type { TestRef } from '../../model/test.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, trackerIssues } from '../schema/issues.js';
import { tests } from '../schema/runs.js';
import { integers, millis, texts } from '../sql.js';
import { survivor } from '../tracker/links.js';
import { isNoBoard, issueColumns } from '../tracker/mirror.js';

/** The issues that are open, and with `closedSince` those closed since then. Oldest first. */
export function issuesOfTracker(db: Db, tracker: string, closedSince?: Instant): Promise<MirroredIssue[]> {
  const wasOpen = closedSince === undefined ? undefined : gte(trackerIssues.closedAt, closedSince);
  const isHere = and(eq(trackerIssues.tracker, tracker), isNull(trackerIssues.gone), isNull(trackerIssues.movedTo));
  return db
    .select(issueColumns)
    .from(trackerIssues)
    .where(and(isHere, isNoBoard, or(eq(trackerIssues.state, 'open'), wasOpen)))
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

/** Oldest first. */
export function testNames(db: Db, repoId: number): Promise<(NamedTest & TestRef)[]> {
  const { id, name, suite } = tests;
  return db.select({ id, name, suite }).from(tests).where(eq(tests.repoId, repoId)).orderBy(id);
}

/** These flakes, their followers and the flakes of these tests, each with the tests that it has failed. */
export async function testsByFlake(db: Db, flakeIds: string[], testIds: number[]): Promise<Map<string, number[]>> {
  const rows = await queryRows<{ id: string; tests: number[] }>(
    db,
    sql`select id, array(select distinct test_id from failures where flake_id = wanted.id and test_id is not null) as tests
        from (
          select unnest(${texts(flakeIds)}) as id
          union select key from leads, jsonb_each_text(by_follower) where value = any(${texts(flakeIds)})
          union select flake_id from failures where test_id = any(${integers(testIds)}) and flake_id is not null) wanted`,
  );
  return new Map(rows.map(({ id, tests }) => [id, tests]));
}

/** Those that were seen last, suspects after all others. */
export async function latestFlakeIds(db: Db, repoId: number, limit: number): Promise<string[]> {
  const rows = await db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), isNull(flakes.mergedInto), sql`${flakes.verdict} is not null`))
    .orderBy(sql`${flakes.verdict} = 'suspect'`, desc(flakes.lastSeen), flakes.id)
    .limit(limit);
  return rows.map(({ id }) => id);
}

/** The latest runs of these tests on each job: when the last was, and in how many all of the tests passed. */
export function runsOfTests(
  db: Db,
  repoId: number,
  testIds: number[],
): Promise<{ job: string; passes: number; lastRanAt: Instant }[]> {
  return queryRows(
    db,
    sql`select job, ${millis(sql`max(started_at)`)} as "lastRanAt", count(*) filter (where id <> all(array(
            select run_id from failures where test_id = any(${integers(testIds)}))))::int as passes
        from (
          select id, job, started_at from runs
          where repo_id = ${repoId} and result in ('success', 'failure', 'error')
            and set_id = any(array(select id from test_sets where test_ids && ${integers(testIds)}))
          order by started_at desc limit ${MAX_PASSES_COUNTED}
        ) latest group by job`,
  );
}
