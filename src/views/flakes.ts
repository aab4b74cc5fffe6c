import { trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { headline } from '../group/headline.js';
import { coveringIssue } from '../issues/adoption/index.js';
import { renderIssue } from '../issues/text/issue.js';
import type { IssueText } from '../model/issue.js';
import type { CurrentJudgement, Judgement } from '../model/judgement.js';
import { isFailing } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import type { Numbered } from '../model/typed-names.js';
import type { KnownUpstream } from '../model/upstream.js';
import { loadLeads } from '../store/flakes/leads.js';
import { loadReport } from '../store/flakes/reports.js';
import { type FailureRow, latestFailureOf } from '../store/queries/failures.js';
import {
  countFlakes,
  type FlakeFilter,
  type FlakeRow,
  type FlakeTest,
  findFlake,
  flakesByIds,
  latestMessages,
  pageFlakes,
  testsOfFlake,
} from '../store/queries/flakes.js';
import { type GridCell, gridCells } from '../store/queries/history.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { loadCandidates } from '../store/tracker/mirror.js';
import type { Covered } from './coverage.js';
import { followersIn, withCoverage } from './coverage.js';
import { flakeIdNamed, trackerIssueOf } from './names.js';
import { mayQuoteLogs } from './privacy.js';
import { textOptions } from './repo.js';
import { scoped } from './scope.js';
import { type SectionName, subsetsOf } from './sections.js';
import { splitOffAmong } from './splits.js';
import { upstreamOf } from './upstream.js';

export type FlakeItem = FlakeRow &
  Covered & {
    /** The line that best names its latest error. */
    error: string | null;
    upstream: KnownUpstream | null;
  };

/** `cells` are newest first. `fixedAt` is set if the fix is known to have reached the job's branch. */
type GridRow = { job: string; cells: GridCell[]; fixedAt?: Instant | undefined };

export type FlakeDetail = FlakeItem &
  CurrentJudgement & {
    tests: FlakeTest[];
    /** With its full message and steps. Null once all its failures have been pruned. */
    latestFailure: FailureRow | null;
    grid: GridRow[];
    /** The others that it fails together with: the lead first. Bounded. */
    together: FlakeItem[];
    /** How many others there are. */
    togetherCount: number;
    /** While it has no issue, the one that would be filed. */
    draft: IssueText | null;
  };

const TOGETHER_SHOWN = 50;
const GRID_JOBS = 8;
export const GRID_RUNS = 30;

/** The telling line of each flake's latest failure. */
export async function errorsOf({ db }: Context, ids: string[]): Promise<Map<string, string>> {
  return new Map([...(await latestMessages(db, ids))].map(([id, message]) => [id, headline(message)]));
}

/** Adds what a list shows to flakes that have their coverage. */
export async function itemsOfCovered<Flake extends FlakeRow & Covered>(
  context: Context,
  flakes: Flake[],
): Promise<(Flake & FlakeItem)[]> {
  const ids = flakes.map(({ id }) => id);
  const [upstream, errors] = await Promise.all([upstreamOf(context, ids), errorsOf(context, ids)]);
  return flakes.map((flake) => ({
    ...flake,
    error: errors.get(flake.id) ?? null,
    upstream: upstream.get(flake.id) ?? null,
  }));
}

export async function toFlakeItems<Row extends FlakeRow>(context: Context, rows: Row[]): Promise<(Row & FlakeItem)[]> {
  return itemsOfCovered(context, await withCoverage(context, rows));
}

/** Worst first. Leaves out those not judged yet. */
export async function flakeItemsOf(context: Context, ids: string[]): Promise<FlakeItem[]> {
  if (ids.length === 0) return [];
  return toFlakeItems(context, await flakesByIds(context.db, [...new Set(ids)]));
}

export type FlakeQuery = FlakeFilter & { section?: SectionName | undefined; issue?: Numbered | undefined };

async function filterOf<Query extends FlakeQuery>(context: Context, query: Query): Promise<Query> {
  const { section, issue } = query;
  const scope = await scoped(context, query);
  return {
    ...scope,
    subset: section && (await subsetsOf(context, scope)(section)),
    tiedTo: issue && trackerIssueOf(context, issue),
  };
}

export async function totalFlakes(context: Context, query: FlakeQuery): Promise<number> {
  return countFlakes(context.db, await filterOf(context, query));
}

export async function listFlakes(context: Context, query: FlakeQuery & PageRequest): Promise<Page<FlakeItem>> {
  const { items, ...cursors } = await pageFlakes(context.db, await filterOf(context, query));
  return { items: await toFlakeItems(context, items), ...cursors };
}

/** The jobs where it fails most come first; then the busiest of those where it does not. */
async function gridOf(
  { db }: Context,
  { id, repo, kind, byJob, occurrences }: FlakeRow & Judgement,
  tests: FlakeTest[],
): Promise<GridRow[]> {
  if (kind === 'test' && tests.length === 0) return [];
  const rated = byJob.toSorted((a, b) => b.failures - a.failures || b.executions - a.executions);
  const names = [...rated.map(({ job }) => job), ...occurrences.map(({ run }) => run.job)];
  const jobs = [...new Set(names)].slice(0, GRID_JOBS);
  const cells = await gridCells(db, { id, repo, jobs, testIds: tests.map((test) => test.id) }, GRID_RUNS);
  return jobs
    .map((job) => ({ job, cells: cells.filter(({ run }) => run.job === job) }))
    .filter((row) => row.cells.length > 0);
}

/**
 * The issue that we would write for a flake that has none. The sync looks for a person's report only once a flake may
 * be filed, so this looks too: nobody should be offered to file what is reported already.
 */
async function draftOf(
  context: Context,
  flake: FlakeItem & CurrentJudgement,
  followers: string[],
): Promise<Pick<FlakeDetail, 'draft' | 'filing'>> {
  const { db, now } = context;
  const { id, repo, filing, upstream } = flake;
  const report = flake.issue ? null : await loadReport(db, id, flake, followers);
  if (!report) return { draft: null, filing };
  const options = { ...textOptions(context, repo), quoteLogs: await mayQuoteLogs(context, repo) };
  const theirs = isFailing(flake.verdict) ? await loadCandidates(db, trackerKeyOf(options.repo), now()) : [];
  const splitOff = await splitOffAmong(
    db,
    theirs.map((issue) => ({ flakeId: id, issue })),
  );
  const reported = coveringIssue(
    report,
    theirs.filter((issue) => issue.state === 'open' && !issue.gone && !splitOff.some((each) => each.issue === issue)),
  );
  return {
    draft: renderIssue({ ...report, upstream: upstream ?? undefined }, options),
    filing: reported ? { state: 'covered', why: `#${reported.number} reports it.` } : filing,
  };
}

/** By any of its names. After a merge the old id gives the survivor. */
export async function getFlake(context: Context, name: string, repo?: string): Promise<FlakeDetail | null> {
  const { db } = context;
  const id = await flakeIdNamed(context, name, { repo });
  const row = id === null ? null : await findFlake(db, id);
  const [flake] = row ? await toFlakeItems(context, [row]) : [];
  if (!flake) return null;
  const [tests, latestFailure, leads] = await Promise.all([
    testsOfFlake(db, flake.id),
    latestFailureOf(db, flake.id),
    loadLeads(db, [flake.repo]),
  ]);
  const lead = flake.company.lead?.id ?? flake.id;
  const others = [lead, ...followersIn(leads, lead)].filter((each) => each !== flake.id);
  const [grid, draft, together] = await Promise.all([
    gridOf(context, flake, tests),
    draftOf(context, flake, followersIn(leads, flake.id)),
    flakeItemsOf(context, others.slice(0, TOGETHER_SHOWN)),
  ]);
  const { fix } = flake;
  return {
    ...{ ...flake, ...draft, tests, latestFailure },
    grid: grid.map((row) => ({
      ...row,
      fixedAt: fix?.branches.includes(row.cells[0]?.run.branch ?? null) ? fix.at : undefined,
    })),
    together: together.sort((a, b) => Number(b.id === lead) - Number(a.id === lead)),
    togetherCount: others.length,
  };
}
