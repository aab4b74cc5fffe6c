import type { IssueLink } from '../model/issue.js';
import type { Instant } from '../model/time.js';

/** A suite that stops at its first failure skips the rest, though not the same rest time after time. */
const MIN_RED_RUNS = 3;

/** A spec that the project skips today. */
export type SkippedSpec = {
  name: string;
  suite: string | null;
  jobs: string[];
  /** The start of the first run that skipped it. */
  since: Instant;
  /** False if no run on record executed it, so that it may have been skipped for longer. */
  ranBefore: boolean;
  flakeId: string | null;
  issue: IssueLink | null;
};

/** The runs that have skipped a test since it last ran. */
export type Skip = Omit<SkippedSpec, 'issue'> & {
  testId: number;
  runs: number;
  inGreenRun: boolean;
  onMergedCode: boolean;
  pulls: number;
};

/** Whether the project skips it, rather than one PR or an accident. */
export function isDeliberate({ runs, inGreenRun, onMergedCode, pulls }: Skip): boolean {
  return (inGreenRun || runs >= MIN_RED_RUNS) && (onMergedCode || pulls > 1);
}
