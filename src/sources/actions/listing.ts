import pMap from 'p-map';
import picomatch from 'picomatch';
import { z } from 'zod';
import { DAY, HOUR, type Instant } from '../../model/time.js';
import type { ActionsApi } from './api.js';
import { executedJobs, jobName } from './jobs.js';
import type { WorkflowRun } from './shapes.js';
import { tellsWhatItTests } from './tested-code.js';
import { pathOf } from './urls.js';

/** A run can be re-run for this long, and then keeps its old place in the list. */
const RERUN_WINDOW = 30 * DAY;
/** A routine poll reads this many pages, or back to the last poll. Older re-runs wait for a thorough one. */
const ROUTINE_PAGES = 3;
const THOROUGH_EVERY = 3 * HOUR;
/** Each costs a request, of which a Worker's invocation has only so many. The next poll goes on. */
const RUNS_A_POLL = 200;
const RUNS_AT_ONCE = 4;

export type ListedJob = { job: string; build: string; path: string; startedAt: Instant };

/** `attempts`: by run id, how many attempts have had their jobs listed. */
const cursorSchema = z.object({
  polledAt: z.number(),
  thoroughAt: z.number(),
  attempts: z.record(z.string(), z.int()),
});
export type Cursor = z.output<typeof cursorSchema>;

export const parseCursor = (text: string | null): Cursor =>
  text === null ? { polledAt: 0, thoroughAt: 0, attempts: {} } : cursorSchema.parse(JSON.parse(text));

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
export async function jobsOfRun(api: ActionsApi, run: WorkflowRun): Promise<ListedJob[]> {
  const last = run.finishedAttempts;
  const jobs = await api.jobsOf(run.id, (known) => {
    const ofLast = known.filter(({ attempt }) => attempt === last);
    return ofLast.length > 0 && ofLast.every(({ conclusion }) => conclusion !== null);
  });
  return executedJobs(jobs).map((job) => ({
    job: jobName(run.workflow, job),
    build: String(job.id),
    path: pathOf(run.id, job.id),
    startedAt: job.startedAt,
  }));
}

/** The runs with an attempt that started since then, newest first. `isEnough` may end the search early. */
export async function runsSince(
  api: ActionsApi,
  workflow: string,
  since: Instant,
  isEnough = (_pages: number, _oldest: Instant): boolean => false,
): Promise<WorkflowRun[]> {
  const found: WorkflowRun[] = [];
  let pages = 0;
  for await (const runs of api.runsOf(workflow)) {
    found.push(
      ...runs.filter((run) => run.lastStartedAt >= since && run.finishedAttempts > 0 && tellsWhatItTests(run)),
    );
    const oldest = Math.min(...runs.map(({ createdAt }) => createdAt));
    if (oldest < since - RERUN_WINDOW || isEnough(++pages, oldest)) break;
  }
  return found;
}

/** The jobs of the attempts that have finished since the cursor was made. `behind`: more are left for the next poll. */
export async function pollWorkflow(
  api: ActionsApi,
  workflow: string,
  { since, now, cursor }: { since: Instant; now: Instant; cursor: Cursor },
): Promise<{ jobs: ListedJob[]; cursor: Cursor; behind: boolean }> {
  const isThorough = now - cursor.thoroughAt >= THOROUGH_EVERY;
  const isEnough = (pages: number, oldest: Instant): boolean =>
    !isThorough && pages >= ROUTINE_PAGES && oldest < cursor.polledAt;
  const runs = await runsSince(api, workflow, since, isEnough);
  const news = runs.filter(({ id, finishedAttempts }) => finishedAttempts > (cursor.attempts[id] ?? 0));
  const taken = news.slice(0, RUNS_A_POLL);
  const jobs = await pMap(taken, (run) => jobsOfRun(api, run), { concurrency: RUNS_AT_ONCE });

  const listed = new Set(runs.map(({ id }) => String(id)));
  const kept = Object.entries(cursor.attempts).filter(([id]) => !isThorough || listed.has(id));
  const attempts = Object.fromEntries([...kept, ...taken.map((run) => [run.id, run.finishedAttempts])]);
  const behind = taken.length < news.length;
  const thoroughAt = behind ? 0 : isThorough ? now : cursor.thoroughAt;
  return { jobs: jobs.flat(), cursor: { polledAt: now, thoroughAt, attempts }, behind };
}
