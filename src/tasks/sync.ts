import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { clock, count } from '../model/phrases.js';
import { RateLimitError, type RunSource } from '../model/source.js';
import { MINUTE } from '../model/time.js';
import { ingestStatus, wakePendingRuns } from '../store/runs/pending.js';
import { ingestDue } from './backfill.js';
import { explainRepos } from './explain/index.js';
import type { IngestResult } from './ingest.js';
import { judgeDirty, judgeForIssues } from './judge.js';
import { claimDueFeeds, discoverFeeds, pollFeed } from './poll.js';
import { prune } from './prune.js';
import { readFurtherBack } from './read-back.js';
import { regroupIfStale } from './regroup.js';
import { syncIssues } from './sync-issues.js';
import { keepTime } from './tick.js';
import { WAIT_FOR_FINDINGS } from './tracker/findings.js';

const JOBS_AT_ONCE = 8;
/** How long one repo may spend going on with its issues. The next pass takes up the rest. */
const PATIENCE = 2 * MINUTE;

export type SyncSummary = {
  jobs: number;
  ingested: number;
  pending: number;
  abandoned: number;
  writes: number;
  errors: string[];
};

/** What a sync has done since it polled. */
type Tally = {
  results: IngestResult[];
  writes: number;
  trackerErrors: string[];
  explaining: Map<RepoConfig, Promise<unknown>>;
};

/** Explains for as long as a new issue may wait. What is left goes on meanwhile, and the sync's end waits for it. */
async function explainBriefly(context: Context, repo: RepoConfig, { explaining }: Tally): Promise<void> {
  const explained = explainRepos(context, [repo]);
  explaining.set(repo, explained);
  await Promise.race([explained.catch(() => {}), sleep(WAIT_FOR_FINDINGS, null, { ref: false })]);
}

async function finishIssues(context: Context, repo: RepoConfig, tally: Tally): Promise<void> {
  const deadline = context.now() + PATIENCE;
  const readsAllDue = async (): Promise<boolean> =>
    (await ingestDue(context, (result) => tally.results.push(result))).later === 0;
  while (!context.signal?.aborted) {
    await regroupIfStale(context, repo);
    await judgeForIssues(context, repo);
    if ((await readFurtherBack(context, repo)).length > 0 && (await readsAllDue())) continue;
    const { writes, retryAt, error, awaitsRuns, awaitsFindings } = await syncIssues(context, repo, {
      waitsForFindings: !tally.explaining.has(repo),
    });
    if (awaitsRuns && (await readsAllDue())) continue;
    tally.writes += writes;
    if (awaitsFindings) {
      await explainBriefly(context, repo, tally);
      continue;
    }
    const pause = retryAt ? ` (not tried again before ${clock(retryAt)} UTC)` : '';
    if (error) tally.trackerErrors.push(`${repo.repo}: ${error}${pause}`);
    if (error || retryAt === null || retryAt > deadline) return;
    await sleep(Math.max(retryAt - context.now(), 0));
  }
}

/** Returns how many feeds the source has. What goes wrong costs only that feed, or that search. */
async function pollSource(context: Context, source: RunSource, errors: string[]): Promise<number> {
  const report =
    (what: string) =>
    (error: unknown): undefined => {
      if (error instanceof RateLimitError)
        context.log.warn(`${what} is left to the next sync`, { reason: error.message });
      else errors.push(`${what}: ${describeError(error)}`);
    };
  const found = await discoverFeeds(context, source).catch(report('searching for jobs'));
  const poll = async (feed: string): Promise<void> => {
    if (!context.signal?.aborted) await pollFeed(context, source, feed).catch(report(`polling ${feed}`));
  };
  await pMap(await claimDueFeeds(context, source, null), poll, { concurrency: JOBS_AT_ONCE });
  return found?.length ?? 0;
}

/** What a person must hear of: runs that could not be read, and a repo whose runs seem to have a new name. */
function faultsAmong(results: IngestResult[]): string[] {
  const failed = results.flatMap((result) => ('failed' in result && result.failed ? result.reason : []));
  const renamed = results.flatMap((result) =>
    result.outcome === 'dropped' && result.formerRepo
      ? `runs of ${result.formerRepo}'s jobs were dropped: ${result.reason}. If it was renamed, give its new name, and the old one under "former_names"`
      : [],
  );
  const unread = `${count(failed.length, 'run')} could not be read, and will be tried again: ${failed[0]}`;
  return [...(failed.length > 0 ? [unread] : []), ...new Set(renamed)];
}

/** All that the service does over time, once and in order: for cron, where there is no queue. */
export async function syncOnce(context: Context): Promise<SyncSummary> {
  const errors: string[] = [];
  if (await keepTime(context)) await prune(context);
  let jobs = 0;
  for (const source of context.sources) jobs += await pollSource(context, source, errors);
  if (jobs === 0 && errors.length === 0 && context.config.repos.some((repo) => repo.jobs.length > 0)) {
    errors.push('no job in the bucket matches the configuration\'s "jobs"');
  }
  await wakePendingRuns(context.db, context.now());
  const tally: Tally = { results: [], writes: 0, trackerErrors: [], explaining: new Map() };
  const { results, trackerErrors } = tally;
  await ingestDue(context, (result) => results.push(result));
  for (const repo of context.config.repos) await finishIssues(context, repo, tally);
  for (const repo of context.config.repos) {
    // What one author's PRs show holds up no issue, but a PR's comment may turn on it.
    if ((await judgeDirty(context, repo.repo)) > 0 && trackerErrors.length === 0)
      await finishIssues(context, repo, tally);
  }
  // The rest comes last, so that it delays nothing. What it finds is then edited in.
  await Promise.all(tally.explaining.values());
  const explained = new Set([...tally.explaining.keys(), ...(await explainRepos(context))]);
  for (const repo of trackerErrors.length === 0 ? explained : []) await finishIssues(context, repo, tally);
  const ended = (how: IngestResult['outcome']): number => results.filter(({ outcome }) => outcome === how).length;
  // Those that wait for a rate limit were not even tried.
  const { pending } = await ingestStatus(context.db, context.now());
  const runs = { ingested: ended('ingested'), pending, abandoned: ended('abandoned') };
  return { jobs, ...runs, writes: tally.writes, errors: [...errors, ...faultsAmong(results), ...trackerErrors] };
}
