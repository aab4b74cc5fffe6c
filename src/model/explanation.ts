import type { Instant } from './time.js';

export const MEGABYTE = 1_000_000;
/** Of one run's logs, as stored. A run on six kind nodes has about 20. */
export const DEFAULT_BUDGET_MB = 100;

export const FINDING_KINDS = ['first-error', 'restart', 'pod', 'late', 'neighbour', 'silence', 'assertion'] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** A line of one of a run's files, counted from 1 after gunzipping. `…` stands for what was cut or masked. */
export type Citation = { file: string; line: number; text: string };

/** One sentence of fact about a failure, with the lines that show it. */
export type Finding = {
  kind: FindingKind;
  /** What was found, in fixed words. Findings with the same gist say the same, whatever their names and figures. */
  gist: string;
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
  /** What could not be seen, and why. */
  notes: string[];
};
