import type { Counts, FailureDetails, FailureStatus, RunClass } from './results.js';
import type { TestRef } from './test.js';
import type { Instant } from './time.js';

/** Where a run's files are, within its source. Only that source reads `bucket` and `path`. */
export type RunAddress = {
  job: string;
  /** A string, since build ids exceed 2^53. */
  build: string;
  /** The bucket's name as links spell it, also when we read a local copy. */
  bucket: string;
  /** The run's folder, with no slash at either end. Until ingested, it may be a `pr-logs/directory/…` link. */
  path: string;
};

/** `source` is a `RunSource`'s id. Jobs of one name in two sources are two jobs. */
export type SourcedRun = RunAddress & { source: string };

/** How a run's files were read. With a local copy, or before this was recorded, nobody knows who else may see them. */
export type Access = 'public' | 'unknown' | 'private';

export type RunState = 'pending' | 'ingested' | 'abandoned';
export type RunType = 'presubmit' | 'batch' | 'postsubmit' | 'periodic';
/** `aborted` and `conflict` (a merge conflict) are evidence of nothing. */
export type RunResult = 'success' | 'failure' | 'error' | 'aborted' | 'conflict';

/** A PR, as one run tested it. */
export type Pull = {
  number: number;
  sha: string;
  /** A login in lower case. It is missing where the run's files name none. */
  author?: string;
  /** Its author can push to the repository. */
  canPush?: true;
  /** The run was of its branch as it is, which may be far behind the base. */
  isHeadAlone?: true;
  /** The run got none of the repository's secrets, as for a fork. */
  lacksSecrets?: true;
};

/** An ingested run, as evidence cites it. */
export type RunRef = SourcedRun & {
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

/** What a source knows of a run without reading its logs. */
export type RunFacts = Omit<RunRef, 'id' | 'source' | 'startedAt' | 'finishedAt'> & {
  /** As the configuration spells it. */
  repo: string;
  /** Null until it has finished. */
  result: RunResult | null;
  startedAt: Instant | null;
  finishedAt: Instant | null;
  /** Null when it is the source's usual one. */
  rerunCommand: string | null;
  access: Access;
  /** It only collects other jobs' results. It counts as aborted, but no result is missing. */
  isEcho?: true;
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
  class: RunClass | null;
  rerunCommand: string | null;
  counts: Counts;
  /** Passes that a log counts without naming them. */
  unnamedPasses: number;
  warnings: string[];
  /** The tests that passed, failed or flaked. */
  executed: TestRef[];
  skipped: TestRef[];
  /** A file was refused, cut off or past a limit, so failures may be missing. */
  incomplete: boolean;
  /** It passed, and its large JUnit files were not read: its passes and retries are unknown. */
  unsampled: boolean;
  fileCount: number;
  access: Access;
  failures: RunFailure[];
};

/** Whether both are jobs of one Actions run, whose every attempt checks out the same commit, be it known or not. */
export function isSameCheckout(a: SourcedRun, b: SourcedRun): boolean {
  const runOf = ({ path }: SourcedRun): string => path.replace(/\/job\/\d+$/, '');
  return a.source.startsWith('actions:') && a.source === b.source && runOf(a) === runOf(b);
}

/** The branch that a question is about unless it names one. `branches` are busiest first. */
export function mainBranchOf(branches: string[]): string | null {
  return branches.find((branch) => branch === 'main' || branch === 'master') ?? branches[0] ?? null;
}
