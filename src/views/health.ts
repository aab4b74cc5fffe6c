import { trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { count } from '../model/phrases.js';
import { type Instant, MINUTE } from '../model/time.js';
import { type IngestStatus, ingestStatus } from '../store/runs/pending.js';
import { turnTimes } from '../store/schedule.js';
import { trackerStatus } from '../store/tracker/lease.js';

/** Several beats of the slowest schedule, so that one slow poll alarms nobody. */
const PATIENCE = 30 * MINUTE;

export type Vitals = IngestStatus & {
  now: Instant;
  firstTickAt: Instant | null;
  lastTickAt: Instant | null;
  /** Whether the configuration names jobs to poll. */
  polls: boolean;
  /** Issue trackers whose last sync went wrong. */
  failingTrackers: number;
};

export async function readVitals({ db, config, now }: Context): Promise<Vitals> {
  const configured = new Set(config.repos.map((repo) => trackerKeyOf(repo)));
  const trackers = await trackerStatus(db);
  const ticks = await turnTimes(db, 'tick');
  return {
    ...(await ingestStatus(db, now())),
    now: now(),
    firstTickAt: ticks?.firstRanAt ?? null,
    lastTickAt: ticks?.ranAt ?? null,
    polls: config.repos.some(({ jobs, actions }) => jobs.length > 0 || actions),
    failingTrackers: trackers.filter(({ repo, error }) => error !== null && configured.has(repo.toLowerCase())).length,
  };
}

/** Why the service is behind, if it is. Anyone may read these, so they name no repo or job. */
export function findDelays(vitals: Vitals): string[] {
  const { now, oldestPendingAt, lastTickAt, oldestPollAt, firstTickAt, polls, failingTrackers } = vitals;
  const overdue = (since: Instant | null, what: string): string[] =>
    since !== null && now - since > PATIENCE ? [`${what} for ${Math.floor((now - since) / MINUTE)} minutes.`] : [];
  return [
    ...overdue(oldestPendingAt, 'A run has waited to be read'),
    ...overdue(lastTickAt, 'The schedule has not run'),
    ...(polls ? overdue(oldestPollAt ?? firstTickAt, 'A job has not been polled') : []),
    ...(vitals.unreadable > 0
      ? [`${count(vitals.unreadable, 'run')} could not be read, and will be tried again.`]
      : []),
    ...(failingTrackers > 0 ? ['The last exchange with GitHub failed; "flakehound doctor" says why.'] : []),
  ];
}
