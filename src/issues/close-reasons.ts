import type { FlakeReport } from '../model/flake.js';
import { DAY } from '../model/time.js';
import type { LinkedIssue, Situation } from './actions.js';
import { whyUnconfirmed } from './regrouping.js';
import { renderStateComment, type TextOptions } from './text/index.js';

export type CloseReason = {
  /** `close`: the flake is gone, and the issue is reopened if it returns. `duplicate`: another issue goes on. */
  kind: 'close' | 'duplicate';
  /** A person named the issue that goes on, in a rule or by marking a duplicate. */
  isAskedFor?: boolean;
  /** For `plan`. */
  reason: string;
  comment: (report: FlakeReport, options: TextOptions) => string;
};

/** `open` is an open issue of ours. `current` is the one that speaks for the flake, and mostly the same. */
type Rule = (situation: Situation, open: LinkedIssue, current: LinkedIssue) => CloseReason | null;

const oneTooMany: Rule = (_, open, { link, issue: { number } }) => {
  if (open.issue.number === number) return null;
  const comment = renderStateComment.bind(null, { kind: 'duplicate', of: number });
  const isAskedFor = link.origin === 'rule' || link.origin === 'duplicate';
  return { kind: 'duplicate', isAskedFor, reason: `#${number} tracks the same flake.`, comment };
};

const resolved: Rule = ({ judgement }) => {
  if (judgement.verdict !== 'resolved') return null;
  return { kind: 'close', reason: judgement.summary, comment: renderStateComment.bind(null, { kind: 'close' }) };
};

/** Every reason for which we close an issue. The first that applies is given. */
const RULES: Rule[] = [oneTooMany, resolved];

export function reasonToClose(situation: Situation, open: LinkedIssue, current: LinkedIssue): CloseReason | null {
  return RULES.map((rule) => rule(situation, open, current)).find(Boolean) ?? null;
}

/** After someone writes on an issue, it is theirs to close for this long. */
export const CONVERSATION = 7 * DAY;

/** People at work on an issue come before any reason to call it done. */
export function whyLeftOpen(
  { judgement, company, now }: Situation,
  { link, issue }: LinkedIssue,
  why: CloseReason,
): string | null {
  const unconfirmed = why.isAskedFor ? null : whyUnconfirmed(judgement, now);
  if (unconfirmed) return `#${issue.number} stays open: ${unconfirmed}.`;
  if (why.kind === 'duplicate') return null;
  const obstacle =
    (judgement.unwatchedSince !== null && 'its jobs are not being watched') ||
    (judgement.resolution?.kind === 'quiet' &&
      judgement.resolution.lacksPass &&
      'nothing has passed since it failed') ||
    (company.coversLiveFlake && 'it also covers a flake that is not resolved') ||
    (issue.assignees.length > 0 && 'someone is assigned') ||
    ((link.closedAfter ?? 0) >= judgement.lastSeen && 'someone reopened it') ||
    (issue.spokenAt === null && 'its comments have not been read') ||
    (now - (issue.spokenAt ?? now) < CONVERSATION && 'someone wrote there this week');
  return obstacle ? `Resolved, but #${issue.number} stays open: ${obstacle}.` : null;
}
