import type { FailureStatus } from './results.js';
import type { RunRef } from './run.js';
import type { Instant } from './time.js';

export const VERDICTS = ['broken', 'flaky', 'suspect', 'resolved'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const isFailing = (verdict: Verdict): boolean => verdict === 'flaky' || verdict === 'broken';

/** Why a failure did not come from the change under test. */
export type Proof =
  | { kind: 'retry' }
  | { kind: 'retest'; pass: RunRef; sameBase: boolean }
  | { kind: 'merged'; before: RunRef; after: RunRef }
  /** It has struck this many unrelated changes. */
  | { kind: 'spread'; witnesses: number };

/** What a failure is put down to: a proven flake, a breakage, its PR's own change, or nothing yet. */
export const ATTRIBUTIONS = ['proven', 'breakage', 'own', 'unproven'] as const;
export type Attribution = (typeof ATTRIBUTIONS)[number];

/** One run in which a flake showed, however many tests it failed there. */
export type AttributedRun = { run: RunRef; status: FailureStatus; attribution: Attribution };

/** The same, with what it takes to cite it. Without a proof, `missing` is a sentence on what is missing. */
export type Occurrence = AttributedRun & { proof: Proof | null; missing: string | null };

/** Whether the evidence shows that the change under test did not cause it. */
export function isBlameless({ attribution }: { attribution: Attribution }): boolean {
  return attribution === 'proven' || attribution === 'breakage';
}

/** `low` and `high` bound the 95% Wilson interval. A PR that ran a job very often is counted as fewer runs. */
export type Rate = { failures: number; executions: number; rate: number; low: number; high: number };

export type Breakage = {
  /** Failures in a row. */
  length: number;
  since: Instant;
  /** When passes ended it. One whose jobs or test went away never ended, and is not ongoing either. */
  endedAt: Instant | null;
  isOngoing: boolean;
  jobs: string[];
  lastGood: RunRef | null;
  firstBad: RunRef;
  /** The record shows that it never passed on these jobs, so it is no regression. */
  unsupported: boolean;
  /** Since it began, the test has passed in other jobs of its branch. */
  passesNearby: boolean;
  /** Runs among its failures that were not read, and may have passed. */
  unreadRuns: number;
};

/** Those of a flake's breakages that are of this job and branch. */
export function breakagesOn(
  { breakages }: Pick<Judgement, 'breakages'>,
  { job, branch }: Pick<RunRef, 'job' | 'branch'>,
): Breakage[] {
  return breakages.filter(({ jobs, firstBad }) => jobs.includes(job) && firstBad.branch === branch);
}

/** Where a flake began, if the passes before show that it was not there all along. */
export type Onset = {
  firstFailure: RunRef;
  /** In a row, on the jobs and branches that it has since failed. */
  passesBefore: number;
  /** The base of the last of those passes that was on the same branch and at another commit. */
  quietBase: string | null;
};

export type Resolution =
  | { kind: 'breakage-ended'; passesSince: number }
  | { kind: 'passes'; passesSince: number; passesNeeded: number }
  /** The jobs that it broke no longer run. The passes are those of other jobs. */
  | { kind: 'retired'; passesSince: number }
  /** Its jobs pass without the test that it broke, and do not name it as skipped. */
  | { kind: 'removed' }
  /** Only days on which its jobs were watched count. With `lacksPass`, nothing has passed since, and its issue stays open. */
  | { kind: 'quiet'; days: number; lacksPass?: true };

/** How near a flake is to being shown gone. Every count of passes that is shown anywhere comes from here. */
export type Progress = {
  /** Null if every failure is a PR's own. */
  lastFailedAt: Instant | null;
  /** Since then, on the jobs that it failed. */
  passes: number;
  /** How many rule out luck. Null if no failure gives a rate. */
  needed: number | null;
  /** How many more it takes. Each branch that it failed needs them all. */
  missing: number | null;
  /** When the run that left none missing ended. */
  goneAt?: Instant | undefined;
  /** That it would have passed so often if it were still there. */
  chance: number;
  /** A gap in the record may hide failures, so that these figures prove nothing. */
  hasGap: boolean;
  /** The same count on code that holds the commit which last closed its issue. */
  withFix: FixProgress | null;
};

export type FixProgress = {
  commit: string;
  /** How many bases had been compared with the fix. When more have, the flake is judged again. */
  compared: number;
  /** The time of the fix, or of the last failure on code with it. */
  since: Instant;
  passes: number;
  /** By its rate on code without the fix. */
  needed: number | null;
  /** When these passes were enough, or else when the flake was shown gone and one of them had ended. */
  provenAt?: Instant | undefined;
  /** Those on which a run is known to have had the fix. */
  branches: (string | null)[];
};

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
  /** Set for a flaky test if nothing else in the repo has run since the day after, so that its absence says nothing. */
  isRepoIdle?: true;
  /** Rates, PRs blocked and time lost cover this many days before `judgedAt`. */
  windowDays: number;
  /** Only of a flake, not of a breakage. Its rates, its rank and the passes that it needs leave out the runs before. */
  onset?: Onset;
  /** Set when its error or its findings are a trouble of the infrastructure, so that no commit is suspected. */
  pointsToInfrastructure?: true;
  rate: Rate;
  byBranch: (Rate & { branch: string })[];
  byJob: (Rate & { job: string })[];
  /** Green runs of its jobs that the rates leave out, since their large reports were not read. */
  unsampledRuns?: number;
  /** Set when most of its runs went wrong in the CI's own infrastructure. */
  isInfrastructure?: true;
  /** One entry for each UTC day of the window, oldest first; `day` is `YYYY-MM-DD`. */
  byDay: { day: string; failures: number; executions: number }[];
  /** A sample to cite, newest first. Nothing is decided from it: each failure's attribution is stored beside the flake. */
  occurrences: Occurrence[];
  /** How many of the runs that it showed in have each attribution. */
  attributions: Record<Attribution, number>;
  /** Set if one author's PRs are all that show it. */
  hasSoleAuthor: boolean;
  /** The jobs that it failed in the window that ends at its last failure. Their record tells whether it has stopped. */
  jobs: string[];
  progress: Progress;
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
  /** The latest few, that one among them. Several branches may be broken at once. */
  breakages: Breakage[];
  resolution: Resolution | null;
  /** Set for a job's error that gives nobody anything to go on, or that only one author's PRs have printed. */
  unfit?: 'no-cause' | 'one-author';
  /** The start of the newest run that had been judged when its failures were last regrouped. See `whyUnconfirmed`. */
  regroupedAfter?: Instant | undefined;
  /** Set if the record of its jobs was behind. A poll that finds no run can mend that, so it is judged again hourly. */
  awaitsPoll?: true;
  /** With `awaitsPoll`: until when it can be taken to go on all the same. See `mayBeOver`. */
  standsUntil?: Instant;
  /** Set once time alone can no longer change it, so that it is carried forward until the flake fails again. */
  isSettled?: true;
  /** Set when its jobs' latest runs skip its test. */
  skippedSince?: Instant;
  /** The URL of the issue outside the repo's tracker that a rule gives it to. */
  externalIssue?: string | undefined;
  /** Higher is worse. */
  rank: number;
};

/** What a judgement holds only to be shown in full. Lists leave it out. */
export const JUDGEMENT_DETAILS = ['occurrences', 'byJob', 'byBranch'] as const;
export type JudgementDetail = (typeof JUDGEMENT_DETAILS)[number];

/**
 * A judgement as it stands at the moment of a question. `unwatchedSince` is set if its jobs have not been watched
 * since then: they are retired, left out or unreadable. That changes with every poll, so it is never stored.
 */
export type CurrentJudgement = Judgement & { unwatchedSince: Instant | null };

export type BriefJudgement = Omit<CurrentJudgement, JudgementDetail>;
