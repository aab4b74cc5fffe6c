import type { Breakage } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import type { Streak } from './breakages.js';
import type { Evidence } from './evidence.js';
import type { DayOfPasses, Runs, UnreadRun } from './execution.js';
import { byTime, failed, jobsOf } from './execution.js';

/** A job's record must begin this many of its turns before its first run, and a day at least, to show that it is new. */
const TURNS_BEFORE_FIRST_RUN = 3;

/** `keptSince`: no run from before then is among the evidence, whether or not there was one. */
type FlakeRecord = Pick<Runs, 'unread'> & {
  evidence: Evidence;
  tallies: readonly DayOfPasses[];
  watches: readonly JobWatch[];
  keptSince: Instant;
};

/** The longest time between two runs in a row. */
export function longestPause(runs: readonly RunRef[]): number {
  return Math.max(0, ...runs.map(({ startedAt }, index) => startedAt - (runs[index - 1]?.startedAt ?? startedAt)));
}

/**
 * Whether the record reaches back to the test's first run on the job, as it must to show that the test never passed
 * there. Either the job ran without the test before, or the job is new, and others show that the test can pass.
 */
function showsFirstRun(job: string, { failures }: Streak, record: FlakeRecord): boolean {
  const { evidence, tallies, watches, keptSince } = record;
  const runs = failures.map(({ run }) => run).filter((run) => run.job === job);
  const firstAt = runs[0]?.startedAt ?? 0;
  const earlier = evidence.runs.filter(({ run }) => run.job === job && run.startedAt < firstAt);
  if (earlier.length > 0) return earlier.every(({ outcome }) => outcome === 'absent');
  const watchedSince = Math.max(watches.find((watch) => watch.job === job)?.since ?? firstAt, keptSince);
  const passesElsewhere = tallies.length > 0 || evidence.executions.some((execution) => !failed(execution));
  return passesElsewhere && firstAt - watchedSince > Math.max(DAY, TURNS_BEFORE_FIRST_RUN * longestPause(runs));
}

export function breakageOf(streak: Streak, isOngoing: boolean, record: FlakeRecord): Breakage {
  const { failures, endedBy } = streak;
  const [{ run: firstBad }] = failures;
  const { branch, startedAt: since } = firstBad;
  const jobs = jobsOf(failures);
  const allPasses = record.evidence.executions.filter((execution) => !failed(execution));
  const passes = allPasses.filter(({ run }) => jobs.includes(run.job));
  const earlier = passes.filter((pass) => pass.run.branch === branch && byTime(pass, failures[0]) < 0);
  const lastPasses = [
    ...allPasses.flatMap(({ run, outcome }) => (outcome === 'passed' ? { ...run, lastAt: run.startedAt } : [])),
    ...record.tallies,
  ];
  const lastFailedAt = failures.at(-1)?.run.startedAt ?? since;
  const isAmongFailures = (run: UnreadRun): boolean =>
    jobs.includes(run.job) &&
    (run.branch ?? branch) === branch &&
    run.startedAt > since &&
    run.startedAt < lastFailedAt;
  return {
    length: failures.length,
    since,
    endedAt: endedBy?.run.startedAt ?? null,
    isOngoing,
    jobs,
    lastGood: earlier.at(-1)?.run ?? null,
    firstBad,
    unsupported: passes.length === 0 && jobs.every((job) => showsFirstRun(job, streak, record)),
    passesNearby: lastPasses.some((pass) => pass.branch === branch && pass.lastAt > since && !jobs.includes(pass.job)),
    unreadRuns: record.unread.filter(isAmongFailures).length,
  };
}
