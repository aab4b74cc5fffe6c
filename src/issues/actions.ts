import type { IssuesConfig } from '../config/config.js';
import type { Fix, FlakeIssueLink, MirroredIssue, OwedComment } from '../model/issue.js';
import type { AttributedRun, CurrentJudgement, Verdict } from '../model/judgement.js';
import type { DatedRule } from '../model/rule.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import type { KnownUpstream } from '../model/upstream.js';
import type { CloseReason } from './close-reasons.js';
import type { FixOutcome } from './fix.js';
import type { SetMembership } from './sets.js';

export type LinkedIssue = { link: FlakeIssueLink; issue: MirroredIssue };

/** All that is needed to decide about one flake. */
export type Situation = {
  judgement: CurrentJudgement;
  /** Every run in which it showed, oldest first. Empty unless `needsFailures`. */
  failures: readonly AttributedRun[];
  ruleIssue: number | null;
  /** Its own issues and those of the flakes merged into it. */
  linked: LinkedIssue[];
  company: SetMembership;
  upstream?: KnownUpstream | undefined;
  /** The topics of explanation that its issue may tell of. */
  topics?: string[] | undefined;
  /** The rules with `quarantine: true` that match its failures. */
  quarantineRules?: readonly DatedRule[] | undefined;
  config: IssuesConfig;
  now: Instant;
};

/** A change to an issue that exists. */
export type Change = LinkedIssue & { reason: string } & (
    | { action: 'adopt' }
    /** `from` is set when the verdict has changed, which is worth a comment. Otherwise it is routine. */
    | { action: 'update'; from: Verdict | null; only?: 'quarantine' }
    | { action: 'reopen'; runs: RunRef[]; fix: Fix | null }
    | { action: 'backport'; branch: string; run: RunRef; fix: Fix }
    /** `comment` is the id of a collaborator's, which gave the command. */
    | { action: 'split'; comment: number; names: string[] }
    | { action: 'held'; fix: FixOutcome }
    | ({ action: 'close' } & CloseReason)
    | { action: 'comment'; owed: OwedComment }
  );

/** Before the caps. */
export type Opening = { action: 'open'; reason: string; supersedes: number | null };

export type IssueDecision = Change | Opening | { action: 'none'; reason: string };

/** People marked an issue as a duplicate, or took that back. The flake's verdict no longer holds. */
export type Regrouping = { reason: string; issue: number; link: FlakeIssueLink } & (
  | { action: 'merge'; into: string }
  | { action: 'unmerge'; flakeId: string }
);

export function labelsFor(verdict: Verdict, config: IssuesConfig): string[] {
  return verdict === 'broken' ? config.broken_labels : config.labels;
}
