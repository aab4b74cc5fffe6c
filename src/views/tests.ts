import type { Context } from '../context.js';
import type { Instant } from '../model/time.js';
import type { Filter } from '../store/queries/filters.js';
import type { FlakeRef } from '../store/queries/flakes.js';
import { executionsOfTest, type TestRun } from '../store/queries/history.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { idsOfSameTest, rowsOfTests } from '../store/queries/same-test.js';
import {
  countTests,
  findTest,
  flakesOfTests,
  pageTests,
  type TestFlake,
  type TestRow,
} from '../store/queries/tests.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';
import { readId } from './ids.js';
import { ifShown, scoped } from './scope.js';
import { type Tally, tallyBy } from './tally.js';

export type TestItem = TestRow & {
  lastFailedAt: Instant | null;
  /** Those of its latest failures. */
  flakes: FlakeRef[];
};

export type TestDetail = Omit<TestItem, 'flakes'> & {
  flakes: FlakeItem[];
  /** Its latest executions on any job, newest first. */
  history: TestRun[];
  /** Over `history`, most failures first. A flaked execution counts as a failure. */
  byJob: (Tally & { job: string })[];
};

const HISTORY_LENGTH = 100;

/** `found` is latest first. */
function toTestItem(test: TestRow, found: TestFlake[]): TestItem {
  const flakes = new Map(found.flatMap(({ flake }) => (flake ? [[flake.id, flake]] : [])));
  return { ...test, lastFailedAt: found[0]?.lastFailedAt ?? null, flakes: [...flakes.values()] };
}

export async function totalTests(context: Context, query: Filter): Promise<number> {
  return countTests(context.db, await scoped(context, query));
}

export async function listTests(context: Context, query: Filter & PageRequest): Promise<Page<TestItem>> {
  const { db } = context;
  const { items, ...cursors } = await pageTests(db, await scoped(context, query));
  const ids = items.map(({ id }) => id);
  const rows = await rowsOfTests(db, ids);
  const found = await flakesOfTests(db, [...new Set([...rows.values()].flat().map(({ id }) => id))]);
  const listed = items.map((test) => {
    const same = rows.get(test.id) ?? [];
    const own = found.filter(({ testId }) => same.some(({ id }) => id === testId));
    return toTestItem(test, own);
  });
  return { items: listed, ...cursors };
}

export async function getTest(context: Context, id: string): Promise<TestDetail | null> {
  const { db } = context;
  const rowId = readId(id, 'integer');
  const row = rowId === null ? null : ifShown(context.config, await findTest(db, rowId));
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
