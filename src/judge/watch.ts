import type { CurrentJudgement, Judgement } from '../model/judgement.js';
import { words } from '../model/phrases.js';
import type { Instant } from '../model/time.js';
import { DAY, HOUR, MINUTE } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { caveatOf } from './summary.js';

/** A record lags by the runs that are still going, and by the slowest poll. */
export const USUAL_LAG = 12 * HOUR;
/** A listing that has been owed for longer is failing. */
export const LISTING_TIME = 15 * MINUTE;
/** Nothing tells whether a job that only events bring in is idle or unheard, so a long weekend is not held against it. */
const LAG_OF_EVENTS = 5 * DAY;

/** Of a job that only events bring in, we know the runs that we were told of, and nothing of the time after them. */
export function watchOf(job: string, watches: readonly JobWatch[]): JobWatch {
  const watch = watches.find((each) => each.job === job);
  if (watch && (watch.configured || watch.until !== null)) return watch;
  const lastRunAt = watch?.lastRunAt ?? null;
  return { source: '', job, configured: false, since: null, until: lastRunAt, listedUntil: null, lastRunAt };
}

/** Whether a record that ends at `until` is too far behind to say anything of the present. */
export function isStale(until: Instant | null, isPolled: boolean, now: Instant): boolean {
  return until === null || now - until > (isPolled ? USUAL_LAG : LAG_OF_EVENTS);
}

/** Whether a polled job, or a tracker, may have had news that we have not looked for. */
export const isBehind = (
  { listedUntil, owedSince }: Pick<JobWatch, 'listedUntil' | 'owedSince'>,
  now: Instant,
): boolean => isStale(listedUntil, true, now) || now - (owedSince ?? now) > LISTING_TIME;

/** Whether a job's runs have all been found and read, up to about now. */
export const isWatched = ({ since, until }: JobWatch, now: Instant): boolean => !isStale(until, since !== null, now);

/** A stored judgement as it stands now, by how far its jobs have been watched. */
export function asOf<Stored extends Pick<Judgement, 'jobs' | 'lastSeen' | 'isSettled' | 'summary' | 'skippedSince'>>(
  judgement: Stored,
  watches: readonly JobWatch[],
  now: Instant,
): Stored & Pick<CurrentJudgement, 'unwatchedSince'> {
  const records = judgement.isSettled ? [] : judgement.jobs.map((job) => watchOf(job, watches));
  const ends = records.filter((watch) => !isWatched(watch, now)).map(({ until }) => until ?? judgement.lastSeen);
  const current = { ...judgement, unwatchedSince: ends.length > 0 ? Math.min(...ends) : null };
  return { ...current, summary: words(judgement.summary, caveatOf(current)) };
}
