import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import { DAY, type Instant } from '../model/time.js';
import type { Filter } from '../store/queries/filters.js';
import {
  costliestFlakes,
  countJobs,
  type JobRow,
  type JobRun,
  latestRunsOfJobs,
  pageJobs,
  runsOfJobSince,
  tallyJobs,
} from '../store/queries/jobs.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';
import { scoped } from './scope.js';
import { dayOf, type Tally, tallyBy } from './tally.js';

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
const WINDOW_DAYS = 14;
const COSTLIEST_SHOWN = 10;

const hasFailed = ({ result }: JobRun): boolean => result !== 'success';

const windowStart = (lastRunAt: Instant): Instant => Date.parse(dayOf(lastRunAt)) - (WINDOW_DAYS - 1) * DAY;

/** The list and a job's own page both count here, so they agree. */
async function toJobItems({ db }: Context, jobs: JobRow[]): Promise<JobItem[]> {
  const names = jobs.map(({ name }) => name);
  const latest = await latestRunsOfJobs(db, names, LISTED_JOB_RUNS);
  const recents = jobs.map((job) => latest.filter((run) => run.job === job.name && run.source === job.source));
  const tallies = await tallyJobs(
    db,
    jobs.map((job, index) => ({ ...job, start: windowStart(recents[index]?.[0]?.startedAt ?? 0) })),
  );
  return jobs.map((job, index) => {
    const { runs = 0, passed = 0, medianMinutes = null, since = null } = tallies[index] ?? {};
    const recent = recents[index] ?? [];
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

export async function listJobs(context: Context, query: Filter & PageRequest): Promise<Page<JobItem>> {
  const { items, next } = await pageJobs(context.db, await scoped(context, query));
  return { items: await toJobItems(context, items), next };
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
  const runs = job.since === null ? [] : await runsOfJobSince(db, job, job.since);
  const runIds = runs.map(({ id }) => id);
  const costs = await costliestFlakes(db, runIds, COSTLIEST_SHOWN);
  const flakeIds = costs.map(({ flakeId }) => flakeId);
  const flakes = await flakeItemsOf(context, flakeIds);
  const byDay = tallyBy(runs.toReversed(), ({ startedAt }) => dayOf(startedAt), hasFailed);
  return {
    ...job,
    byDay: byDay.map(([day, tally]) => ({ day, ...tally })),
    costliest: costs.flatMap(({ flakeId, ...cost }) =>
      flakes.filter(({ id }) => id === flakeId).map((flake) => ({ flake, ...cost })),
    ),
  };
}
