import type { Context } from '../context.js';
import type { RunAddress } from '../model/run.js';
import { failuresOfRun } from '../store/queries/failures.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { countRuns, findRun, pageRuns, type RunFilter, type RunRow } from '../store/queries/runs.js';
import { type FailureItem, toFailureItems } from './failures.js';
import { readId } from './ids.js';
import { ifShown, scoped } from './scope.js';

export type RunItem = RunRow;

export type RunDetail = RunItem & {
  /** In the order of its report. */
  failures: FailureItem[];
  /** It has more than are shown; the list of failures, filtered by `run`, has them all. */
  moreFailures: boolean;
};

const FAILURES_SHOWN = 100;

export async function totalRuns(context: Context, query: RunFilter): Promise<number> {
  return countRuns(context.db, await scoped(context, query));
}

export async function listRuns(context: Context, query: RunFilter & PageRequest): Promise<Page<RunItem>> {
  return pageRuns(context.db, await scoped(context, query));
}

/** By its id, or by its job and build. */
export async function getRun(
  context: Context,
  id: string | Pick<RunAddress, 'job' | 'build'>,
): Promise<RunDetail | null> {
  const key = typeof id === 'string' ? readId(id, 'bigint') : id;
  const run = key === null ? null : ifShown(context.config, await findRun(context.db, key));
  if (!run) return null;
  const rows = await failuresOfRun(context.db, run.id, FAILURES_SHOWN + 1);
  const failures = await toFailureItems(context, rows.slice(0, FAILURES_SHOWN));
  return { ...run, failures, moreFailures: rows.length > FAILURES_SHOWN };
}
