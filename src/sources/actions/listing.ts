import pMap from 'p-map';
import picomatch from 'picomatch';
import { z } from 'zod';
import type { ListedRun, Listing, ListRequest } from '../../model/source.js';
import { DAY, type Instant } from '../../model/time.js';
import type { ActionsApi } from './api.js';
import { executedJobs, jobName } from './jobs.js';
import type { WorkflowRun } from './shapes.js';
import { tellsWhatItTests } from './tested-code.js';
import { pathOf } from './urls.js';

/** A run can be re-run for this long, and then keeps its old place in the list. */
const RERUN_WINDOW = 30 * DAY;
/** A routine poll reads this many pages, or back to the last poll. */
const ROUTINE_PAGES = 3;
/** It also looks at this many of the failed runs beyond those pages, taking turns. */
const REVISITS = 10;
/** Each costs a request, of which a Worker's invocation has only so many. */
const RUNS_AN_INSTALMENT = 200;
const RUNS_AT_ONCE = 4;

/** `attempts`: by run id, how many have had their jobs listed. `revisit`: the runs that are likely to be re-run. */
const cursorSchema = z.object({ at: z.number(), attempts: z.record(z.string(), z.int()), revisit: z.array(z.int()) });

/** Whether a workflow's file matches one of the globs, and none of those that start with `!`. */
export function workflowMatcher(globs: string[]): (file: string) => boolean {
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return (file) => matches(file);
}

/** The jobs of its finished attempts. */
export async function jobsOfRun(api: ActionsApi, run: WorkflowRun): Promise<ListedRun[]> {
  const last = run.finishedAttempts;
  const jobs = await api.jobsOf(run.id, (known) => {
    const ofLast = known.filter(({ attempt }) => attempt === last);
    return ofLast.length > 0 && ofLast.every(({ conclusion }) => conclusion !== null);
  });
  return executedJobs(jobs).map((job) => ({
    job: jobName(run.workflow, job),
    build: String(job.id),
    bucket: api.repo,
    path: pathOf(run.id, job.id),
    startedAt: job.startedAt,
  }));
}

/** Newest first, down to those that were created `until`. `isEnough` may end the search sooner. */
async function newestRuns(
  api: ActionsApi,
  workflow: string,
  until: Instant,
  isEnough: (pages: number, oldest: Instant) => boolean,
): Promise<WorkflowRun[]> {
  const found: WorkflowRun[] = [];
  let pages = 0;
  for await (const runs of api.runsOf(workflow)) {
    found.push(...runs);
    const oldest = Math.min(...runs.map(({ createdAt }) => createdAt));
    if (oldest < until || isEnough(++pages, oldest)) break;
  }
  return found;
}

/** The jobs of the runs with an attempt since then, but for the attempts that the cursor has seen. */
export async function listWorkflow(api: ActionsApi, workflow: string, request: ListRequest): Promise<Listing> {
  const { since, now } = request;
  const last = request.cursor ?? request.earlier;
  const cursor = last ? cursorSchema.parse(JSON.parse(last)) : { at: 0, attempts: {}, revisit: [] };
  const isRoutine = request.cursor !== null;
  const isEnough = (pages: number, oldest: Instant): boolean =>
    isRoutine && pages >= ROUTINE_PAGES && oldest < cursor.at;
  const paged = await newestRuns(api, workflow, since - RERUN_WINDOW, isEnough);
  const pagedIds = new Set(paged.map(({ id }) => id));
  const waiting = isRoutine ? cursor.revisit.filter((id) => !pagedIds.has(id)) : [];
  const revisited = await Promise.all(waiting.splice(0, REVISITS).map((id) => api.run(id, { fresh: true })));
  const runs = [...paged, ...revisited.flatMap((run) => run ?? [])].filter(tellsWhatItTests);

  const news = runs.filter(
    (run) => run.lastStartedAt >= since && run.finishedAttempts > (cursor.attempts[run.id] ?? 0),
  );
  const taken = news.slice(0, RUNS_AN_INSTALMENT);
  const jobs = await pMap(taken, (run) => jobsOfRun(api, run), { concurrency: RUNS_AT_ONCE });
  const kept = Object.entries(cursor.attempts).filter(([id]) => isRoutine || pagedIds.has(Number(id)));
  const mayBeRerun = runs.filter(({ isGreen, createdAt }) => !isGreen && createdAt >= now - RERUN_WINDOW);
  const next: typeof cursor = {
    at: now,
    attempts: Object.fromEntries([...kept, ...taken.map((run) => [run.id, run.finishedAttempts])]),
    revisit: [...waiting, ...mayBeRerun.map(({ id }) => id)],
  };
  return { runs: jobs.flat(), cursor: JSON.stringify(next), left: news.length - taken.length };
}
