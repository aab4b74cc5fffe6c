import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { MINUTE } from '../model/time.js';
import { ingestRun } from './ingest.js';
import { discoverJobs, pollJob } from './poll.js';
import { prune } from './prune.js';
import { settle } from './settle.js';
import { inGroupsOf, ingestWork, type Queue, settleWork, type Work } from './work.js';

/** Each costs a few requests, and each message costs money. */
const JOBS_A_MESSAGE = 20;
/** Anything later is left to the schedule, or delayed messages would pile up. */
const LONGEST_DELAY = 2 * MINUTE;

async function sendAgain(queue: Queue, work: Work, delayMs: number): Promise<void> {
  if (delayMs <= LONGEST_DELAY) await queue.send([work], Math.max(delayMs, 0));
}

async function pollJobs(context: Context, queue: Queue, jobs: string[]): Promise<void> {
  for (const job of jobs) {
    if (context.signal?.aborted) return;
    try {
      await queue.send((await pollJob(context, job)).map(ingestWork));
    } catch (error) {
      // Its cursor has not moved, so the next poll makes up for this one.
      context.log.warn('poll failed', { job, error: describeError(error) });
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
      return queue.send(
        inGroupsOf(JOBS_A_MESSAGE, await discoverJobs(context)).map((jobs) => ({ kind: 'poll', jobs })),
      );
    case 'poll':
      return pollJobs(context, queue, work.jobs);
    case 'prune':
      await prune(context);
  }
}
