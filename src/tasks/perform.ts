import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import type { RunSource } from '../model/source.js';
import { type Instant, MINUTE } from '../model/time.js';
import { callsForSettling } from '../store/flakes/verdicts.js';
import { findFeed } from '../store/runs/poll.js';
import { beginSettling, requestSettling } from '../store/schedule.js';
import { explainNext, hasFlakesToExplain } from './explain/index.js';
import { ingestRun } from './ingest.js';
import { claimDueFeeds, claimSearch, discoverFeeds, pollFeed } from './poll.js';
import { prune } from './prune.js';
import { BACKLOG_PAUSE, isCatchingUp, settle } from './settle.js';
import { inGroupsOf, ingestShare, ingestWork, type Queue, settleWork, type Work } from './work.js';

/** Each costs a few requests, and each message costs money. */
const FEEDS_A_MESSAGE = 20;
/** Anything later is left to the schedule, or delayed messages would pile up. */
const LONGEST_DELAY = 2 * MINUTE;

/** However many runs ask, one message at a time is under way for a repo. */
async function askToSettle({ db, now }: Context, queue: Queue, repo: string, at: Instant): Promise<void> {
  const delayMs = Math.max(at - now(), 0);
  if (delayMs <= LONGEST_DELAY && (await requestSettling(db, repo, at, now())))
    await queue.send([settleWork(repo)], delayMs);
}

async function handOutPolls(context: Context, queue: Queue, source: RunSource, beatMs: number): Promise<void> {
  if (await claimSearch(context, source, beatMs)) {
    // A failed search is no reason to stop polling the feeds that are known.
    await discoverFeeds(context, source).catch((error: unknown) =>
      context.log.warn('job search failed', { source: source.id, error: describeError(error) }),
    );
  }
  const groups = inGroupsOf(FEEDS_A_MESSAGE, await claimDueFeeds(context, source, beatMs));
  await queue.send(groups.map((feeds) => ({ kind: 'poll', source: source.id, feeds })));
}

async function pollFeeds(context: Context, queue: Queue, source: RunSource, feeds: string[]): Promise<void> {
  for (const feed of feeds) {
    if (context.signal?.aborted) return;
    try {
      const found = await pollFeed(context, source, feed);
      if (found.length === 0) continue;
      const repo = (await findFeed(context.db, { source: source.id, name: feed }))?.repo;
      await queue.send(ingestShare(repo ?? source.id, found));
    } catch (error) {
      // Its cursor has not moved, so the next poll makes up for this one.
      context.log.warn('poll failed', { job: feed, error: describeError(error) });
    }
  }
}

/** Does what one message asks, and sends the messages that follow from it. */
export async function perform(context: Context, queue: Queue, work: Work): Promise<void> {
  switch (work.kind) {
    case 'ingest': {
      const result = await ingestRun(context, work.runId);
      if (result.outcome === 'later' && result.delayMs <= LONGEST_DELAY) await queue.send([work], result.delayMs);
      if (result.outcome === 'expanded') await queue.send(result.runs.map(({ id }) => ingestWork(id)));
      if (result.outcome !== 'ingested') return;
      await queue.send(result.followUps.map(ingestWork));
      // The next beat counts a pass that is all there is to tell.
      if (!(await callsForSettling(context.db, work.runId))) return;
      const pause = (await isCatchingUp(context, result.repo)) ? BACKLOG_PAUSE : 0;
      return askToSettle(context, queue, result.repo, context.now() + pause);
    }
    case 'settle': {
      const repo = findRepo(context.config, work.repo);
      await beginSettling(context.db, work.repo, context.now());
      const retryAt = repo ? await settle(context, repo, { waitsForFindings: true }) : null;
      if (retryAt !== null) await askToSettle(context, queue, work.repo, retryAt);
      if (repo && (await hasFlakesToExplain(context, repo))) await queue.send([{ kind: 'explain', repo: work.repo }]);
      return;
    }
    case 'explain': {
      const repo = findRepo(context.config, work.repo);
      // Settling brings what was found into the issues, and asks for the next pass.
      if (repo && (await explainNext(context, repo))) await askToSettle(context, queue, work.repo, context.now());
      return;
    }
    case 'discover':
    case 'poll': {
      const source = context.sources.find(({ id }) => id === work.source);
      if (!source) return;
      return work.kind === 'poll'
        ? pollFeeds(context, queue, source, work.feeds)
        : handOutPolls(context, queue, source, work.beatMs);
    }
    case 'prune':
      await prune(context);
  }
}
