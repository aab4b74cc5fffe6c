import type { FailureStatus } from '../model/results.js';
import type { RunRef } from '../model/run.js';
import type { Execution, Outcome } from './execution.js';
import { isPastNaming } from './skips.js';

/** What a flake fails. Tests are given by id. */
export type FailingParts = {
  followed: readonly number[];
  /** Those of the followed tests that set up or tear down a suite. */
  suiteNodes: readonly number[];
  /** The jobs that it failed with no test to blame. */
  failedJobs: ReadonlySet<string>;
};

/** What is stored about one run, as far as it concerns one flake. */
export type Observation = {
  run: RunRef;
  succeeded: boolean;
  hasFailedTests: boolean;
  /** See `isCrowd`. */
  isCrowded: boolean;
  inOutage: boolean;
  /** It may have passed tests that its files do not name. */
  mayLackPasses: boolean;
  /** Some of its files were refused, cut off or left out. */
  isPartial: boolean;
  size: { executed: number; skipped: number };
  /** The flake's first failure in it. */
  failure: { testId: number | null; status: FailureStatus; isWarning: boolean } | null;
  /** The followed tests that it executed, those that it skipped, and those that failed, from any cause. */
  executed: readonly number[];
  skipped: readonly number[];
  failed: readonly number[];
};

/** Null when the run shows nothing about the flake. */
export function observe(seen: Observation, { followed, suiteNodes, failedJobs }: FailingParts): Execution | null {
  const { run, failure, executed, failed, size } = seen;
  if (failure) {
    const tests = followed.filter((test) => test === failure.testId);
    return {
      run,
      outcome: failure.status,
      tests,
      isWarning: failure.isWarning,
      amidCrowd: seen.isCrowded,
      inOutage: seen.inOutage,
      size,
    };
  }
  const passed = failed.length > 0 ? executed.filter((test) => !failed.includes(test)) : executed;
  if (passed.length > 0) return { run, outcome: 'passed', tests: passed };
  if (failed.length > 0) return null;
  const as = (outcome: Outcome): Execution => ({ run, outcome, tests: [] });
  if (!seen.succeeded) {
    if (failedJobs.has(run.job) && seen.hasFailedTests) return as('spared');
    // A red run skips whatever follows its failure, which says nothing of the test.
    return seen.isPartial ? as('unread') : null;
  }
  // Reports seldom name a suite's set-up when it passes, and no job succeeds without it.
  if (failedJobs.has(run.job) || suiteNodes.length > 0) return { run, outcome: 'passed', tests: suiteNodes };
  if (seen.skipped.length > 0) return as('skipped');
  if (seen.isPartial)
    return seen.mayLackPasses && isPastNaming(size) ? { ...as('presumed'), size, isPartial: true } : null;
  return seen.mayLackPasses ? { run, outcome: 'presumed', tests: [], size } : as('absent');
}
