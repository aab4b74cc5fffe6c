import type { FixOutcome } from '../advice/fix.js';
import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { headline } from '../group/headline.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { describeLead } from '../issues/lifecycle.js';
import { InputError } from '../model/errors.js';
import type { IssueLink, IssueText } from '../model/issue.js';
import { type FailureRow, latestFailureOf } from '../store/queries/failures.js';
import {
  countFlakes,
  type FlakeFilter,
  type FlakeRow,
  type FlakeTest,
  findFlake,
  flakeIdsStartingWith,
  flakesByIds,
  type JudgedFlake,
  pageFlakes,
  testsOfFlake,
} from '../store/queries/flakes.js';
import { type GridCell, gridCells } from '../store/queries/history.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { findFilingNote } from '../store/tracker/filings.js';
import { draftIssue } from './draft.js';
import { fixOf, issuesOf } from './fixes.js';
import { ifShown, scoped } from './scope.js';
import { type SectionName, subsetOf } from './sections.js';
import { togetherOf } from './together.js';

export type FlakeItem = Omit<FlakeRow, 'latestMessage'> & {
  /** The line that best names its latest error. */
  error: string | null;
  issue: IssueLink | null;
};

/** `cells` are newest first. */
type GridRow = { job: string; cells: GridCell[] };

export type FlakeDetail = JudgedFlake & {
  error: string | null;
  tests: FlakeTest[];
  /** With its full message and steps. Null once all its failures have been pruned. */
  latestFailure: FailureRow | null;
  grid: GridRow[];
  issue: IssueLink | null;
  fix: FixOutcome | null;
  /** Both are set while it has no issue: what would be filed, and why that has not been. */
  draft: IssueText | null;
  notFiled: string | null;
};

const GRID_JOBS = 8;
export const GRID_RUNS = 30;

export async function toFlakeItems(context: Context, rows: FlakeRow[]): Promise<FlakeItem[]> {
  const ids = rows.map(({ id }) => id);
  const issues = await issuesOf(context, ids);
  return rows.map(({ latestMessage, ...flake }) => ({
    ...flake,
    error: latestMessage === null ? null : headline(latestMessage),
    issue: issues.get(flake.id) ?? null,
  }));
}

/** Worst first. Leaves out those not judged yet. */
export async function flakeItemsOf(context: Context, ids: string[]): Promise<FlakeItem[]> {
  if (ids.length === 0) return [];
  return toFlakeItems(context, await flakesByIds(context.db, [...new Set(ids)]));
}

/** `issue`: a number in the configured trackers. */
export type FlakeQuery = FlakeFilter & { section?: SectionName | undefined; issue?: number | undefined };

async function filterOf<Query extends FlakeQuery>(context: Context, query: Query): Promise<Query> {
  const { section, issue } = query;
  const trackers = context.config.repos.map((repo) => trackerOf(repo).toLowerCase());
  return {
    ...(await scoped(context, query)),
    subset: section && (await subsetOf(context, section)),
    tiedTo: issue === undefined ? query.tiedTo : { trackers, number: issue },
  };
}

export async function totalFlakes(context: Context, query: FlakeQuery): Promise<number> {
  return countFlakes(context.db, await filterOf(context, query));
}

export async function listFlakes(context: Context, query: FlakeQuery & PageRequest): Promise<Page<FlakeItem>> {
  const { items, next } = await pageFlakes(context.db, await filterOf(context, query));
  return { items: await toFlakeItems(context, items), next };
}

/** The jobs where it fails most come first; then the busiest of those where it does not. */
async function gridOf(
  { db }: Context,
  { id, repo, kind, judgement }: JudgedFlake,
  tests: FlakeTest[],
): Promise<GridRow[]> {
  if (kind === 'test' && tests.length === 0) return [];
  const rated = judgement.byJob.toSorted((a, b) => b.failures - a.failures || b.executions - a.executions);
  const names = [...rated.map(({ job }) => job), ...judgement.occurrences.map(({ run }) => run.job)];
  const jobs = [...new Set(names)].slice(0, GRID_JOBS);
  const cells = await gridCells(db, { id, repo, jobs, testIds: tests.map((test) => test.id) }, GRID_RUNS);
  return jobs
    .map((job) => ({ job, cells: cells.filter(({ run }) => run.job === job) }))
    .filter((row) => row.cells.length > 0);
}

async function explainNotFiled(context: Context, { id, repo, judgement }: JudgedFlake): Promise<string> {
  const configured = findRepo(context.config, repo);
  if (!configured) return 'Its repository is no longer in the configuration.';
  const undeserving = whyNotFiled(judgement, configured.issues, context.now());
  if (undeserving !== null) return undeserving;
  const lead = (await togetherOf(context, repo)).get(id);
  if (lead) return describeLead({ id: lead, issue: (await issuesOf(context, [lead])).get(lead)?.number ?? null });
  if (configured.issues.mode === 'draft') return 'It deserves an issue, but its repository is in draft mode.';
  const note = await findFilingNote(context.db, trackerOf(configured).toLowerCase(), id);
  return note ?? 'It deserves an issue, and waits for the next sync with GitHub.';
}

/** Like a commit, a flake can be named by the start of its id. */
const SHORT_ID = /^[\da-f]{8,15}$/;

/** The whole id that `text` stands for. Text that stands for none comes back as it is. */
export async function expandFlakeId({ db }: Context, text: string): Promise<string> {
  const given = text.toLowerCase();
  const [id = given, ...others] = SHORT_ID.test(given) ? await flakeIdsStartingWith(db, given) : [];
  if (others.length > 0) throw new InputError(`the ids of several flakes start with ${given}; give more of it`);
  return id;
}

/** After a merge the old id gives the survivor, so the result's `id` may differ. */
export async function getFlake(context: Context, id: string): Promise<FlakeDetail | null> {
  const { config, db } = context;
  const flake = ifShown(config, await findFlake(db, await expandFlakeId(context, id)));
  if (!flake) return null;
  const [tests, latestFailure, issues] = await Promise.all([
    testsOfFlake(db, flake.id),
    latestFailureOf(db, flake.id),
    issuesOf(context, [flake.id]),
  ]);
  const issue = issues.get(flake.id) ?? null;
  const [fix, grid, draft, notFiled] = await Promise.all([
    issue && fixOf(context, flake),
    gridOf(context, flake, tests),
    issue ? null : draftIssue(context, flake.id),
    issue ? null : explainNotFiled(context, flake),
  ]);
  const error = latestFailure && headline(latestFailure.message);
  return { ...flake, error, tests, latestFailure, grid, issue, fix, draft, notFiled };
}
