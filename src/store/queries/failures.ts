import { and, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { FlakeKind } from '../../model/flake.js';
import type { Attribution } from '../../model/judgement.js';
import type { FailureDetails, FailureStatus } from '../../model/results.js';
import type { RunRef } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { attributionOf } from '../flakes/attributions.js';
import { runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { failures, runs, tests } from '../schema/runs.js';
import { survivorOf } from '../sql.js';
import { keyParts } from './cursor.js';
import { failureContains, idsOfFailuresContaining } from './failure-search.js';
import { equals, type Filter, isAmong, repoScope, when, within } from './filters.js';
import { type FlakeRef, flakeRefColumns } from './flakes.js';
import { countRows, type FixedOrder, type Page, type PageRequest, pageFixed, type Slice } from './paging.js';
import { idsOfSameTest } from './same-test.js';

export type FailureRow = {
  id: number;
  repo: string;
  kind: FlakeKind;
  status: FailureStatus;
  /** Both null for a `job` failure. */
  testId: number | null;
  name: string | null;
  suite: string | null;
  location: string | null;
  message: string;
  details: FailureDetails | null;
  /** Null when a rule ignores the failure. */
  flake: FlakeRef | null;
  run: RunRef;
};

/** `since` and `until` bound the run's start. `q`: in the test's name or the message. `verdict`: its flake's. */
export type FailureFilter = Filter & {
  until?: Instant | undefined;
  status?: FailureStatus | undefined;
  pr?: number | undefined;
  flake?: string | undefined;
  test?: number | undefined;
  run?: number | undefined;
};

/** A failure carries its run's start. Sorting by the run's own lets a filter on runs use their index. */
function newestFirst(table: typeof failures | typeof runs): FixedOrder<FailureRow> {
  return {
    name: 'failures',
    direction: 'desc',
    columns: [table.startedAt, failures.id],
    key: z.tuple([keyParts.instant, keyParts.bigint]),
    keyOf: ({ id, run }) => [run.startedAt, id],
  };
}

async function selectFailures(db: Db, { where, orderBy, limit }: Slice): Promise<FailureRow[]> {
  const { id, status, testId, suite, location, message, details } = failures;
  const rows = await db
    .select({
      failure: { id, status, testId, suite, location, message, details },
      repo: repos.name,
      name: tests.name,
      flake: flakeRefColumns,
      run: runRefColumns,
    })
    .from(failures)
    .innerJoin(runs, eq(runs.id, failures.runId))
    .innerJoin(repos, eq(repos.id, failures.repoId))
    .leftJoin(tests, eq(tests.id, failures.testId))
    .leftJoin(flakes, eq(flakes.id, failures.flakeId))
    .where(where)
    .orderBy(...orderBy)
    .limit(limit);
  return rows.map(({ failure, ...rest }) => ({ ...failure, ...rest, kind: failure.testId === null ? 'job' : 'test' }));
}

/** Chooses by id, so that only a page's rows are joined and read. A left join that no condition uses costs nothing. */
function isIn(db: Db, { where, orderBy, limit }: Slice): SQL {
  const chosen = db
    .select({ id: failures.id })
    .from(failures)
    .leftJoin(runs, eq(runs.id, failures.runId))
    .leftJoin(flakes, eq(flakes.id, failures.flakeId))
    .where(where)
    .orderBy(...orderBy)
    .limit(limit);
  return isAmong(failures.id, chosen);
}

const LATEST_SEARCHED = 3000;

/** Common text soon fills a page from the latest failures. Text that does not is rare, and then the index is quick. */
async function searchFailures(db: Db, text: string, slice: Slice): Promise<FailureRow[]> {
  const latest = db
    .select({ id: failures.id, found: sql`${failureContains(text)}`.as('found') })
    .from(failures)
    .leftJoin(runs, eq(runs.id, failures.runId))
    .leftJoin(flakes, eq(flakes.id, failures.flakeId))
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(slice.where)
    .orderBy(...slice.orderBy)
    .limit(LATEST_SEARCHED)
    .as('latest');
  // Takes them in the subquery's order, and so stops reading messages once it has enough.
  const firstFound = db.select({ id: latest.id }).from(latest).where(sql`${latest.found}`).limit(slice.limit);
  const rows = await selectFailures(db, { ...slice, where: isAmong(failures.id, firstFound) });
  if (rows.length === slice.limit) return rows;
  const matching = and(slice.where, isAmong(failures.id, idsOfFailuresContaining(text)));
  return selectFailures(db, { ...slice, where: isIn(db, { ...slice, where: matching }) });
}

function ofFlake(id: string): SQL {
  const survivor = sql`select ${survivorOf(flakes)} from ${flakes} where ${equals(flakes.id, id)}`;
  return sql`${failures.flakeId} = (${survivor})`;
}

const sortedTable = ({ job, pr }: FailureFilter): typeof failures | typeof runs =>
  job === undefined && pr === undefined ? failures : runs;

/** All of the filter but `q`. */
async function conditionOf(db: Db, query: FailureFilter): Promise<SQL | undefined> {
  const inRepo = await repoScope(db, query);
  const table = sortedTable(query);
  return and(
    inRepo(table.repoId),
    equals(runs.branch, query.branch),
    within(table.startedAt, query.since, query.until),
    equals(runs.job, query.job),
    equals(runs.pr, query.pr),
    equals(failures.runId, query.run),
    equals(failures.status, query.status),
    when(query.flake, ofFlake),
    when(query.verdict, (verdicts) => inArray(flakes.verdict, verdicts)),
    query.test === undefined ? undefined : inArray(failures.testId, await idsOfSameTest(db, query.test)),
  );
}

export async function countFailures(db: Db, query: FailureFilter): Promise<number> {
  const found = when(query.q, (text) => isAmong(failures.id, idsOfFailuresContaining(text)));
  return countRows(
    db,
    sql`select from ${failures} left join ${runs} on ${runs.id} = ${failures.runId}
        left join ${flakes} on ${flakes.id} = ${failures.flakeId}
        where ${and(await conditionOf(db, query), found) ?? sql`true`}`,
  );
}

export async function pageFailures(db: Db, query: FailureFilter & PageRequest): Promise<Page<FailureRow>> {
  const filter = await conditionOf(db, query);
  return pageFixed(newestFirst(sortedTable(query)), query, (paged) => {
    const slice = { ...paged, where: and(filter, paged.where) };
    if (query.q !== undefined) return searchFailures(db, query.q, slice);
    return selectFailures(db, { ...slice, where: isIn(db, slice) });
  });
}

export async function findFailure(db: Db, id: number): Promise<FailureRow | null> {
  const [row] = await selectFailures(db, { where: eq(failures.id, id), orderBy: [], limit: 1 });
  return row ?? null;
}

/** In the order of the run's report. */
export function failuresOfRun(db: Db, runId: number, limit: number): Promise<FailureRow[]> {
  const slice = { where: eq(failures.runId, runId), orderBy: [sql`${failures.id}`], limit };
  return selectFailures(db, { ...slice, where: isIn(db, slice) });
}

/** Of a mass failure only the first few keep their details, so this is the first of the latest run. */
export async function latestFailureOf(db: Db, flakeId: string): Promise<FailureRow | null> {
  const latestRun = sql`(
    select ${failures.runId} from ${failures} where ${failures.flakeId} = ${flakeId}
    order by ${failures.startedAt} desc, ${failures.id} desc limit 1
  )`;
  const where = and(eq(failures.runId, latestRun), eq(failures.flakeId, flakeId));
  const slice = { where, orderBy: [sql`${failures.details} is null`, sql`${failures.id}`], limit: 1 };
  const [row] = await selectFailures(db, { ...slice, where: isIn(db, slice) });
  return row ?? null;
}

export type Cause = Pick<FailureRow, 'location' | 'message'> & {
  runId: number;
  flakeId: string | null;
  attribution: Attribution | null;
  test: string | null;
  otherTests: number;
};

/** One row for each flake of each run, however many tests it failed. A failure that a retry hid blocks nothing. */
export function causesOfRuns(db: Db, runIds: number[]): Promise<Cause[]> {
  const { runId, flakeId, location, message } = failures;
  return db
    .selectDistinctOn([runId, flakeId], {
      ...{ runId, flakeId, location, message },
      attribution: attributionOf(failures),
      test: tests.name,
      otherTests: sql<number>`(count(*) over (partition by ${runId}, ${flakeId}))::int - 1`,
    })
    .from(failures)
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(and(inArray(runId, runIds), eq(failures.status, 'failed')))
    .orderBy(runId, flakeId, failures.id);
}
