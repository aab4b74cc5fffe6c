import { groupBy } from '../model/group-by.js';
import type { Judgement, Resolution } from '../model/judgement.js';
import { QUIET_PERIOD, WINDOW } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { type DayOfPasses, type Execution, jobsOf, laneOf, type Outcome, showed } from './execution.js';
import { watchOf } from './watch.js';

/** What a flake's silence is worth. Not having seen it fail is not having seen that it does not. */
export type Silence = Pick<Judgement, 'jobs' | 'skippedSince'> & {
  /** From when and until when its jobs were watched without a gap, and were not skipping its test. */
  from: Instant;
  until: Instant;
  /** Whether a gap lies among the runs that its old rate and its passes since are taken from. */
  hasGap: boolean;
  /** Whether its test has passed since its last failure, on that branch, or its jobs have without the test. */
  hasPassed: boolean;
};

const GREEN: Outcome[] = ['passed', 'presumed', 'absent'];

/** Since when the latest runs of each job that still runs have skipped the test. One PR's skip says nothing. */
function skippedSince(later: readonly Execution[]): Instant | undefined {
  const lanes = [...groupBy(later, ({ run }) => laneOf(run)).values()];
  const skips = lanes.map((lane) => lane.slice(lane.findLastIndex(({ outcome }) => outcome !== 'skipped') + 1));
  const isKept = (lane: Execution[]): boolean => lane.length > 1 || lane[0]?.run.pulls.length === 0;
  const starts = skips.filter(isKept).flatMap((lane) => lane[0]?.run.startedAt ?? []);
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

/** `runs` are all of the flake's, oldest first, also those that skipped its test or could not be read. */
export function weighSilence(
  runs: readonly Execution[],
  {
    lastSeen,
    watches,
    tallies = [],
  }: { lastSeen: Instant; watches: readonly JobWatch[]; tallies?: readonly DayOfPasses[] },
  at: Instant,
): Silence {
  const windowStart = lastSeen - WINDOW;
  const failures = runs.filter((each) => showed(each) && each.run.startedAt >= windowStart);
  const failing = jobsOf(failures);
  const lanes = new Set(failures.map(({ run }) => laneOf(run)));
  const ofJobs = runs.filter(({ run }) => failing.includes(run.job));
  const records = failing.map((job) => watchOf(job, watches));
  const gaps = [
    ...ofJobs.flatMap(({ run, outcome }) => (outcome === 'unread' ? run.startedAt : [])),
    // Where a record starts before any run that we hold, the project's history starts too.
    ...records.flatMap(({ job, since }) =>
      since !== null && (ofJobs.find(({ run }) => run.job === job)?.run.startedAt ?? 0) < since ? since : [],
    ),
  ];
  const later = ofJobs.filter(
    ({ run, outcome }) => run.startedAt > lastSeen && outcome !== 'unread' && lanes.has(laneOf(run)),
  );
  const firstPass = later.findIndex(({ outcome }) => outcome === 'passed' || outcome === 'presumed');
  const skippedUntil = later
    .slice(0, firstPass === -1 ? undefined : firstPass)
    .findLast(({ outcome }) => outcome === 'skipped');
  const skipped = skippedSince(later);
  const branch = failures.at(-1)?.run.branch ?? null;
  const isSince = (time: Instant, on: string | null): boolean => time > lastSeen && (branch === null || on === branch);
  return {
    from: Math.max(lastSeen, skippedUntil?.run.startedAt ?? 0, ...gaps),
    until: Math.min(skipped ?? at, ...records.map(({ until }) => until ?? lastSeen)),
    hasGap: gaps.some((gap) => gap >= windowStart),
    hasPassed:
      tallies.some((tally) => isSince(tally.lastAt, tally.branch)) ||
      runs.some(({ run, outcome }) => GREEN.includes(outcome) && isSince(run.startedAt, run.branch)),
    jobs: failing,
    ...(skipped !== undefined && { skippedSince: skipped }),
  };
}

/** A suspect has no issue, so nothing waits for its pass. */
export function quietIn(
  { from, until, hasPassed }: Pick<Silence, 'from' | 'until' | 'hasPassed'>,
  isReal: boolean,
): Resolution | null {
  if (until - from < QUIET_PERIOD) return null;
  return { kind: 'quiet', days: Math.floor((until - from) / DAY), ...(isReal && !hasPassed && { lacksPass: true }) };
}
