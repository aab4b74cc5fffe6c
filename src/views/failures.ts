import type { Context } from '../context.js';
import type { IssueLink } from '../model/issue.js';
import {
  countFailures,
  type FailureFilter,
  type FailureRow,
  findFailure,
  pageFailures,
} from '../store/queries/failures.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { knownFlakes } from './coverage.js';
import { readId } from './ids.js';
import { flakeIdNamed, runNamed } from './names.js';
import { ifShown, scoped } from './scope.js';

/** `issue` is its flake's. `namesNoCause`: its flake is only words that a job ends with, such as a tally of tests. */
export type FailureItem = FailureRow & { issue: IssueLink | null; namesNoCause: boolean };

export async function toFailureItems(context: Context, rows: FailureRow[]): Promise<FailureItem[]> {
  const flakes = await knownFlakes(
    context,
    rows.map(({ flake }) => flake?.id),
  );
  return rows.map((row) => {
    const flake = flakes.get(row.flake?.id ?? '');
    return { ...row, issue: flake?.issue ?? null, namesNoCause: flake?.unfit === 'no-cause' };
  });
}

/** `flake` and `run` take any of their names. */
export type FailureQuery = Omit<FailureFilter, 'run'> & { run?: string | undefined };

/** No run has this id. Like any filter that matches nothing, an unknown run gives an empty list. */
const NO_RUN = 0;

async function filterOf<Query extends FailureQuery>(
  context: Context,
  query: Query,
): Promise<Omit<Query, 'run'> & FailureFilter> {
  const { flake, run, repo } = query;
  return {
    ...(await scoped(context, query)),
    flake: flake && ((await flakeIdNamed(context, flake, { parameter: 'flake', repo })) ?? flake),
    run: run === undefined ? undefined : ((await runNamed(context, run, 'run'))?.id ?? NO_RUN),
  };
}

export async function totalFailures(context: Context, query: FailureQuery): Promise<number> {
  return countFailures(context.db, await filterOf(context, query));
}

export async function listFailures(context: Context, query: FailureQuery & PageRequest): Promise<Page<FailureItem>> {
  const { items, ...cursors } = await pageFailures(context.db, await filterOf(context, query));
  return { items: await toFailureItems(context, items), ...cursors };
}

export async function getFailure(context: Context, id: string): Promise<FailureItem | null> {
  const rowId = readId(id, 'bigint');
  const row = rowId === null ? null : ifShown(context.config, await findFailure(context.db, rowId));
  return row && ((await toFailureItems(context, [row]))[0] ?? null);
}
