import type { FailureStatus } from './results.js';
import type { RunRef } from './run.js';
import type { Instant } from './time.js';

export const VERDICTS = ['broken', 'flaky', 'suspect', 'resolved'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Why a failure did not come from the change under test. */
export type Proof =
  | { kind: 'retry' }
  | { kind: 'retest'; pass: RunRef; sameBase: boolean }
  | { kind: 'merged'; before: RunRef; after: RunRef }
  /** It has struck this many unrelated changes. */
  | { kind: 'spread'; witnesses: number };

/** One run in which a flake showed, however many tests it failed there. */
export type Occurrence = {
  run: RunRef;
  status: FailureStatus;
  proof: Proof | null;
  /** Without a proof: a sentence on what is missing. */
  missing: string | null;
  inBreakage: boolean;
  /** The evidence points at its PR, so it counts toward nothing. */
  blamedOnPull: boolean;
};

/** `low` and `high` bound the 95% Wilson interval. A PR that ran a job very often is counted as fewer runs. */
export type Rate = { failures: number; executions: number; rate: number; low: number; high: number };

export type Breakage = {
  /** Failures in a row. */
  length: number;
  since: Instant;
  /** Null while it goes on. */
  endedAt: Instant | null;
  jobs: string[];
  lastGood: RunRef | null;
  firstBad: RunRef;
  /** It never passed on these jobs, so it is no regression. */
  unsupported: boolean;
};

export type Resolution =
  | { kind: 'breakage-ended'; passesSince: number }
  | { kind: 'passes'; passesSince: number; passesNeeded: number }
  /** The jobs that it broke no longer run. The passes are those of other jobs. */
  | { kind: 'retired'; passesSince: number }
  /** Only days on which its jobs were watched count. */
  | { kind: 'quiet'; days: number };

/** A flake's verdict with its evidence. Plain JSON, stored on the flake. */
export type Judgement = {
  verdict: Verdict;
  /** One sentence that says why. Holds no text from logs. */
  summary: string;
  judgedAt: Instant;
  firstSeen: Instant;
  lastSeen: Instant;
  /** When its test last ran, passing or not. */
  lastExecuted: Instant;
  /** Rates, PRs blocked and time lost cover this many days before `judgedAt`. */
  windowDays: number;
  rate: Rate;
  byBranch: (Rate & { branch: string })[];
  byJob: (Rate & { job: string })[];
  /** Green runs of its jobs that the rates leave out, since their large reports were not read. */
  unsampledRuns?: number;
  /** Set when most of its runs went wrong in the CI's own infrastructure. */
  isInfrastructure?: true;
  /** One entry for each UTC day of the window, oldest first; `day` is `YYYY-MM-DD`. */
  byDay: { day: string; failures: number; executions: number }[];
  /** Newest first and bounded; proven ones are the last to be dropped. */
  occurrences: Occurrence[];
  /** Failed or flaked runs that share no author or bad stretch, and that nothing blames on their PR: what `min_failures` counts. */
  independentFailures: number;
  /** Set when the test has only ever run in this one PR, or in it and a few that seem to be stacked on it. */
  onlyInPull: number | null;
  prsBlocked: number;
  minutesLost: number;
  /** Set when it is significantly confined to some jobs. `label` reads like `1.35` or `openshift`. */
  confinedTo: { label: string | null; jobs: string[] } | null;
  /** The latest one, going on or ended. */
  breakage: Breakage | null;
  resolution: Resolution | null;
  /** Set for a job's error that gives nobody anything to go on, or that only one author's PRs have printed. */
  unfit?: 'no-cause' | 'one-author';
  /** Set until it fails again after an upgrade that changed the rules. Meanwhile no issue is opened or closed for it. */
  awaitsFailure?: true;
  /** Set when its jobs have not been watched since then: they are retired, left out or unreadable. */
  unwatchedSince?: Instant;
  /** Set when its jobs' latest runs skip its test. */
  skippedSince?: Instant;
  /** The URL of the issue outside the repo's tracker that a rule gives it to. */
  externalIssue?: string | undefined;
  /** Higher is worse. */
  rank: number;
};
