import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import type { RunSource } from '../model/source.js';
import { MINUTE } from '../model/time.js';
import { ingestRun } from './ingest.js';
import { claimDueFeeds, claimSearch, discoverFeeds, pollFeed } from './poll.js';
import { prune } from './prune.js';
import { settle } from './settle.js';
import { inGroupsOf, ingestWork, type Queue, settleWork, type Work } from './work.js';

/** Each costs a few requests, and each message costs money. */
const FEEDS_A_MESSAGE = 20;
/** Anything later is left to the schedule, or delayed messages would pile up. */
const LONGEST_DELAY = 2 * MINUTE;

async function sendAgain(queue: Queue, work: Work, delayMs: number): Promise<void> {
  if (delayMs <= LONGEST_DELAY) await queue.send([work], Math.max(delayMs, 0));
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
      await queue.send((await pollFeed(context, source, feed)).map(ingestWork));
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
      if (result.outcome === 'ingested') await queue.send([settleWork(result.repo)]);
      if (result.outcome === 'later') await sendAgain(queue, work, result.delayMs);
      return;
    }
    case 'settle': {
      const repo = findRepo(context.config, work.repo);
      const retryAt = repo ? await settle(context, repo) : null;
      if (retryAt !== null) await sendAgain(queue, work, retryAt - context.now());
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
