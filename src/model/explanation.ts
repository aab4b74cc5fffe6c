import type { Onset } from './judgement.js';
import type { Pull, RunAddress, RunRef } from './run.js';
import type { Instant } from './time.js';

export const MEGABYTE = 1_000_000;
/** Of one run's logs, as stored. A run on six kind nodes has about 20. */
export const DEFAULT_BUDGET_MB = 100;

/** In the order in which a failure's findings are given. */
export const FINDING_KINDS = [
  'first-error',
  'restart',
  'pod',
  'slow',
  'error',
  'late',
  'neighbour',
  'new',
  'missing',
  'silence',
  'assertion',
  'excerpt',
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** A line of one of a run's files, counted from 1 after gunzipping. `…` stands for what was cut or masked. */
export type Citation = {
  file: string;
  line: number;
  text: string;
  /** Set if the line is from a passing run: its place among the explanation's `baselines`, counted from 1. */
  baseline?: number | undefined;
};

/** One sentence of fact about a failure, with the lines that show it. */
export type Finding = {
  kind: FindingKind;
  /** What was found, in fixed words and perhaps a digest. Findings with the same gist say the same, whatever their figures. */
  gist: string;
  /** What comes from a log stands between backticks, and holds none. */
  text: string;
  /** How late, or for how long, where the finding measures that. */
  seconds: number | null;
  /** The most telling first. */
  lines: Citation[];
};

export const TIMELINE_MARKS = ['step', 'failure', 'clean-up', 'finding'] as const;
export type TimelineEntry = Citation & { time: Instant; mark: (typeof TIMELINE_MARKS)[number] | null };

/** What one run's logs show about one failure. */
export type Explanation = {
  /** Best first. */
  findings: Finding[];
  timeline: TimelineEntry[];
  /** From the spec's start to its failure. */
  window: { from: Instant; to: Instant } | null;
  namespaces: string[];
  pods: { name: string; uid: string | null; node: string | null }[];
  /** The spec that ran just before it in the same process. */
  predecessor: string | null;
  /** The passing runs that were looked at for a comparison. Absent in what was stored before there was one. */
  baselines?: BaselineRun[];
  /** What could not be seen, and why. */
  notes: string[];
};

/** A passing run. A folder has only a `path`. `isCompared`: its logs have the step that failed. */
export type BaselineRun = RunAddress & { isCompared: boolean };

/** What one test logged in one passing run. Its texts are digests, but for the masked lines in `expected`. */
export type PassedTest = {
  version: number;
  /** The controllers whose logs were looked for. */
  sought: string[];
  /** The logs that cover the test. Empty if the run holds no line of it. */
  writers: string[];
  steps: PassedStep[];
  /** The longest time, in milliseconds, between each two kinds of line of one reconcile or cycle. */
  pauses: Record<string, number>;
};

/** `start` is in milliseconds from the test's. `mayHoldCleanUp`: it is the last, and nothing tells where it ended. */
export type PassedStep = { text: string; start: number; mayHoldCleanUp: boolean; lines: PassedLine[] };

export type PassedLine = {
  what: string;
  object: string;
  count: number;
  /** Set on a line that a failed run may be said to lack. */
  expected?: ExpectedLine;
};

export type ExpectedLine = Omit<Citation, 'baseline'> & {
  writer: string;
  /** In milliseconds from the step's start. */
  delay: number;
  /** As a finding would name it. */
  words: string;
  /** It is very verbose, or names no object. */
  isRoutine: boolean;
  isCleanUp: boolean;
};

/** A stored explanation of one of a flake's failures. */
export type ExplainedFailure = { id: number; name: string | null; run: RunRef; explanation: Explanation };

export type ExplainedOnset = Onset & {
  /** When its test first ran. Null if the test is as old as the records of that job. */
  firstRanAt: Instant | null;
  /** From the quiet base to the first failure's, newest first and bounded. Null if the code host has not told. */
  commits: { total: number; latest: Commit[] } | null;
};

export type Commit = { id: string; title: string };

/** Who looks after `file`, by the OWNERS or CODEOWNERS file at `source`. Logins and teams have no `@`. */
export type Owners = {
  file: string;
  source: string;
  names: string[];
  /** Those of them who look after the whole repository. An earlier version did not store it. */
  ofRepository?: string[];
};

/** What a flake's history and its repository add to the logs. */
export type Background = { onset: ExplainedOnset | null; formerNames: string[]; owners: Owners | null };

/** `failures` are the latest that were explained, newest first. */
export type FlakeExplanation = { failures: ExplainedFailure[]; background: Background | null };

/** Of each explained failure only its findings' kinds and gists, and whether its timeline has more than the spec's own marks. */
export type Outline = {
  shown: { findings: Pick<Finding, 'kind' | 'gist'>[]; hasLines: boolean; pulls: Pull[] }[];
  hasOwners: boolean;
};
