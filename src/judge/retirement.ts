import { DAY, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { brokenJobs, type Streak } from './breakages.js';
import type { Execution, Tally } from './execution.js';
import { sum } from './rates.js';
import { isCurrent } from './silence.js';

/** A job that has missed this many of its turns, and a day at least, has stopped. */
const TURNS_MISSED = 3;
const MIN_PASSES = 10;

type Record = { executions: readonly Execution[]; tallies: readonly Tally[]; watches: readonly JobWatch[] };

/**
 * The passes in other jobs since a breakage's own jobs were seen to stop running, as when the next version's job
 * replaces them. Null if they have not stopped, or too few passes show that the test works without them.
 */
export function passesSinceRetired(
  { failures }: Streak,
  { executions, tallies, watches }: Record,
  at: Instant,
): number | null {
  const jobs = brokenJobs(failures);
  const runs = failures.map(({ run }) => run).filter(({ job }) => jobs.includes(job));
  const turn = Math.max(...runs.map(({ startedAt }, index) => startedAt - (runs[index - 1]?.startedAt ?? startedAt)));
  const records = watches.filter(({ job }) => jobs.includes(job));
  const stoppedAt = Math.max(...records.map(({ lastRunAt }) => lastRunAt ?? 0));
  const hasStopped = (watch: JobWatch): boolean =>
    isCurrent(watch, at) &&
    (watch.since ?? at) <= stoppedAt &&
    (watch.until ?? 0) - stoppedAt > Math.max(DAY, TURNS_MISSED * turn);
  if (records.length < jobs.length || !records.every(hasStopped)) return null;
  // A presubmit of a quiet branch is only waiting for its next PR.
  const [{ run: first }] = failures;
  const counts = (branch: string | null): boolean =>
    branch === first.branch || runs.every(({ type }) => type === 'periodic');
  const passes =
    executions.filter(({ run, outcome }) => outcome === 'passed' && run.startedAt > stoppedAt && counts(run.branch))
      .length + sum(tallies.map(({ passes, lastAt, branch }) => (lastAt > stoppedAt && counts(branch) ? passes : 0)));
  return passes >= MIN_PASSES ? passes : null;
}
