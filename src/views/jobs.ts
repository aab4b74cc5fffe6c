import type { Context } from '../context.js';
import { type Instant, MINUTE } from '../model/time.js';
import type { Filter } from '../store/queries/filters.js';
import {
  costliestFlakes,
  findJob,
  type JobRow,
  type JobRun,
  latestRunsOfJob,
  latestRunsOfJobs,
  pageJobs,
} from '../store/queries/jobs.js';
import type { Page, PageRequest } from '../store/queries/paging.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';
import { dayOf, type Tally, tallyBy } from './tally.js';

/** Its figures cover its latest `runs` runs, less aborted ones and merge conflicts. The first started at `since`. */
export type JobItem = JobRow & {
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
const DETAILED_RUNS = 300;
const COSTLIEST_SHOWN = 10;

const hasFailed = ({ result }: JobRun): boolean => result !== 'success';

function medianMinutes(runs: JobRun[]): number | null {
  const lengths = runs.flatMap(({ startedAt, finishedAt }) => (finishedAt === null ? [] : [finishedAt - startedAt]));
  const median = lengths.sort((a, b) => a - b)[Math.floor(lengths.length / 2)];
  return median === undefined ? null : Math.round(median / MINUTE);
}

function toJobItem(job: JobRow, runs: JobRun[]): JobItem {
  const passed = runs.length - runs.filter(hasFailed).length;
  return {
    ...job,
    runs: runs.length,
    passed,
    passRate: runs.length > 0 ? passed / runs.length : null,
    medianMinutes: medianMinutes(runs),
    since: runs.at(-1)?.startedAt ?? null,
    lastRunAt: runs[0]?.startedAt ?? null,
    recent: runs.slice(0, LISTED_JOB_RUNS),
  };
}

export async function listJobs({ db }: Context, query: Filter & PageRequest): Promise<Page<JobItem>> {
  const { items, next } = await pageJobs(db, query);
  const names = items.map(({ name }) => name);
  const runs = await latestRunsOfJobs(db, names, LISTED_JOB_RUNS);
  const runsOf = (name: string): JobRun[] => runs.filter(({ job }) => job === name);
  return { items: items.map((job) => toJobItem(job, runsOf(job.name))), next };
}

export async function getJob(context: Context, name: string): Promise<JobDetail | null> {
  const { db } = context;
  const job = await findJob(db, name);
  if (!job) return null;
  const runs = await latestRunsOfJob(db, name, DETAILED_RUNS);
  const runIds = runs.map(({ id }) => id);
  const costs = await costliestFlakes(db, runIds, COSTLIEST_SHOWN);
  const flakeIds = costs.map(({ flakeId }) => flakeId);
  const flakes = await flakeItemsOf(context, flakeIds);
  const byDay = tallyBy(runs.toReversed(), ({ startedAt }) => dayOf(startedAt), hasFailed);
  return {
    ...toJobItem(job, runs),
    byDay: byDay.map(([day, tally]) => ({ day, ...tally })),
    costliest: costs.flatMap(({ flakeId, ...cost }) =>
      flakes.filter(({ id }) => id === flakeId).map((flake) => ({ flake, ...cost })),
    ),
  };
}
