import { DAY, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { longestPause } from './breakage-facts.js';
import { brokenJobs, type Streak, showEnd } from './breakages.js';
import type { DayOfPasses, Execution } from './execution.js';
import { failed, jobsOf } from './execution.js';
import { sum } from './rates.js';
import type { Silence } from './silence.js';
import { isWatched } from './watch.js';

/** A job that has missed this many of its turns, and a day at least, has stopped. */
const TURNS_MISSED = 3;
const MIN_PASSES = 10;

type JobRecord = { executions: readonly Execution[]; tallies: readonly DayOfPasses[]; watches: readonly JobWatch[] };

/**
 * The passes in other jobs since a breakage's own jobs were seen to stop running, as when the next version's job
 * replaces them. Null if they have not stopped, or too few passes show that the test works without them.
 */
export function passesSinceRetired(
  { failures }: Streak,
  { executions, tallies, watches }: JobRecord,
  at: Instant,
): number | null {
  const jobs = brokenJobs(failures);
  const runs = failures.map(({ run }) => run).filter(({ job }) => jobs.includes(job));
  const turn = longestPause(runs);
  const records = watches.filter(({ job }) => jobs.includes(job));
  const stoppedAt = Math.max(...records.map(({ lastRunAt }) => lastRunAt ?? 0));
  const hasStopped = (watch: JobWatch): boolean =>
    isWatched(watch, at) &&
    (watch.since ?? 0) <= stoppedAt &&
    (watch.until ?? 0) - stoppedAt > Math.max(DAY, TURNS_MISSED * turn);
  if (records.length < jobs.length || !records.every(hasStopped)) return null;
  // A presubmit of a quiet branch is only waiting for its next PR.
  const [{ run: first }] = failures;
  const counts = (branch: string | null): boolean =>
    branch === first.branch || runs.every(({ type }) => type === 'periodic');
  // The tally of the day on which they stopped also holds passes from before.
  const isLaterDay = (time: Instant): boolean => time - (time % DAY) > stoppedAt;
  const passes =
    executions.filter(({ run, outcome }) => outcome === 'passed' && run.startedAt > stoppedAt && counts(run.branch))
      .length + sum(tallies.map(({ passes, lastAt, branch }) => (isLaterDay(lastAt) && counts(branch) ? passes : 0)));
  return passes >= MIN_PASSES ? passes : null;
}

/**
 * Whether a breakage's jobs run only for a push or a PR, and have not passed the test on its branch since. However long
 * that lasts, the branch is as broken as it was left. On a branch that is busy without them, they are gone instead.
 */
export function awaitsNextRun(
  { failures }: Streak,
  executions: readonly Execution[],
  busyBranches: readonly (string | null)[],
): boolean {
  const last = failures.at(-1) ?? failures[0];
  if (busyBranches.includes(last.run.branch)) return false;
  const jobs = brokenJobs(failures);
  const hasPassed = executions
    .slice(executions.indexOf(last) + 1)
    .some((each) => jobs.includes(each.run.job) && each.run.branch === last.run.branch && !failed(each));
  return !hasPassed && failures.some(({ run }) => jobs.includes(run.job) && run.type !== 'periodic');
}

/**
 * Whether the test that a breakage failed is gone from its jobs: as many green runs lack it as would have ended the
 * breakage by passing it, and it has not returned for a day. A skip is no removal.
 */
export function wasRemoved(
  { failures }: Streak,
  runs: readonly Execution[],
  watched: Pick<Silence, 'from' | 'until'>,
): boolean {
  const last = failures.at(-1) ?? failures[0];
  const jobs = jobsOf(failures);
  const later = runs
    .slice(runs.indexOf(last) + 1)
    .filter(({ run }) => jobs.includes(run.job) && run.branch === last.run.branch && run.startedAt >= watched.from);
  // Where a log only counts tests, one more that is skipped may be this one.
  const lacksTest = ({ outcome, size }: Execution): boolean =>
    outcome === 'absent' && (size?.skipped ?? 0) <= (last.size?.skipped ?? 0);
  const lastToHaveIt = later.findLastIndex((each) => !lacksTest(each) && each.outcome !== 'presumed');
  const lacking = later.slice(lastToHaveIt + 1).filter(lacksTest);
  return showEnd(lacking, failures) && watched.until - (lacking[0]?.run.startedAt ?? Infinity) >= DAY;
}
