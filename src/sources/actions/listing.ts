// A listing reads only pages of a workflow's runs, a hundred to the request. Each run's jobs are asked for when its turn comes.

import { z } from 'zod';
import { GitHubError } from '../../github/errors.js';
import type { ListedRun, Listing, ListRequest } from '../../model/source.js';
import { DAY, HOUR, type Instant, MINUTE } from '../../model/time.js';
import { type ActionsApi, type ListPlace, listPlace } from './api.js';
import type { WorkflowRun } from './shapes.js';
import { tellsWhatItTests } from './tested-code.js';
import { bundlePathOf } from './urls.js';

/** A run can be re-run for this long, and then keeps its old place in the list. */
const RERUN_WINDOW = 30 * DAY;
/** One that is still unfinished after this is left to the sweep. */
const LONG_RUN = 12 * HOUR;
/** Most re-runs are of recent runs, and come while people are at work. */
const PAGES_WHILE_ACTIVE = 3;
/** So that one workflow's history leaves requests for reading today's runs. */
const PAGES_AN_INSTALMENT = 10;
/** The sweep looks for re-runs on the older pages, in turn. Time earns it a page, and new runs earn it a round a day. */
const SWEEP = { pageEvery: 30 * MINUTE, pagesARun: RERUN_WINDOW / DAY / 100, mostPages: 100, start: { page: 2 } };

const cursorSchema = z.object({
  at: z.number(),
  /** Runs that last started before then were not wanted. */
  since: z.number(),
  /** The runs that were created before then had finished. */
  settled: z.number(),
  /** Where to go on, if the list has not been read to its end. */
  rest: listPlace.nullable(),
  sweep: z.object({ place: listPlace, earned: z.number() }),
});
type Cursor = z.output<typeof cursorSchema>;

/** `rest` is null if it came to the end of what was wanted. */
type Walk = { runs: WorkflowRun[]; pages: number; rest: ListPlace | null; hasMore: boolean };
type Reach = { pages: number; isEnough: (oldest: Instant, walk: Walk) => boolean };

/** What it has read is kept when a later page fails, as when the rate limit is reached. */
async function walk(api: ActionsApi, workflow: string, from: ListPlace, reach: Reach): Promise<Walk> {
  const done: Walk = { runs: [], pages: 0, rest: from, hasMore: true };
  while (done.rest && done.pages < reach.pages) {
    const page = await api.runsOf(workflow, done.rest).catch((error: unknown) => {
      if (done.pages === 0 || !(error instanceof GitHubError)) throw error;
    });
    if (!page) break;
    done.runs.push(...page.runs);
    done.pages++;
    done.hasMore = page.next !== null;
    done.rest = reach.isEnough(page.oldest, done) ? null : page.next;
  }
  return done;
}

/** Null if it does not hold for this request: it reaches less far back, or the clock has stepped back. */
function cursorFor({ cursor, earlier, since, now }: ListRequest): Cursor | null {
  const last = cursorSchema.safeParse(JSON.parse(cursor ?? earlier ?? 'null')).data;
  return last && last.since <= since && last.at <= now ? last : null;
}

type Progress = { runs: WorkflowRun[]; cursor: Cursor };

async function readNewest(
  api: ActionsApi,
  workflow: string,
  last: Cursor | null,
  { since, now }: ListRequest,
): Promise<Progress & { hasOlder: boolean }> {
  const isNew = ({ createdAt }: WorkflowRun): boolean => last !== null && createdAt > last.at;
  const isEnough = (oldest: Instant, { runs, pages }: Walk): boolean =>
    oldest < since - RERUN_WINDOW ||
    (last !== null && oldest < last.settled && (pages >= PAGES_WHILE_ACTIVE || !runs.some(isNew)));
  const { runs, rest, hasMore } = await walk(api, workflow, { page: 1 }, { pages: PAGES_AN_INSTALMENT, isEnough });
  const hasOlder = hasMore && runs.every(({ createdAt }) => createdAt >= since - RERUN_WINDOW);
  const going = runs.filter(({ finishedAttempts, createdAt }) => finishedAttempts === 0 && createdAt > now - LONG_RUN);
  const earned = last
    ? last.sweep.earned + (now - last.at) / SWEEP.pageEvery + runs.filter(isNew).length * SWEEP.pagesARun
    : 0;
  const cursor = {
    at: now,
    since,
    settled: Math.min(now, ...going.map(({ createdAt }) => createdAt)),
    rest: rest ?? (hasOlder ? (last?.rest ?? null) : null),
    sweep: { place: last?.sweep.place ?? SWEEP.start, earned: Math.min(earned, SWEEP.mostPages) },
  };
  return { runs, cursor, hasOlder: hasOlder && rest === null };
}

async function readRest(api: ActionsApi, workflow: string, cursor: Cursor, from: ListPlace): Promise<Progress> {
  const isEnough = (oldest: Instant): boolean => oldest < cursor.since - RERUN_WINDOW;
  const { runs, rest } = await walk(api, workflow, from, { pages: PAGES_AN_INSTALMENT, isEnough });
  return { runs, cursor: { ...cursor, rest } };
}

async function sweep(api: ActionsApi, workflow: string, cursor: Cursor): Promise<Progress> {
  const { place, earned } = cursor.sweep;
  const isEnough = (oldest: Instant): boolean => oldest < cursor.at - RERUN_WINDOW - DAY;
  const { runs, pages, rest } = await walk(api, workflow, place, { pages: Math.floor(earned), isEnough });
  const isWholeRound = rest === null && place.page === SWEEP.start.page;
  return {
    runs,
    cursor: { ...cursor, sweep: { place: rest ?? SWEEP.start, earned: isWholeRound ? 0 : earned - pages } },
  };
}

async function read(api: ActionsApi, workflow: string, request: ListRequest): Promise<Progress> {
  const last = cursorFor(request);
  if (last?.rest && last.at === request.now) return readRest(api, workflow, last, last.rest);
  const newest = await readNewest(api, workflow, last, request);
  if (!newest.hasOlder) return newest;
  const { cursor } = newest;
  const reading = cursor.rest ? readRest(api, workflow, cursor, cursor.rest) : sweep(api, workflow, cursor);
  const older = await reading.catch((error: unknown) => {
    // The cursor still owes those pages.
    if (error instanceof GitHubError) return { runs: [], cursor };
    throw error;
  });
  return { runs: [...newest.runs, ...older.runs], cursor: older.cursor };
}

/** A bundle for each run with a finished attempt since then, newest first. */
export async function listWorkflow(api: ActionsApi, workflow: string, request: ListRequest): Promise<Listing> {
  const { runs, cursor } = await read(api, workflow, request);
  const bundles = runs
    .filter((run) => tellsWhatItTests(run) && run.finishedAttempts > 0 && run.lastStartedAt >= request.since)
    .map(
      ({ id, finishedAttempts, lastStartedAt }): ListedRun => ({
        job: workflow,
        build: `${id}.${finishedAttempts}`,
        bucket: api.repo,
        path: bundlePathOf(id, finishedAttempts),
        startedAt: lastStartedAt,
        isBundle: true,
      }),
    );
  return { runs: bundles, cursor: JSON.stringify(cursor), hasMore: cursor.rest !== null };
}
