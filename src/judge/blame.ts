import { CHANCE } from './breakages.js';
import {
  byTime,
  type Execution,
  failed,
  groupBy,
  onMergedCode,
  pullOf,
  seriesWhereShown,
  showed,
} from './execution.js';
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

/** Failures of heads that failed every time, more often than the flake's rate on other code explains. */
export function failingEveryTime(executions: readonly Execution[]): Set<Execution> {
  const repeated = neverPassing(executions).filter((series) => series.length > 1);
  const suspected = new Set(repeated.flat());
  const { rate } = rateOf(executions.filter((execution) => !suspected.has(execution)));
  return new Set(repeated.filter((series) => rate ** series.length < CHANCE).flat());
}
