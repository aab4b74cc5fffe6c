import type { CurrentJudgement, Judgement, Progress } from '../model/judgement.js';
import { words } from '../model/phrases.js';
import type { Instant } from '../model/time.js';
import { DAY, HOUR, MINUTE } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import type { Runs } from './execution.js';
import { caveatOf } from './summary.js';

/** A record lags by the runs that are still going, and by the slowest poll. */
export const USUAL_LAG = 12 * HOUR;
/** A listing that has been owed for longer is failing. */
export const LISTING_TIME = 15 * MINUTE;
/** Nothing tells whether a job that only events bring in is idle or unheard, so a long weekend is not held against it. */
const LAG_OF_EVENTS = 5 * DAY;

/** Whether only events bring the job in, and it was never listed. */
export const isToldOnly = ({ configured, until }: JobWatch): boolean => !configured && until === null;

/** Of a job that only events bring in, we know the runs that we were told of, and nothing of the time after them. */
export function watchOf(job: string, watches: readonly JobWatch[]): JobWatch {
  const watch = watches.find((each) => each.job === job);
  if (watch && !isToldOnly(watch)) return watch;
  const lastRunAt = watch?.lastRunAt ?? null;
  return { source: '', job, configured: false, since: null, until: lastRunAt, listedUntil: null, lastRunAt };
}

const lagOf = (isPolled: boolean): number => (isPolled ? USUAL_LAG : LAG_OF_EVENTS);

/** Whether a record that ends at `until` is too far behind to say anything of the present. */
export function isStale(until: Instant | null, isPolled: boolean, now: Instant): boolean {
  return until === null || now - until > lagOf(isPolled);
}

/** Whether a polled job, or a tracker, may have had news that we have not looked for. */
export const isBehind = (
  { listedUntil, owedSince }: Pick<JobWatch, 'listedUntil' | 'owedSince'>,
  now: Instant,
): boolean => isStale(listedUntil, true, now) || now - (owedSince ?? now) > LISTING_TIME;

/** Whether a job's runs have all been found and read, up to about now. */
export const isWatched = ({ since, until }: JobWatch, now: Instant): boolean => !isStale(until, since !== null, now);

/**
 * Until when a flake can be taken to go on, whatever the gaps: one of the jobs that show it is watched, or has too few
 * unread runs to have ended it. So a gap in another job's record holds up no issue.
 */
export function standsUntil(
  jobs: readonly string[],
  { watches, unread }: { watches: readonly JobWatch[]; unread: Runs['unread'] },
  { lastFailedAt, missing }: Progress,
): Instant {
  const unseen = unread.filter(({ job, startedAt }) => jobs.includes(job) && startedAt > (lastFailedAt ?? 0));
  const ends = jobs.map((job) => {
    const { since, until, listedUntil } = watchOf(job, watches);
    const known = unseen.length < (missing ?? 0) ? (listedUntil ?? until) : until;
    return known === null ? 0 : known + lagOf(since !== null || listedUntil !== null);
  });
  return Math.max(0, ...ends);
}

/** Whether the runs that we lack may have shown the flake gone. */
export function mayBeOver(judgement: Pick<CurrentJudgement, 'unwatchedSince' | 'standsUntil'>, now: Instant): boolean {
  return judgement.unwatchedSince !== null && now > (judgement.standsUntil ?? 0);
}

type Watchable = Pick<Judgement, 'jobs' | 'lastSeen' | 'isSettled' | 'summary' | 'skippedSince' | 'resolution'>;

/** A stored judgement as it stands now, by how far its jobs have been watched. */
export function asOf<Stored extends Watchable>(
  judgement: Stored,
  watches: readonly JobWatch[],
  now: Instant,
): Stored & Pick<CurrentJudgement, 'unwatchedSince'> {
  // No event will ever tell of a job that was replaced.
  const isReplaced = (job: string): boolean =>
    judgement.resolution?.kind === 'retired' && watches.some((watch) => watch.job === job && isToldOnly(watch));
  const awaited = judgement.isSettled ? [] : judgement.jobs.filter((job) => !isReplaced(job));
  const records = awaited.map((job) => watchOf(job, watches));
  const ends = records.filter((watch) => !isWatched(watch, now)).map(({ until }) => until ?? judgement.lastSeen);
  // V8 is many times slower to add to a copy that a spread made, and a repo has thousands of flakes.
  const current = Object.assign({}, judgement, { unwatchedSince: ends.length > 0 ? Math.min(...ends) : null });
  return Object.assign(current, { summary: words(judgement.summary, caveatOf(current)) });
}
