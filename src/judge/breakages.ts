import { groupBy } from '../model/group-by.js';
import { MIN_BREAKAGE_LENGTH, TOO_UNLIKELY } from '../model/thresholds.js';
import {
  byTime,
  countWitnesses,
  type Execution,
  failed,
  jobsOf,
  onMergedCode,
  pullOf,
  pullsOf,
  showed,
} from './execution.js';
import { rateOf } from './rates.js';
import { baseOrder } from './stretches.js';

/** Fewer may share a mistake. */
const MIN_WITNESSES = 3;
type Failures = [Execution, ...Execution[]];
/** `endedBy` is the first of the passes that ended it, and `lastJudged` the last. */
export type Streak = { failures: Failures; endedBy: Execution | null; lastJudged: Execution | null };

/** What the flake did before a streak, and which of those failures their authors mended with a push. */
type Past = { executions: readonly Execution[]; mended: ReadonlySet<Execution> };

/** Whether chance accounts for a streak: as a flake's bad luck, or as several authors making a common mistake. */
function isExplained(streak: Failures, { executions, mended }: Past, inBreakage: ReadonlySet<Execution>): boolean {
  const jobs = new Set(jobsOf(streak));
  const earlier = executions.slice(0, executions.indexOf(streak[0]));
  const usual = earlier.filter((execution) => !inBreakage.has(execution));
  // A job may flake more than the others, or be too new to have a rate of its own.
  const rate = Math.max(rateOf(usual).rate, rateOf(usual.filter(({ run }) => jobs.has(run.job))).rate);
  if (rate ** streak.length >= TOO_UNLIKELY) return true;
  if (streak.some(onMergedCode)) return false;
  const mistaken = pullsOf(earlier.filter((execution) => mended.has(execution))).size;
  return mistaken > 1 && (mistaken / pullsOf(earlier).size) ** pullsOf(streak).size >= TOO_UNLIKELY;
}

function isWidespread(streak: Failures): boolean {
  return streak.length >= MIN_BREAKAGE_LENGTH && countWitnesses(streak) >= MIN_WITNESSES;
}

type IsOlder = (a: Execution, b: Execution) => boolean;

/** The jobs that have shown the breakage by themselves, or else the one that failed most. Only they can show its end. */
export function brokenJobs(failures: Failures): string[] {
  const byJob = [...groupBy(failures, ({ run }) => run.job)].sort(([, a], [, b]) => b.length - a.length);
  const most = byJob[0]?.[1].length ?? 0;
  return byJob.flatMap(([job, ofJob]) => (ofJob.length >= Math.min(MIN_BREAKAGE_LENGTH, most) ? job : []));
}

/** One pass may be luck, or that of the fix before it merges. */
export function showEnd(passes: readonly Execution[], failures: Failures): boolean {
  const [failing, passing] = [pullsOf(failures), pullsOf(passes)];
  const isOneStranger =
    passing.size === 1 && passes.every((pass) => !failing.has(pullOf(pass) ?? 0) && pullOf(pass) !== null);
  const passedJobs = jobsOf(passes);
  return passes.length > 1 && !isOneStranger && brokenJobs(failures).every((job) => passedJobs.includes(job));
}

/** Follows a breakage to its end: passes of its jobs, on bases no older than its newest failure's. */
function follow(failures: Failures, later: readonly Execution[], isOlder: IsOlder): Streak {
  const jobs = new Set(jobsOf(failures));
  let newest = failures.reduce((a, b) => (isOlder(a, b) ? b : a));
  let passes: Execution[] = [];
  const spared = new Map<string, number>();
  for (const execution of later) {
    const { job } = execution.run;
    if (!jobs.has(job) && !failed(execution) && !isOlder(execution, newest))
      spared.set(job, (spared.get(job) ?? 0) + 1);
    // A job that has gone on passing does not have this breakage.
    if ((spared.get(job) ?? 0) >= MIN_BREAKAGE_LENGTH) continue;
    if (failed(execution)) {
      failures.push(execution);
      jobs.add(job);
      if (isOlder(newest, execution)) newest = execution;
      // A failure on a base from before the fix says nothing against it.
      passes = passes.filter((pass) => isOlder(execution, pass));
    } else if (jobs.has(job) && execution.outcome !== 'spared' && !isOlder(execution, newest)) {
      passes.push(execution);
      if (showEnd(passes, failures)) return { failures, endedBy: passes[0] ?? execution, lastJudged: execution };
    }
  }
  return { failures, endedBy: null, lastJudged: null };
}

function* breakagesIn(lane: readonly Execution[], isBreakage: (streak: Failures) => boolean): Generator<Streak> {
  const order = baseOrder(lane);
  const isOlder: IsOlder = (a, b) => (order.get(a.run.base) ?? Infinity) < (order.get(b.run.base) ?? -1);
  let streak: Failures | null = null;
  for (let index = 0; index <= lane.length; index++) {
    const execution = lane[index];
    if (execution && failed(execution)) {
      if (streak) streak.push(execution);
      else streak = [execution];
    } else if (streak && !(execution && isOlder(execution, streak[0]))) {
      if (isBreakage(streak)) {
        const breakage = follow(streak, lane.slice(index), isOlder);
        yield breakage;
        index = breakage.lastJudged ? lane.indexOf(breakage.lastJudged) : lane.length;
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
