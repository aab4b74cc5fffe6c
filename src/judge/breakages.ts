import type { Breakage } from '../model/judgement.js';
import {
  byTime,
  countWitnesses,
  type Execution,
  failed,
  groupBy,
  jobsOf,
  onMergedCode,
  pullOf,
  pullsOf,
  showed,
} from './execution.js';
import { rateOf } from './rates.js';

const MIN_LENGTH = 4;
/** Fewer may share one author's mistake. */
const MIN_WITNESSES = 3;
/** Anything less likely than this did not happen by chance. */
export const CHANCE = 0.001;

type Failures = [Execution, ...Execution[]];
export type Streak = { failures: Failures; endedBy: Execution | null };

/** What the flake did before a streak, and which of those failures their authors mended with a push. */
type Past = { executions: readonly Execution[]; mended: ReadonlySet<Execution> };

/** Whether chance accounts for a streak: as a flake's bad luck, or as several authors making a common mistake. */
function isExplained(streak: Failures, { executions, mended }: Past, inBreakage: ReadonlySet<Execution>): boolean {
  const jobs = new Set(jobsOf(streak));
  const earlier = executions.slice(0, executions.indexOf(streak[0]));
  const usual = earlier.filter((execution) => !inBreakage.has(execution));
  // A job may flake more than the others, or be too new to have a rate of its own.
  const rate = Math.max(rateOf(usual).rate, rateOf(usual.filter(({ run }) => jobs.has(run.job))).rate);
  if (rate ** streak.length >= CHANCE) return true;
  if (streak.some(onMergedCode)) return false;
  const mistaken = pullsOf(earlier.filter((execution) => mended.has(execution))).size;
  return mistaken > 1 && (mistaken / pullsOf(earlier).size) ** pullsOf(streak).size >= CHANCE;
}

function isWidespread(streak: Failures): boolean {
  return streak.length >= MIN_LENGTH && countWitnesses(streak) >= MIN_WITNESSES;
}

/** Tells a pass on a base that is older than a failure's, going by when each base was first tested. */
function staleness(executions: readonly Execution[]): (pass: Execution, failure: Execution) => boolean {
  const order = new Map([...new Set(executions.map(({ run }) => run.base))].map((base, index) => [base, index]));
  order.delete(null);
  return (pass, failure) => (order.get(pass.run.base) ?? Infinity) < (order.get(failure.run.base) ?? -1);
}

/**
 * Follows a breakage to its end. Only a pass on one of its jobs can end it, and not that of a single PR
 * that never failed: the fix passes before it merges.
 */
function follow(failures: Failures, later: readonly Execution[], isStale: (pass: Execution) => boolean): Streak {
  const jobs = new Set(jobsOf(failures));
  const pulls = pullsOf(failures);
  let likelyFix: number | null = null;
  for (const execution of later) {
    const pull = pullOf(execution);
    if (failed(execution)) {
      failures.push(execution);
      jobs.add(execution.run.job);
      if (pull !== null) pulls.add(pull);
    } else if (jobs.has(execution.run.job) && execution.outcome !== 'spared' && !isStale(execution)) {
      likelyFix ??= pull;
      if (pull === null || pull !== likelyFix || pulls.has(pull)) return { failures, endedBy: execution };
    }
  }
  return { failures, endedBy: null };
}

function* breakagesIn(lane: readonly Execution[], isBreakage: (streak: Failures) => boolean): Generator<Streak> {
  const isStale = staleness(lane);
  let streak: Failures | null = null;
  for (let index = 0; index <= lane.length; index++) {
    const execution = lane[index];
    if (execution && failed(execution)) {
      if (streak) streak.push(execution);
      else streak = [execution];
    } else if (streak && !(execution && isStale(execution, streak[0]))) {
      const [first] = streak;
      if (isBreakage(streak)) {
        const breakage = follow(streak, lane.slice(index), (pass) => isStale(pass, first));
        yield breakage;
        index = breakage.endedBy ? lane.indexOf(breakage.endedBy) : lane.length;
      }
      streak = null;
    }
  }
}

/** Whether other changes went on passing in other jobs during one job's streak. */
function isConfined({ failures }: Streak, branch: readonly Execution[]): boolean {
  const during = branch.slice(branch.indexOf(failures[0]), branch.indexOf(failures.at(-1) ?? failures[0]));
  return countWitnesses(during.filter((execution) => !showed(execution))) > 1;
}

/**
 * Looks at each branch by itself: across the jobs, then job by job, since passes elsewhere hide a job that always fails.
 * The executions are oldest first. So is the result, by last failure.
 */
export function findBreakages(past: Past): Streak[] {
  const breakages: Streak[] = [];
  const inBreakage = new Set<Execution>();
  const isBreakage = (streak: Failures): boolean => isWidespread(streak) && !isExplained(streak, past, inBreakage);
  const lastOf = ({ failures }: Streak): Execution => failures.at(-1) ?? failures[0];
  const keep = (breakage: Streak): void => {
    breakages.push(breakage);
    for (const failure of breakage.failures) inBreakage.add(failure);
  };
  for (const branch of groupBy(past.executions, ({ run }) => run.branch).values()) {
    for (const breakage of breakagesIn(branch, isBreakage)) keep(breakage);
    const jobs = groupBy(branch, ({ run }) => run.job);
    if (jobs.size === 1) continue;
    for (const job of jobs.values()) {
      for (const breakage of breakagesIn(job, isBreakage)) {
        if (!inBreakage.has(lastOf(breakage)) || isConfined(breakage, branch)) keep(breakage);
      }
    }
  }
  return breakages.sort((a, b) => byTime(lastOf(a), lastOf(b)));
}

export function describeBreakage({ failures, endedBy }: Streak, executions: readonly Execution[]): Breakage {
  const [{ run: firstBad }] = failures;
  const jobs = jobsOf(failures);
  const passes = executions.filter((execution) => !failed(execution) && jobs.includes(execution.run.job));
  const earlier = passes.filter((pass) => pass.run.branch === firstBad.branch && byTime(pass, failures[0]) < 0);
  return {
    length: failures.length,
    since: firstBad.startedAt,
    endedAt: endedBy?.run.startedAt ?? null,
    jobs,
    lastGood: earlier.at(-1)?.run ?? null,
    firstBad,
    unsupported: passes.length === 0,
  };
}
