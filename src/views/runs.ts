import type { Context } from '../context.js';
import { failuresOfRun } from '../store/queries/failures.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { countRuns, pageRuns, type RunFilter, type RunRow } from '../store/queries/runs.js';
import { type FailureItem, toFailureItems } from './failures.js';
import { runNamed } from './names.js';
import { scoped } from './scope.js';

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

/** By any of its names. */
export async function getRun(context: Context, name: string): Promise<RunDetail | null> {
  const run = await runNamed(context, name);
  if (!run) return null;
  const rows = await failuresOfRun(context.db, run.id, FAILURES_SHOWN + 1);
  const failures = await toFailureItems(context, rows.slice(0, FAILURES_SHOWN));
  return { ...run, failures, moreFailures: rows.length > FAILURES_SHOWN };
}
