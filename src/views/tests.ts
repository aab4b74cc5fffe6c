import type { Context } from '../context.js';
import type { Instant } from '../model/time.js';
import type { Filter } from '../store/queries/filters.js';
import type { FlakeRef } from '../store/queries/flakes.js';
import { type Execution, executionsOfTest } from '../store/queries/history.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { idsOfSameTest, type Namesake, rowsOfTests } from '../store/queries/same-test.js';
import { findTest, flakesOfTests, pageTests, type TestFlake, type TestRow } from '../store/queries/tests.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';
import { readId } from './ids.js';
import { type Tally, tallyBy } from './tally.js';

export type TestItem = TestRow & {
  lastFailedAt: Instant | null;
  /** Those of its latest failures. */
  flakes: FlakeRef[];
};

export type TestDetail = Omit<TestItem, 'flakes'> & {
  flakes: FlakeItem[];
  /** Its latest executions on any job, newest first. */
  history: Execution[];
  /** Over `history`, most failures first. A flaked execution counts as a failure. */
  byJob: (Tally & { job: string })[];
};

const HISTORY_LENGTH = 100;

/** `found` is latest first. */
function toTestItem(test: TestRow, found: TestFlake[]): TestItem {
  const flakes = new Map(found.flatMap(({ flake }) => (flake ? [[flake.id, flake]] : [])));
  return { ...test, lastFailedAt: found[0]?.lastFailedAt ?? null, flakes: [...flakes.values()] };
}

/** Of the rows that are one test, the one with the fullest suite or package stands for it. */
function isFullest(id: number, rows: Namesake[]): boolean {
  const own = rows.find((row) => row.id === id)?.scope ?? '';
  return rows.every(({ scope }) => scope.length <= own.length);
}

export async function listTests({ db }: Context, query: Filter & PageRequest): Promise<Page<TestItem>> {
  const { items, next } = await pageTests(db, query);
  const ids = items.map(({ id }) => id);
  const rows = await rowsOfTests(db, ids);
  const found = await flakesOfTests(db, [...new Set([...rows.values()].flat().map(({ id }) => id))]);
  // These filters can select one row of a test and not its fullest, which then cannot stand for it.
  const selectsRows = (query.job ?? query.since ?? query.verdict) !== undefined;
  const listed = items.flatMap((test) => {
    const same = rows.get(test.id) ?? [];
    const own = found.filter(({ testId }) => same.some(({ id }) => id === testId));
    return selectsRows || isFullest(test.id, same) ? [toTestItem(test, own)] : [];
  });
  return { items: listed, next };
}

export async function getTest(context: Context, id: string): Promise<TestDetail | null> {
  const { db } = context;
  const rowId = readId(id, 'integer');
  const row = rowId === null ? null : await findTest(db, rowId);
  if (!row) return null;
  const ids = await idsOfSameTest(db, row.id);
  const [found, history] = await Promise.all([flakesOfTests(db, ids), executionsOfTest(db, ids, HISTORY_LENGTH)]);
  const test = toTestItem(row, found);
  const flakeIds = test.flakes.map((flake) => flake.id);
  const byJob = tallyBy(
    history,
    ({ run }) => run.job,
    ({ outcome }) => outcome !== 'passed',
  )
    .map(([job, tally]) => ({ job, ...tally }))
    .sort((a, b) => b.failures - a.failures || b.executions - a.executions);
  return { ...test, flakes: await flakeItemsOf(context, flakeIds), history, byJob };
}
