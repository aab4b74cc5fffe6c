import type { Diagnosis, TestResult } from '../test-result.js';
import type { Line } from './lines.js';

/** Reads one test runner's console output. Every line of a log is offered, so rejecting one must be cheap. */
export type RunnerOutput = {
  /** True keeps the line from the other runners' readers. */
  claim(line: Line): boolean;
  /** Whether it is in the middle of something. If not, it is spared what Ginkgo's specs print. */
  readonly isBusy: boolean;
  /** The log has ended, or a step of it. */
  end(): void;
};

/** Reads what a CI system prints around the steps of a job. */
export type StepFrame = {
  /** The line as the step printed it, or null for one of the CI system's own. */
  unwrap(line: Line): Line | null;
  /** As for `RunnerOutput`. */
  readonly isBusy: boolean;
  /** Null if the job went well, and undefined if this system did not run it or does not say. */
  diagnose(results: TestResult[]): Diagnosis | null | undefined;
  /** The error of a step that failed beside the one whose tests did. */
  ownError?(): Diagnosis | undefined;
};
