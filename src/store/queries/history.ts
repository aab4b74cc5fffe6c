import { and, type Column, desc, eq, inArray, isNotNull, or, type SQL, sql } from 'drizzle-orm';
import type { FailureStatus } from '../../model/results.js';
import type { RunRef } from '../../model/run.js';
import type { Db } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { repos } from '../schema/repos.js';
import { failures, jobs, runs, testSets } from '../schema/runs.js';
import { integers } from '../sql.js';
import { equals } from './filters.js';
import { isEvidence } from './jobs.js';

/** One run of a test. `flakeId` is null for a pass, and for a failure that a rule ignores. */
export type TestRun = { run: RunRef; outcome: FailureStatus | 'passed'; flakeId: string | null };

const NEWEST_FIRST = [desc(runs.startedAt), desc(runs.id)];

const isAny = (column: Column, ids: number[]): SQL => sql`${column} = any(${integers(ids)})`;
const holdsAny = (testIds: number[]): SQL => sql`${testSets.testIds} && ${integers(testIds)}`;

/** `&&` compares every pair, while Postgres hashes a list of this length or more. */
const HASHED_FROM = 9;
const holdsAnyUnindexed = (testIds: number[]): SQL =>
  testIds.length < HASHED_FROM
    ? holdsAny(testIds)
    : sql`exists (select from (select unnest(${testSets.testIds}) as member) members where member = any(${integers(testIds)}))`;

/** The latest executions of one test, whose rows are `testIds`, newest first. */
export async function executionsOfTest(db: Db, testIds: number[], limit: number): Promise<TestRun[]> {
  // Read first: only with the ids can the planner tell whether the repo's latest runs will soon yield enough.
  const sets = await db.select({ id: testSets.id, repoId: testSets.repoId }).from(testSets).where(holdsAny(testIds));
  const setIds = sets.map(({ id }) => id);
  const inSets = db
    .select({ id: runs.id })
    .from(runs)
    .where(and(equals(runs.repoId, sets[0]?.repoId), isAny(runs.setId, setIds), isEvidence))
    .orderBy(...NEWEST_FIRST)
    .limit(limit);
  // A failed suite node, such as [BeforeSuite], may be in no set.
  const failedIn = db
    .select({ id: failures.runId })
    .from(failures)
    .where(inArray(failures.testId, testIds))
    .orderBy(desc(failures.startedAt))
    .limit(limit);
  const failure = db
    .select({ status: failures.status, flakeId: failures.flakeId })
    .from(failures)
    .where(and(eq(failures.runId, runs.id), isAny(failures.testId, testIds)))
    .orderBy(failures.status)
    .limit(1)
    .as('failure');
  const rows = await db
    .select({ run: runRefColumns, status: failure.status, flakeId: failure.flakeId })
    .from(runs)
    .leftJoinLateral(failure, sql`true`)
    .where(sql`${runs.id} = any(array(${inSets}) || array(${failedIn}))`)
    .orderBy(...NEWEST_FIRST)
    .limit(limit);
  return rows.map(({ run, status, flakeId }) => ({ run, outcome: status ?? 'passed', flakeId }));
}

/** `other`: the test, or for a `job` flake the run, failed from another cause. */
export type GridCell = { run: RunRef; outcome: FailureStatus | 'passed' | 'other' };

/**
 * How a flake fared in the latest `depth` runs of each job, newest first. Runs that executed none of its tests are
 * left out. With no `testIds` it is a `job` flake, for which every run counts.
 */
export async function gridCells(
  db: Db,
  flake: { id: string; repo: string; testIds: number[]; jobs: string[] },
  depth: number,
): Promise<GridCell[]> {
  const { id, testIds } = flake;
  const ofRepo = db.select({ id: repos.id }).from(repos).where(eq(repos.name, flake.repo));
  const latest = db
    .select({ id: runs.id, setId: runs.setId })
    .from(runs)
    .where(and(eq(runs.job, jobs.name), eq(runs.source, jobs.source), isEvidence))
    .orderBy(...NEWEST_FIRST)
    .limit(depth)
    .as('latest');
  const recent = db.$with('recent').as(
    db
      .select({ id: latest.id, setId: latest.setId })
      .from(jobs)
      .crossJoinLateral(latest)
      .where(and(inArray(jobs.name, flake.jobs), eq(jobs.repoId, ofRepo))),
  );
  // Each distinct set is unpacked once. Behind `offset 0`, the planner cannot prefer the index over every set.
  const executing = sql`array(
    select id from (
      select ${testSets.id}, ${holdsAnyUnindexed(testIds)} as holds from ${testSets}
      where ${testSets.id} = any(array(select ${recent.setId} from ${recent})) offset 0
    ) sets where holds
  )`;
  const failed = db
    .select({
      status: sql<FailureStatus | null>`min(${failures.status}) filter (where ${failures.flakeId} = ${id})`.as(
        'status',
      ),
      otherwise: sql<boolean | null>`bool_or(${isAny(failures.testId, testIds)})`.as('otherwise'),
    })
    .from(failures)
    .where(eq(failures.runId, runs.id))
    .as('failed');
  const isJobFlake = testIds.length === 0;
  const rows = await db
    .with(recent)
    .select({ run: runRefColumns, result: runs.result, status: failed.status, otherwise: failed.otherwise })
    .from(recent)
    .innerJoin(runs, eq(runs.id, recent.id))
    .crossJoinLateral(failed)
    .where(isJobFlake ? undefined : or(isNotNull(failed.status), sql`${runs.setId} = any(${executing})`))
    .orderBy(...NEWEST_FIRST);
  return rows.map(({ run, result, status, otherwise }) => {
    const failedOtherwise = isJobFlake ? result !== 'success' : otherwise;
    return { run, outcome: status ?? (failedOtherwise ? 'other' : 'passed') };
  });
}
