import type { FailureStatus } from '../model/results.js';
import type { RunRef } from '../model/run.js';
import type { Execution } from './execution.js';

/** What a flake fails. Tests are given by id. */
export type Subject = {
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
  /** It may have passed tests that its files do not name. */
  mayLackPasses: boolean;
  /** The flake's first failure in it. */
  lead: { testId: number | null; status: FailureStatus } | null;
  /** The followed tests that it executed, and those that failed, from any cause. */
  executed: readonly number[];
  failed: readonly number[];
};

/** Null when the run shows nothing about the flake. */
export function observe(seen: Observation, { followed, suiteNodes, failedJobs }: Subject): Execution | null {
  const { run, lead, executed, failed } = seen;
  if (lead) return { run, outcome: lead.status, tests: followed.filter((test) => test === lead.testId) };
  const passed = failed.length > 0 ? executed.filter((test) => !failed.includes(test)) : executed;
  if (passed.length > 0) return { run, outcome: 'passed', tests: passed };
  if (failed.length > 0) return null;
  if (!seen.succeeded)
    return failedJobs.has(run.job) && seen.hasFailedTests ? { run, outcome: 'spared', tests: [] } : null;
  // Reports seldom name a suite's set-up when it passes, and no job succeeds without it.
  if (failedJobs.has(run.job) || suiteNodes.length > 0) return { run, outcome: 'passed', tests: suiteNodes };
  return { run, outcome: seen.mayLackPasses ? 'presumed' : 'absent', tests: [] };
}
