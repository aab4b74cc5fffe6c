import type { Judgement, Resolution } from '../model/judgement.js';
import { DAY, HOUR, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { type Execution, groupBy, jobsOf, QUIET_DAYS, showed, WINDOW_DAYS } from './execution.js';

/** A record lags by the runs that are still going. */
const USUAL_LAG = 12 * HOUR;
/** A job is polled the more seldom the longer it has been idle, so its record may lag by this share of that time. */
const LAG_WHEN_IDLE = 0.2;

/** Nothing tells whether a job that only events bring in is idle or unheard, so a long weekend is not held against it. */
const LAG_OF_EVENTS = 5 * DAY;

/** What a flake's silence is worth. Not having seen it fail is not having seen that it does not. */
export type Silence = Pick<Judgement, 'unwatchedSince' | 'skippedSince'> & {
  /** From when and until when its jobs were watched without a gap, and were not skipping its test. */
  from: Instant;
  until: Instant;
  /** Whether a gap lies among the runs that its old rate and its passes since are taken from. */
  hasGap: boolean;
};

export function isCurrent({ since, until, lastRunAt }: JobWatch, at: Instant): boolean {
  if (until === null) return false;
  if (since === null) return at - until <= LAG_OF_EVENTS;
  return at - until <= USUAL_LAG + LAG_WHEN_IDLE * Math.max(0, until - (lastRunAt ?? until));
}

/** Of a job that only events bring in, we know the runs that we were told of, and nothing of the time after them. */
function recordOf(job: string, watches: readonly JobWatch[], runs: readonly Execution[]): JobWatch {
  const watch = watches.find((each) => each.job === job);
  if (watch && (watch.configured || watch.until !== null)) return watch;
  const until = runs.findLast(({ run }) => run.job === job)?.run.finishedAt ?? null;
  return { source: '', job, configured: false, since: null, until, lastRunAt: until };
}

/** Since when the latest runs of each job that still runs have skipped the test. One PR's skip says nothing. */
function skippedSince(later: readonly Execution[]): Instant | undefined {
  const lanes = [...groupBy(later, ({ run }) => `${run.job} ${run.branch}`).values()];
  const skips = lanes.map((lane) => lane.slice(lane.findLastIndex(({ outcome }) => outcome !== 'skipped') + 1));
  const isKept = (lane: Execution[]): boolean => lane.length > 1 || lane[0]?.run.pulls.length === 0;
  const starts = skips.filter(isKept).flatMap((lane) => lane[0]?.run.startedAt ?? []);
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

/** `runs` are all of the flake's, oldest first, also those that skipped its test or could not be read. */
export function weighSilence(
  runs: readonly Execution[],
  { lastSeen, watches }: { lastSeen: Instant; watches: readonly JobWatch[] },
  at: Instant,
): Silence {
  const windowStart = lastSeen - WINDOW_DAYS * DAY;
  const failures = runs.filter((each) => showed(each) && each.run.startedAt >= windowStart);
  const failing = jobsOf(failures);
  const lanes = new Set(failures.map(({ run }) => `${run.job} ${run.branch}`));
  const ofJobs = runs.filter(({ run }) => failing.includes(run.job));
  const records = failing.map((job) => recordOf(job, watches, ofJobs));
  const gaps = [
    ...ofJobs.flatMap(({ run, outcome }) => (outcome === 'unread' ? run.startedAt : [])),
    // Where a record starts before any run that we hold, the project's history starts too.
    ...records.flatMap(({ job, since }) =>
      since !== null && (ofJobs.find(({ run }) => run.job === job)?.run.startedAt ?? 0) < since ? since : [],
    ),
  ];
  const later = ofJobs.filter(
    ({ run, outcome }) => run.startedAt > lastSeen && outcome !== 'unread' && lanes.has(`${run.job} ${run.branch}`),
  );
  const firstPass = later.findIndex(({ outcome }) => outcome === 'passed' || outcome === 'presumed');
  const skippedUntil = later
    .slice(0, firstPass === -1 ? undefined : firstPass)
    .findLast(({ outcome }) => outcome === 'skipped');
  const lapsed = records.filter((record) => !isCurrent(record, at)).map(({ until }) => until ?? lastSeen);
  const skipped = skippedSince(later);
  return {
    from: Math.max(lastSeen, skippedUntil?.run.startedAt ?? 0, ...gaps),
    until: Math.min(skipped ?? at, ...records.map(({ until }) => until ?? lastSeen)),
    hasGap: gaps.some((gap) => gap >= windowStart),
    ...(lapsed.length > 0 && { unwatchedSince: Math.min(...lapsed) }),
    ...(skipped !== undefined && { skippedSince: skipped }),
  };
}

export function quietIn({ from, until }: Pick<Silence, 'from' | 'until'>): Resolution | null {
  return until - from >= QUIET_DAYS * DAY ? { kind: 'quiet', days: Math.floor((until - from) / DAY) } : null;
}
