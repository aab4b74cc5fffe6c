import { type FilingCase, filingCase } from '../advice/filing.js';
import type { FixOutcome } from '../advice/fix.js';
import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { headline } from '../group/headline.js';
import { InputError } from '../model/errors.js';
import type { IssueLink, IssueText } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import type { KnownUpstream } from '../model/upstream.js';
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
import { type Company, followersIn, leadsAmong, withCompany } from './company.js';
import { draftIssue } from './draft.js';
import { fixOf, issuesOf } from './fixes.js';
import { ifShown, scoped } from './scope.js';
import { type SectionName, subsetOf } from './sections.js';
import { upstreamOf } from './upstream.js';

export type FlakeItem = Omit<FlakeRow, 'latestMessage'> & {
  /** The line that best names its latest error. */
  error: string | null;
  issue: IssueLink | null;
  upstream: KnownUpstream | null;
  /** It takes the runs of all the repo's live flakes to tell, so only some views have it. */
  company?: Company;
};

/** `cells` are newest first. `fixedAt` is set if the fix is known to have reached the job's branch. */
type GridRow = { job: string; cells: GridCell[]; fixedAt?: Instant | undefined };

export type FlakeDetail = JudgedFlake & {
  error: string | null;
  tests: FlakeTest[];
  /** With its full message and steps. Null once all its failures have been pruned. */
  latestFailure: FailureRow | null;
  grid: GridRow[];
  issue: IssueLink | null;
  upstream: KnownUpstream | null;
  fix: FixOutcome | null;
  company: Company;
  /** The others that it fails together with: the lead first. Bounded. */
  together: FlakeItem[];
  /** How many others there are. */
  togetherCount: number;
  /** These are set while it has no issue: what would be filed, and why that has not been, and how strong the case is. */
  draft: IssueText | null;
  notFiled: string | null;
  filing: FilingCase['state'] | null;
};

const TOGETHER_SHOWN = 50;
const GRID_JOBS = 8;
export const GRID_RUNS = 30;

export async function toFlakeItems(context: Context, rows: FlakeRow[]): Promise<FlakeItem[]> {
  const ids = rows.map(({ id }) => id);
  const issues = await issuesOf(context, ids);
  const upstream = await upstreamOf(context, ids);
  return rows.map(({ latestMessage, ...flake }) => ({
    ...flake,
    error: latestMessage === null ? null : headline(latestMessage),
    issue: issues.get(flake.id) ?? null,
    upstream: upstream.get(flake.id) ?? null,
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

/** A page of the list, with what goes with what. */
export async function listFlakesInCompany(context: Context, query: FlakeQuery & PageRequest): Promise<Page<FlakeItem>> {
  const { items, next } = await listFlakes(context, query);
  return { items: await withCompany(context, items, await leadsAmong(context, items)), next };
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

function caseOf(
  { config, now }: Context,
  { repo, judgement }: JudgedFlake,
  { lead, held }: Company,
): FilingCase | null {
  const settings = findRepo(config, repo)?.issues;
  const covering = lead && { id: lead.id, issue: lead.issue?.number ?? null };
  return settings ? filingCase(judgement, { config: settings, now: now(), lead: covering, note: held }) : null;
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
  const [tests, latestFailure, issues, leads] = await Promise.all([
    testsOfFlake(db, flake.id),
    latestFailureOf(db, flake.id),
    issuesOf(context, [flake.id]),
    leadsAmong(context, [flake]),
  ]);
  const issue = issues.get(flake.id) ?? null;
  const lead = leads.get(flake.id) ?? flake.id;
  const others = [lead, ...followersIn(leads, lead)].filter((each) => each !== flake.id);
  const [fix, grid, draft, together, [member]] = await Promise.all([
    issue && fixOf(context, flake),
    gridOf(context, flake, tests),
    issue ? null : draftIssue(context, flake.id, leads),
    flakeItemsOf(context, others.slice(0, TOGETHER_SHOWN)),
    withCompany(context, [{ ...flake, verdict: flake.judgement.verdict, issue }], leads),
  ]);
  const company = member?.company ?? { lead: null, followers: 0, held: null };
  const filing = issue ? null : caseOf(context, flake, company);
  return {
    ...{ ...flake, tests, latestFailure, issue, fix, draft, company },
    grid: grid.map((row) => ({
      ...row,
      fixedAt: fix?.branches.includes(row.cells[0]?.run.branch ?? null) ? fix.at : undefined,
    })),
    error: latestFailure && headline(latestFailure.message),
    together: together.sort((a, b) => Number(b.id === lead) - Number(a.id === lead)),
    togetherCount: others.length,
    upstream: (await upstreamOf(context, [flake.id])).get(flake.id) ?? null,
    notFiled: filing?.why ?? null,
    filing: filing?.state ?? null,
  };
}
