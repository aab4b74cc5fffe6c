import type { Counts, FailureDetails, FailureStatus } from './results.js';
import type { TestRef } from './test.js';
import type { Instant } from './time.js';

/** Where a run's files are. */
export type RunAddress = {
  job: string;
  /** A string, since build ids exceed 2^53. */
  build: string;
  /** The bucket's name as links spell it, also when we read a local copy. */
  bucket: string;
  /** The run's folder, with no slash at either end. Until ingested, it may be a `pr-logs/directory/…` link. */
  path: string;
};

export type RunState = 'pending' | 'ingested' | 'abandoned';
export type RunType = 'presubmit' | 'batch' | 'postsubmit' | 'periodic';
/** `aborted` and `conflict` (a merge conflict) are evidence of nothing. */
export type RunResult = 'success' | 'failure' | 'error' | 'aborted' | 'conflict';

/** `author` is a login in lower case. It is missing where the run's files name none. */
export type Pull = { number: number; sha: string; author?: string };

/** An ingested run, as evidence cites it. */
export type RunRef = RunAddress & {
  id: number;
  type: RunType;
  startedAt: Instant;
  finishedAt: Instant;
  branch: string | null;
  /** The base commit. */
  base: string | null;
  /** Empty for merged code. */
  pulls: Pull[];
};

/** A test's failure in a run or, with no name, the run's own. */
export type RunFailure = {
  name: string | null;
  suite: string | null;
  status: FailureStatus;
  location: string | null;
  message: string;
  details: FailureDetails | null;
};

/** All that is kept of a finished run. */
export type RunRecord = Omit<RunRef, 'id'> & {
  repo: string;
  result: RunResult;
  rerunCommand: string | null;
  counts: Counts;
  /** Passes that a log counts without naming them. */
  unnamedPasses: number;
  warnings: string[];
  /** The tests that passed, failed or flaked. */
  executed: TestRef[];
  failures: RunFailure[];
};
