import { eq, sql } from 'drizzle-orm';
import type { RunRef } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { idsOfSameTest } from '../queries/same-test.js';
import { runRefColumns } from '../runs/refs.js';
import { failures, runs, tests } from '../schema/runs.js';
import { integers, millis, timestamp } from '../sql.js';

const MAX_EARLIER_TESTS = 500;

type Sighting = { name: string; message: string; location: string | null; declaredAt: string | null };
export type FirstFailure = Sighting & { repoId: number; testIds: number[]; run: RunRef };

/** Null for a flake that fails no test. */
export async function loadFirstFailure(db: Db, flakeId: string): Promise<FirstFailure | null> {
  const { repoId, testId, message, location, details } = failures;
  const declaredAt = sql<string | null>`${details}->>'declaredAt'`;
  const [first] = await db
    .select({ repoId, testId, name: tests.name, message, location, declaredAt, run: runRefColumns })
    .from(failures)
    .innerJoin(runs, eq(runs.id, failures.runId))
    .innerJoin(tests, eq(tests.id, testId))
    .where(eq(failures.flakeId, flakeId))
    .orderBy(failures.startedAt, failures.id)
    .limit(1);
  return first?.testId ? { ...first, testIds: await idsOfSameTest(db, first.testId) } : null;
}

/** When a failure's test first ran. Null if it is as old as the records of that job. */
export async function loadFirstRun(db: Db, { run, testIds }: FirstFailure): Promise<Instant | null> {
  const [row] = await queryRows<{ firstRanAt: Instant | null }>(
    db,
    sql`select ${millis(sql`at`)} as "firstRanAt" from (
          select min(started_at) as at from runs where started_at <= ${timestamp(run.startedAt)}
            and set_id in (select id from test_sets where test_ids && ${integers(testIds)})) first
        where exists (select from runs where job = ${run.job} and started_at < first.at and result = 'success' and set_id is not null)`,
  );
  return row?.firstRanAt ?? null;
}

type EarlierTest = Sighting & { testId: number; flakeId: string };

/** The last failure of each test that failed earlier in the same file, and that this run did not execute. The latest first. */
export async function loadEarlierTests(
  db: Db,
  { repoId, testIds, location, run }: FirstFailure,
): Promise<EarlierTest[]> {
  if (!location) return [];
  const ranBeside = sql`select unnest(test_ids) from test_sets
    where id = (select set_id from runs where id = ${run.id}) and test_ids && ${integers(testIds)}`;
  return queryRows(
    db,
    sql`select tests.name, last.message, last.location, last.details->>'declaredAt' as "declaredAt",
          last.test_id as "testId", last.flake_id as "flakeId"
        from (
          select distinct on (test_id) test_id, flake_id, message, location, details, started_at from failures
          where repo_id = ${repoId} and started_at < ${timestamp(run.startedAt)} and flake_id is not null
            and test_id <> all(${integers(testIds)}) and starts_with(location, ${location.replace(/\d+$/, '')})
            and test_id not in (${ranBeside})
          order by test_id, started_at desc) last
        join tests on tests.id = last.test_id
        order by last.started_at desc limit ${MAX_EARLIER_TESTS}`,
  );
}

/** Whether that test never ran beside this failure's, and has since left its branch. */
export async function hasVanished(db: Db, testId: number, { testIds, run }: FirstFailure): Promise<boolean> {
  const holding = sql`select id from test_sets where test_ids @> ${integers([testId])}`;
  const rows = await queryRows(
    db,
    sql`select where not exists (${holding} and test_ids && ${integers(testIds)}) and not exists (
          select from runs where job = ${run.job} and branch is not distinct from ${run.branch} and pulls = '[]'
            and started_at > ${timestamp(run.startedAt)} and set_id in (${holding}))`,
  );
  return rows.length > 0;
}
