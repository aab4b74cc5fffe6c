import { setImmediate, setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import pMap from 'p-map';
import pRetry from 'p-retry';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { firstOfEach } from '../model/group-by.js';
import { count, minute } from '../model/phrases.js';
import { type Listing, meteredIds, RateLimitError, RefusedError, type RunSource } from '../model/source.js';
import { type Instant, SECOND } from '../model/time.js';
import { claimDueRuns, type OwedRun } from '../store/runs/pending.js';
import { type IngestResult, ingestRun } from './ingest.js';
import { judgeDirty } from './judge.js';
import { discoverFeeds, owedRunsSince } from './poll.js';
import { readFurtherBack } from './read-back.js';
import { regroupIfStale } from './regroup.js';
import { searchUpstream } from './upstream.js';

export const DEFAULT_CONCURRENCY = 24;
const JOBS_AT_ONCE = 8;
const RUNS_OF_A_BUNDLE_AT_ONCE = 2;
const RUNS_A_CLAIM = 500;

export type BackfillProgress = { stage: 'listing' | 'ingesting' | 'judging'; done: number; total: number };

/** A run that was not ingested. `failed`: reading it went wrong. Otherwise it has not finished, or never did. */
export type LeftRun = { job: string; build: string; state: 'pending' | 'abandoned'; reason: string; failed: boolean };

type IngestSummary = { ingested: number; dropped: number; left: LeftRun[] };
export type BackfillSummary = IngestSummary & {
  jobs: number;
  unlisted: { job: string; reason: string }[];
  interrupted: boolean;
};

type NamedRun = { id: number; job: string; build: string };
type Options = {
  concurrency?: number;
  onProgress?: (progress: BackfillProgress) => void;
  /** Tells of what the progress cannot show, such as a pause. The same notice may come several times. */
  onNotice?: (notice: string) => void;
  wait?: (ms: number) => Promise<void>;
  /** Called once for each run, with how its last attempt ended. */
  onResult?: (run: NamedRun, result: Exclude<IngestResult, { outcome: 'expanded' }>) => void;
};

/** Outlasts a restart of the database, or a short outage of the bucket. */
function persist<Result>({ signal }: Context, work: () => Promise<Result>): Promise<Result> {
  const shouldRetry = (error: Error): boolean => !signal?.aborted && !(error instanceof RefusedError);
  return pRetry(work, { retries: 6, minTimeout: SECOND / 2, maxTimeout: 8 * SECOND, shouldRetry });
}

/** Waits out a source's rate limit, however long that takes. */
async function patiently<Result>(context: Context, options: Options, work: () => Promise<Result>): Promise<Result> {
  const { signal } = context;
  const { onNotice, wait = (ms) => setTimeout(ms, undefined, { signal }) } = options;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RateLimitError)) throw error;
      onNotice?.(`Waiting for the rate limit until ${minute(context.now() + error.waitMs)} UTC.`);
      await wait(Math.max(error.waitMs, SECOND));
    }
  }
}

/** Stops starting work at shutdown or at the first error, and lets the work under way finish. */
async function forEach<Item>(
  context: Context,
  items: Item[],
  concurrency: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  const guarded = async (item: Item): Promise<void> => {
    // PGlite answers without yielding to the event loop, where signals arrive.
    await setImmediate();
    if (errors.length === 0 && !context.signal?.aborted) await work(item).catch((error) => errors.push(error));
  };
  await pMap(items, guarded, { concurrency });
  // A wait that the shutdown cut short is no error.
  if (errors.length > 0 && !context.signal?.aborted) throw errors[0];
}

/** Reads in full the unsampled runs that this result has made due. One that fails stays due, for the sweep. */
async function followUp(context: Context, result: IngestResult): Promise<void> {
  if (result.outcome !== 'ingested') return;
  for (const id of result.followUps) {
    if (!context.signal?.aborted) await followUp(context, await persist(context, () => ingestRun(context, id)));
  }
}

/** Ingests these runs now. What fails stays pending, for the sweep. */
export async function ingestNow(context: Context, runs: NamedRun[], options: Options = {}): Promise<IngestSummary> {
  const { concurrency = DEFAULT_CONCURRENCY, onProgress, onResult } = options;
  const counts = { ingested: 0, dropped: 0 };
  const left: LeftRun[] = [];
  let [done, total] = [0, runs.length];
  const inTurn = pLimit(concurrency);
  async function ingest(run: NamedRun): Promise<void> {
    const result = await patiently(context, options, async () => {
      const tried = await persist(context, () => ingestRun(context, run.id, { forced: true, inTurn }));
      if (tried.outcome === 'later' && tried.isRateLimited) throw new RateLimitError(tried.reason, tried.delayMs);
      return tried;
    });
    if (result.outcome === 'expanded') {
      total += result.runs.length - 1;
      return forEach(context, result.runs, RUNS_OF_A_BUNDLE_AT_ONCE, ingest);
    }
    if (result.outcome === 'ingested' || result.outcome === 'dropped') counts[result.outcome]++;
    if (result.outcome === 'later' || result.outcome === 'abandoned') {
      const state = result.outcome === 'later' ? 'pending' : 'abandoned';
      left.push({ job: run.job, build: run.build, state, reason: result.reason, failed: result.failed });
    }
    await followUp(context, result);
    onResult?.(run, result);
    onProgress?.({ stage: 'ingesting', done: ++done, total });
  }
  await forEach(context, runs, 2 * concurrency, ingest);
  return { ...counts, left };
}

/** Brings the stored verdicts up to date. Writes nothing to GitHub. */
export async function judgeRepos(context: Context, onProgress?: Options['onProgress']): Promise<void> {
  const { repos } = context.config;
  for (const [done, repo] of repos.entries()) {
    if (context.signal?.aborted) return;
    onProgress?.({ stage: 'judging', done, total: repos.length });
    await persist(context, () => regroupIfStale(context, repo));
    await persist(context, () => judgeDirty(context, repo.repo));
  }
}

/** Ingests every configured job's runs since then, abandoned ones included. Run again, it does what is left. */
export async function backfill(context: Context, options: Options & { since: Instant }): Promise<BackfillSummary> {
  const { since, onProgress } = options;
  const jobs: { source: RunSource; job: string }[] = [];
  for (const source of context.sources) {
    const feeds = await persist(context, () => patiently(context, options, () => discoverFeeds(context, source)));
    jobs.push(...feeds.map((job) => ({ source, job })));
  }
  const unlisted: BackfillSummary['unlisted'] = [];
  const found: { source: RunSource; runs: OwedRun[] }[] = [];
  await forEach(context, jobs, JOBS_AT_ONCE, async ({ source, job }) => {
    const ask = async (list: () => Promise<Listing>): Promise<Listing> => {
      context.signal?.throwIfAborted();
      return patiently(context, options, list);
    };
    try {
      found.push({ source, runs: await persist(context, () => owedRunsSince(context, source, job, since, ask)) });
    } catch (error) {
      unlisted.push({ job, reason: describeError(error) });
    }
    onProgress?.({ stage: 'listing', done: found.length + unlisted.length, total: jobs.length });
  });

  const oldestFirst = (isMetered: boolean): OwedRun[] =>
    found
      .flatMap(({ source, runs }) => (Boolean(source.isMetered) === isMetered ? runs : []))
      .sort((a, b) => a.startedAt - b.startedAt || a.id - b.id);
  const owed = [...oldestFirst(false), ...oldestFirst(true).reverse()];
  const summary = await ingestNow(context, owed, options);
  await judgeRepos(context, onProgress);
  for (const repo of context.config.repos) {
    while (!context.signal?.aborted) {
      const earlier = await readFurtherBack(context, repo);
      if (earlier.length === 0) break;
      options.onNotice?.(`Reading ${count(earlier.length, 'earlier run')}, to find where breakages began.`);
      const { ingested, dropped, left } = await ingestNow(context, earlier, options);
      summary.ingested += ingested;
      summary.dropped += dropped;
      summary.left = firstOfEach([...left, ...summary.left], ({ job, build }) => `${job} ${build}`);
      await judgeRepos(context, onProgress);
    }
    await searchUpstream(context, repo);
  }
  return { ...summary, jobs: jobs.length, unlisted, interrupted: context.signal?.aborted ?? false };
}

/** One attempt at each run that is due now. Returns how many ended in each way. */
export async function ingestDue(
  context: Context,
  onResult?: (result: IngestResult) => void,
): Promise<Record<IngestResult['outcome'], number>> {
  const counts = { ingested: 0, expanded: 0, later: 0, abandoned: 0, dropped: 0, skipped: 0 };
  const now = context.now();
  async function ingest(id: number): Promise<void> {
    const result = await ingestRun(context, id);
    counts[result.outcome]++;
    onResult?.(result);
    const bundled = result.outcome === 'expanded' ? result.runs.map((run) => run.id) : [];
    await forEach(context, bundled, RUNS_OF_A_BUNDLE_AT_ONCE, ingest);
    await followUp(context, result);
  }
  while (!context.signal?.aborted) {
    const due = await claimDueRuns(context.db, now, RUNS_A_CLAIM, meteredIds(context.sources));
    if (due.length === 0) break;
    await forEach(context, due, DEFAULT_CONCURRENCY, ingest);
  }
  return counts;
}
