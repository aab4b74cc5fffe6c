import type { Context } from '../context.js';
import { costlyAmong, costOf } from '../judge/impact.js';
import { InputError } from '../model/errors.js';
import { groupBy } from '../model/group-by.js';
import { day } from '../model/phrases.js';
import { WINDOW_DAYS } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import { loadFlakeFailures } from '../store/flakes/attributions.js';
import type { Filter } from '../store/queries/filters.js';
import { flakesByIds } from '../store/queries/flakes.js';
import {
  countJobs,
  countRunsOfJobs,
  daysOfJob,
  type JobRow,
  type JobRun,
  type JobWindow,
  latestRunsOfJobs,
  pageJobs,
  tallyJobs,
} from '../store/queries/jobs.js';
import { MAX_COUNTED, type Page, type PageRequest, pageSorted } from '../store/queries/paging.js';
import { findRepoId } from '../store/repos.js';
import { type FlakeItem, toFlakeItems } from './flakes.js';
import { scoped } from './scope.js';
import type { Tally } from './tally.js';

/**
 * Its figures cover the `windowDays` UTC days up to its latest run, so that a retired job keeps them. Aborted runs and
 * merge conflicts count for nothing. The first that counts started at `since`.
 */
export type JobItem = JobRow & {
  windowDays: number;
  runs: number;
  passed: number;
  /** From 0 to 1. Null, like the times, for a job with no run. */
  passRate: number | null;
  medianMinutes: number | null;
  since: Instant | null;
  lastRunAt: Instant | null;
  /** Newest first. */
  recent: JobRun[];
};

export type JobDetail = JobItem & {
  /** Only days with a run, oldest first. */
  byDay: (Tally & { day: string })[];
  /** The flakes that cost it most: how many of those runs each showed in, and the length of those that it failed. */
  costliest: { flake: FlakeItem; runs: number; minutesLost: number }[];
};

const LISTED_JOB_RUNS = 20;
const COSTLIEST_SHOWN = 10;

const windowStart = (lastRunAt: Instant): Instant => Date.parse(day(lastRunAt)) - (WINDOW_DAYS - 1) * DAY;

/** Each job's latest runs, and the window that they end. The list, its order and a job's own page all count over it. */
async function windowsOf(
  { db }: Context,
  jobs: JobRow[],
  limit: number,
): Promise<(JobWindow & { recent: JobRun[] })[]> {
  const names = jobs.map(({ name }) => name);
  const latest = groupBy(await latestRunsOfJobs(db, names, limit), ({ job }) => job);
  return jobs.map(({ name, source }) => {
    const recent = latest.get(name)?.filter((run) => run.source === source) ?? [];
    return { name, source, recent, start: windowStart(recent[0]?.startedAt ?? 0) };
  });
}

async function toJobItems(context: Context, jobs: JobRow[]): Promise<JobItem[]> {
  const windows = await windowsOf(context, jobs, LISTED_JOB_RUNS);
  const tallies = await tallyJobs(context.db, windows);
  return jobs.map((job, index) => {
    const { runs = 0, passed = 0, medianMinutes = null, since = null } = tallies[index] ?? {};
    const recent = windows[index]?.recent ?? [];
    return {
      ...{ ...job, windowDays: WINDOW_DAYS, runs, passed, medianMinutes, since, recent },
      passRate: runs > 0 ? passed / runs : null,
      lastRunAt: recent[0]?.startedAt ?? null,
    };
  });
}

export async function totalJobs(context: Context, query: Filter): Promise<number> {
  return countJobs(context.db, await scoped(context, query));
}

export const JOB_SORTS = ['name', 'passRate'] as const;
export type JobQuery = Filter & { sort?: (typeof JOB_SORTS)[number] | undefined };

/** The lowest first, and those with no run last. A rate is not stored, so every job is counted. */
async function pageByPassRate(context: Context, query: Filter & PageRequest): Promise<Page<JobRow>> {
  const { items } = await pageJobs(context.db, { ...query, cursor: undefined, limit: MAX_COUNTED });
  const counts = await countRunsOfJobs(context.db, await windowsOf(context, items, 1));
  const sorted = items
    .map((job, index) => {
      const { runs = 0, passed = 0 } = counts[index] ?? {};
      return { job, runs, rate: runs > 0 ? passed / runs : 2 };
    })
    .sort((a, b) => a.rate - b.rate || b.runs - a.runs)
    .map(({ job }) => job);
  return pageSorted('jobs.passRate', sorted, query);
}

export async function listJobs(context: Context, query: JobQuery & PageRequest): Promise<Page<JobItem>> {
  const asked = await scoped(context, query);
  const { items, ...cursors } = await (query.sort === 'passRate'
    ? pageByPassRate(context, asked)
    : pageJobs(context.db, asked));
  return { items: await toJobItems(context, items), ...cursors };
}

async function costliestOf(context: Context, { name: job, repo, since }: JobItem): Promise<JobDetail['costliest']> {
  const repoId = repo === null ? null : await findRepoId(context.db, repo);
  const failures = repoId === null || since === null ? [] : await loadFlakeFailures(context.db, { repoId, since, job });
  const byFlake = groupBy(
    failures.filter(({ verdict }) => verdict !== 'suspect'),
    ({ flakeId }) => flakeId,
  );
  const costs = (await flakesByIds(context.db, [...byFlake.keys()]))
    .map((row) => ({ row, costly: costlyAmong(row, byFlake.get(row.id) ?? []) }))
    .map(({ row, costly }) => ({ row, cost: { runs: costly.length, minutesLost: costOf(costly).minutesLost } }))
    .filter(({ cost }) => cost.runs > 0)
    .sort(({ cost: a }, { cost: b }) => b.minutesLost - a.minutesLost || b.runs - a.runs);
  const shown = costs.slice(0, COSTLIEST_SHOWN).map(({ row, cost }) => ({ ...row, cost }));
  return (await toFlakeItems(context, shown)).map((flake) => ({ flake, ...flake.cost }));
}

/** Throws if several repos have a job of this name and `repo` does not say which. */
export async function getJob(context: Context, name: string, repo?: string): Promise<JobDetail | null> {
  const { db } = context;
  const [row, namesake] = (await pageJobs(db, await scoped(context, { repo, job: name, limit: 2 }))).items;
  if (row && namesake && row.repo !== namesake.repo) {
    throw new InputError(`repo: is required, since both ${row.repo} and ${namesake.repo} have a job ${name}`);
  }
  const [job] = row ? await toJobItems(context, [row]) : [];
  if (!job) return null;
  const [byDay, costliest] = await Promise.all([
    job.since === null ? [] : daysOfJob(db, job, job.since),
    costliestOf(context, job),
  ]);
  return { ...job, byDay, costliest };
}
