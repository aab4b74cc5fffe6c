import { groupBy } from '../model/group-by.js';
import { isSameCheckout, type RunRef } from '../model/run.js';
import { QUIET_PERIOD, WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { authorOf } from '../model/witness.js';

/** What one run shows about one flake. A run that shows nothing, such as a failure of another cause, is left out. */
export type Outcome =
  | 'failed'
  | 'flaked'
  /** The files name the test as passing. For a `job` flake, the job succeeded. */
  | 'passed'
  /** The job succeeded, but its files do not name all that passed. */
  | 'presumed'
  /** The flake did not show, but no pass is known: for a `job` flake, the run failed only in its tests. */
  | 'spared'
  /** The job succeeded without running the test. */
  | 'absent'
  | 'skipped'
  /** It may have failed in a file that was not read. */
  | 'unread';

export type Execution = {
  run: RunRef;
  outcome: Outcome;
  /** Which of the flake's tests passed. For a failure, the one that failed first. Empty when there is none to name. */
  tests: readonly number[];
  /** The failure is how a monitor writes a warning. */
  isWarning?: boolean;
  /** So many tests failed in the run that this one may be a mere victim. */
  amidCrowd?: boolean;
  /** The run went wrong in the CI's own infrastructure. */
  inOutage?: boolean;
  /** Set on a presumed pass of a run that has too many results for all its files to be read. */
  isPartial?: true;
  /** How many tests the run executed and skipped, where the flake showed or a pass is presumed. */
  size?: { executed: number; skipped: number };
};

/** The passes of one job on one branch and UTC day. */
export type DayOfPasses = {
  job: string;
  type: RunRef['type'];
  branch: string | null;
  passes: number;
  /** What they count as in a rate, where no PR may dominate. */
  weight: number;
  lastAt: Instant;
  onMergedCode: boolean;
  /** Two at most, of their PRs' authors. */
  someAuthors: string[];
};

/** All that is known about one flake. */
export type Runs = {
  /** The runs of the jobs where it has shown, in any order. These decide the verdict. */
  executions: readonly Execution[];
  /**
   * The other jobs, which only add to its figures: far more jobs may run a test than fail it. There are failures here
   * only when it has shown in too many jobs to follow them all.
   */
  elsewhere: { failures: readonly Execution[]; passes: readonly DayOfPasses[] };
  /** The runs of those jobs that may have passed the test, for all we know. They prove nothing, but lower the true rate. */
  unread: readonly UnreadRun[];
};

/** `unsampled`: it is green, and its large reports were left unread on purpose. */
export type UnreadRun =
  (Pick<RunRef, 'job' | 'branch' | 'startedAt'> & { unsampled: false }) | (RunRef & { unsampled: true });

/** Older runs are no evidence. It reaches back from the last failure too, so that the old rate outlives the window. */
export function horizonOf(lastSeen: Instant, at: Instant): Instant {
  return Math.min(at - QUIET_PERIOD, lastSeen - WINDOW);
}

/** The same, but a flake that may have an onset keeps all the passes that show it, however long it has been quiet. */
export function horizonWithOnset(
  { firstSeen, lastSeen }: { firstSeen: Instant; lastSeen: Instant },
  at: Instant,
): Instant {
  const isYoung = firstSeen < lastSeen && firstSeen > lastSeen - QUIET_PERIOD;
  return isYoung ? lastSeen - QUIET_PERIOD : horizonOf(lastSeen, at);
}

/** The flake showed in the run, even if a retry then passed. */
export const showed = ({ outcome }: Execution): boolean => outcome === 'failed' || outcome === 'flaked';
export const failed = ({ outcome }: Execution): boolean => outcome === 'failed';
export const onMergedCode = ({ run }: Execution): boolean => run.pulls.length === 0;

/** Null for merged code and for a batch of several PRs. */
export function pullOf({ run }: { run: RunRef }): number | null {
  return run.pulls.length > 1 ? null : (run.pulls[0]?.number ?? null);
}

export function pullsOf(executions: readonly Execution[]): Set<number> {
  return new Set(executions.flatMap((execution) => pullOf(execution) ?? []));
}

/** Those of the runs that test one PR. */
export function authorsOf(executions: readonly Execution[]): Set<string> {
  return new Set(executions.flatMap(({ run }) => (run.pulls.length > 1 ? [] : run.pulls.map(authorOf))));
}

/** Distinct authors and runs of merged code: how many unrelated changes say the same thing. */
export function countWitnesses(executions: readonly Execution[]): number {
  return authorsOf(executions).size + executions.filter(onMergedCode).length;
}

/** Ten tests, and a tenth of those that ran, do not fail in one run by chance. */
export const isCrowd = (failedTests: number, passedTests: number): boolean =>
  failedTests >= 10 && failedTests * 9 >= passedTests;

export function jobsOf(executions: readonly Execution[]): string[] {
  return [...new Set(executions.map(({ run }) => run.job))].sort();
}

/** Equal for runs of one job on one branch and the same PR heads, or on merged code: those that can prove each other. */
export function seriesOf({ run }: Execution): string {
  return [run.job, run.branch, ...run.pulls.map(({ number, sha }) => `${number}:${sha}`).sort()].join(' ');
}

/** By `seriesOf`, at least the series in which the flake showed. Most PRs never meet it, and are left out unsorted. */
export function seriesWhereShown(executions: readonly Execution[]): Map<string, Execution[]> {
  const hit = new Set(executions.filter(showed).flatMap(({ run }) => run.pulls.map(({ number }) => number)));
  return groupBy(
    executions.filter(({ run }) => run.pulls.every(({ number }) => hit.has(number))),
    seriesOf,
  );
}

export function onSameBase(a: Execution, b: Execution): boolean {
  return (a.run.base !== null && a.run.base === b.run.base) || isSameCheckout(a.run, b.run);
}

export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Oldest first. Ties never fall to database ids, which depend on the order of arrival. */
export function byTime({ run: a }: { run: RunRef }, { run: b }: { run: RunRef }): number {
  return (
    a.startedAt - b.startedAt ||
    a.build.length - b.build.length ||
    compareText(a.build, b.build) ||
    compareText(a.job, b.job)
  );
}

/** A job on one branch. */
export const laneOf = ({ job, branch }: Pick<RunRef, 'job' | 'branch'>): string => `${job} ${branch}`;

/** The green runs whose reports were not read. */
export const unsampledAmong = (unread: Runs['unread']): Execution[] =>
  unread.flatMap((run): Execution[] => (run.unsampled ? [{ run, outcome: 'presumed', tests: [] }] : []));
