import { groupBy } from '../model/group-by.js';
import { TOO_UNLIKELY } from '../model/thresholds.js';
import { codeOf } from '../model/witness.js';
import { byTime, type Execution, failed, onMergedCode, pullOf, seriesWhereShown, showed } from './execution.js';
import { rateOf } from './rates.js';

/** The runs of each set of PR heads that never did anything but fail on a job. */
function neverPassing(executions: readonly Execution[]): Execution[][] {
  const onPulls = executions.filter((execution) => !onMergedCode(execution));
  return [...seriesWhereShown(onPulls).values()].filter((series) => series.every(failed));
}

/** Failures that never passed as they were, and went away when their PR was pushed to. */
export function mendedByPush(executions: readonly Execution[]): Set<Execution> {
  const byPull = groupBy(executions, pullOf);
  byPull.delete(null);
  const isMended = (failure: Execution): boolean =>
    (byPull.get(pullOf(failure)) ?? []).some(
      (other) => !showed(other) && other.run.job === failure.run.job && byTime(other, failure) > 0,
    );
  return new Set(neverPassing(executions).flat().filter(isMended));
}

/** Two jobs failing at once happens to any flake that is frequent enough to matter. */
const MIN_FAILURES_ACROSS_JOBS = 3;

/** For each set of PR heads, the unproven failures since each job last passed. An outage fells all jobs in one blow. */
function latestFailuresOfHeads(executions: readonly Execution[], proven: ReadonlySet<Execution>): Execution[][] {
  const latest = [...seriesWhereShown(executions.filter((execution) => !onMergedCode(execution))).values()]
    .map((series) => series.slice(series.findLastIndex((each) => !failed(each) || proven.has(each)) + 1))
    .filter((streak) => streak.length > 1 || !streak[0]?.inOutage);
  return [...groupBy(latest.flat(), ({ run }) => codeOf({ ...run, base: null })).values()];
}

/**
 * Failures of heads that failed every time, on one job or across several, more often than the flake's rate on other
 * code explains. `unreadRuns` count as passes, so that not reading them excuses nothing.
 */
export function failingEveryTime(
  executions: readonly Execution[],
  proven: ReadonlySet<Execution>,
  unreadRuns: number,
): Set<Execution> {
  const rateWithout = (suspected: Execution[][]): number => {
    const left = new Set(suspected.flat());
    const others = rateOf(executions.filter((execution) => !left.has(execution)));
    return others.failures / Math.max(1, others.executions + unreadRuns);
  };
  const onOneJob = neverPassing(executions).filter((series) => series.length > 1);
  const acrossJobs = latestFailuresOfHeads(executions, proven).filter(
    ({ length }) => length >= MIN_FAILURES_ACROSS_JOBS,
  );
  const unlikely = (streaks: Execution[][], rate: number): Execution[] =>
    streaks.filter(({ length }) => rate ** length < TOO_UNLIKELY).flat();
  return new Set([
    ...unlikely(onOneJob, rateWithout(onOneJob)),
    // Without a proof, its rate elsewhere is no flake's.
    ...(proven.size > 0 ? unlikely(acrossJobs, rateWithout([...onOneJob, ...acrossJobs])) : []),
  ]);
}
