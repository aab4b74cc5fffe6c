import type { FlakeExplanation } from './explanation.js';
import type { CurrentJudgement } from './judgement.js';
import type { FlakeQuarantine } from './quarantine.js';
import type { FailureDetails, FailureStatus } from './results.js';
import type { RunRef } from './run.js';
import type { Instant } from './time.js';
import type { KnownUpstream } from './upstream.js';

export type FlakeKind = 'test' | 'job';

/** All that a fingerprint is computed from. */
export type FailureInput = {
  /** Null for a `job` failure. */
  name: string | null;
  suite: string | null;
  message: string;
  location: string | null;
};

export type StoredFailure = FailureInput & {
  id: number;
  status: FailureStatus;
  /** Null for a `job` failure, and for most failures of a mass failure. */
  details: FailureDetails | null;
  run: RunRef;
};

/** `soleAuthor` is set if one author's PRs are all that failed it. */
export type FailedTest = {
  name: string;
  suite: string | null;
  failures: number;
  firstFailedAt: Instant;
  soleAuthor: string | null;
  failedMergedCode: boolean;
};

/** A judged flake with what it takes to write about it. */
export type FlakeReport = {
  id: string;
  /** `owner/name`. */
  repo: string;
  kind: FlakeKind;
  judgement: CurrentJudgement;
  /** The tests that its latest failures hit, most often hit first, but none that only one author has run. Empty for a `job` flake. */
  tests: FailedTest[];
  /**
   * The failures that may be quoted, newest first: the latest on merged code, and the first of each of the first
   * authors, so that no later PR changes the words. Never empty.
   */
  samples: StoredFailure[];
  upstream?: KnownUpstream | undefined;
  quarantine?: FlakeQuarantine | null;
  /** What its runs' other logs and its history show, whoever's runs those are. */
  explanation?: FlakeExplanation;
  /** Set when other flakes fail together with it and share its issue. `quoted` holds one failure of each. */
  followers?: { tests: FlakeReport['tests']; quoted: StoredFailure[] };
};

export type Quoted = Pick<FlakeReport, 'samples' | 'tests'>;
