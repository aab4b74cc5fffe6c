import { and, desc, eq, inArray, isNotNull, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { failures, runs, testSets, tests } from '../schema/runs.js';
import { texts } from '../sql.js';
import { keyParts } from './cursor.js';
import { contains, equals, type Filter, isAmong, type RepoScope, repoScope, when, within } from './filters.js';
import { type FlakeRef, flakeRefColumns } from './flakes.js';
import { countRows, type FixedOrder, type Page, type PageRequest, pageFixed, type Slice } from './paging.js';
import { showsVerdict } from './verdict-filter.js';

export type TestRow = { id: number; repo: string; name: string; suite: string | null };

/** How many of a job's latest runs say which tests it has. */
const JOB_RUNS = 20;
/** A branch has many jobs. */
const BRANCH_RUNS = 1000;

/** How many of a test's latest failures say which flakes it has. */
const TEST_FAILURES = 50;

const FIRST_SEEN_FIRST: FixedOrder<TestRow> = {
  name: 'tests',
  direction: 'asc',
  columns: [tests.id],
  key: z.tuple([keyParts.integer]),
  keyOf: ({ id }) => [id],
};

function selectTests(db: Db, { where, orderBy, limit }: Slice): Promise<TestRow[]> {
  return db
    .select({ id: tests.id, repo: repos.name, name: tests.name, suite: tests.suite })
    .from(tests)
    .innerJoin(repos, eq(repos.id, tests.repoId))
    .where(where)
    .orderBy(...orderBy)
    .limit(limit);
}

function ranOn(db: Db, { job, branch }: Filter, inRepo: RepoScope): SQL | undefined {
  if (job === undefined && branch === undefined) return undefined;
  const latestSets = db
    .select({ id: runs.setId })
    .from(runs)
    .where(and(inRepo(runs.repoId), equals(runs.job, job), equals(runs.branch, branch), isNotNull(runs.setId)))
    .orderBy(desc(runs.startedAt))
    .limit(job === undefined ? BRANCH_RUNS : JOB_RUNS);
  const members = db
    .select({ id: sql`unnest(${testSets.testIds})` })
    .from(testSets)
    .where(inArray(testSets.id, latestSets));
  return isAmong(tests.id, members);
}

/** One and the same failure is on the job, on the branch and in the period. */
function failedSince(db: Db, { job, branch }: Filter, since: Instant): SQL {
  const isThere = and(equals(runs.job, job), equals(runs.branch, branch));
  const there = db
    .select({ id: runs.id })
    .from(runs)
    .where(and(isThere, within(runs.startedAt, since)));
  const isSuch = and(within(failures.startedAt, since), isThere && inArray(failures.runId, there));
  return inArray(tests.id, db.select({ id: failures.testId }).from(failures).where(isSuch));
}

/** Of the rows that are one test by `isSameScope`, the one with the fullest suite or package stands for it. */
const isFullest = sql`not exists (
  select from ${tests} fuller
  where fuller.repo_id = ${tests.repoId} and md5(fuller.name) = md5(${tests.name}) and fuller.scope <> ${tests.scope}
    and (${tests.scope} = '' or right(fuller.scope, length(${tests.scope}) + 1) = '/' || ${tests.scope})
  offset 0)`;

/** `job`, `branch`: it ran in their latest runs or, with `since`, has failed there since. `q`: in its name. `verdict`: a flake's. */
async function conditionOf(db: Db, query: Filter): Promise<SQL | undefined> {
  const inRepo = await repoScope(db, query);
  // These can select one row of a test and not its fullest, which then cannot stand for it.
  const ofRows = and(
    query.since === undefined ? ranOn(db, query, inRepo) : failedSince(db, query, query.since),
    query.verdict && (await showsVerdict(db, 'tests', query.verdict, inRepo(flakes.repoId))),
  );
  return and(
    inRepo(tests.repoId),
    when(query.q, (text) => contains(tests.name, text)),
    ofRows ?? isFullest,
  );
}

export async function countTests(db: Db, query: Filter): Promise<number> {
  return countRows(db, sql`select from ${tests} where ${await conditionOf(db, query)}`);
}

export async function pageTests(db: Db, query: Filter & PageRequest): Promise<Page<TestRow>> {
  const filter = await conditionOf(db, query);
  return pageFixed(FIRST_SEEN_FIRST, query, (slice) => selectTests(db, { ...slice, where: and(filter, slice.where) }));
}

export async function findTest(db: Db, id: number): Promise<TestRow | null> {
  const [test] = await selectTests(db, { where: eq(tests.id, id), orderBy: [], limit: 1 });
  return test ?? null;
}

export type TestFlake = { testId: number; flake: FlakeRef | null; lastFailedAt: Instant };

/** What the latest failures of these tests belong to, latest first. */
export function flakesOfTests(db: Db, testIds: number[]): Promise<TestFlake[]> {
  const latest = db
    .select({ flakeId: failures.flakeId, startedAt: failures.startedAt })
    .from(failures)
    .where(eq(failures.testId, tests.id))
    .orderBy(desc(failures.startedAt))
    .limit(TEST_FAILURES)
    .as('latest');
  const lastFailedAt = sql`max(${latest.startedAt})`.mapWith(failures.startedAt);
  return db
    .select({ testId: tests.id, flake: flakeRefColumns, lastFailedAt })
    .from(tests)
    .crossJoinLateral(latest)
    .leftJoin(flakes, eq(flakes.id, latest.flakeId))
    .where(inArray(tests.id, testIds))
    .groupBy(tests.id, flakes.id)
    .orderBy(desc(lastFailedAt), flakes.id);
}

/** Which of these repos have a test by one of these names. */
export async function reposWithTests(db: Db, names: string[]): Promise<string[]> {
  const hashes = sql`array(select md5(unnest(${texts(names)})))`;
  const known = db
    .select({ found: sql`true` })
    .from(tests)
    .where(and(eq(tests.repoId, repos.id), sql`md5(${tests.name}) = any(${hashes})`))
    .limit(1);
  const rows = await db.select({ name: repos.name }).from(repos).where(sql`(${known})`).orderBy(repos.name);
  return rows.map(({ name }) => name);
}
