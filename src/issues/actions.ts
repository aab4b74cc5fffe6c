import type { IssuesConfig } from '../config/config.js';
import type { Fix, MirroredIssue, OwedComment, Tie } from '../model/issue.js';
import type { Judgement, Verdict } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';

export type Tied = { tie: Tie; issue: MirroredIssue };

/** All that is needed to decide about one flake. */
export type Situation = {
  judgement: Judgement;
  ruleIssue: number | null;
  /** Its own issues and those of the flakes merged into it. */
  tied: Tied[];
  config: IssuesConfig;
  now: Instant;
};

/** A change to an issue that exists. */
export type Change = Tied & { reason: string } & (
    | { action: 'adopt' }
    /** `from` is set when the verdict has changed, which is worth a comment. */
    | { action: 'update'; from: Verdict | null }
    | { action: 'reopen'; runs: RunRef[]; fix: Fix | null }
    | { action: 'backport'; branch: string; run: RunRef; fix: Fix }
    | { action: 'close'; duplicateOf: number | null }
    | { action: 'comment'; owed: OwedComment }
  );

/** Before the caps. */
export type Opening = { action: 'open'; reason: string; supersedes: number | null };

export type Decision = Change | Opening | { action: 'none'; reason: string };

export function labelsFor(verdict: Verdict, config: IssuesConfig): string[] {
  return verdict === 'broken' ? config.broken_labels : config.labels;
}
