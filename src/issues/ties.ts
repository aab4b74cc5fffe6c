import type { Tie } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import type { Situation, Tied } from './actions.js';
import { isFailing } from './lifecycle.js';

export function newTie(flakeId: string, number: number, origin: Tie['origin'], now: Instant): Tie {
  return {
    flakeId,
    number,
    origin,
    duplicate: null,
    mergedFlake: null,
    retired: null,
    tiedAt: now,
    written: null,
    commentId: null,
    owed: null,
    closedAfter: null,
    cannotReopen: false,
    recurredAt: null,
    backportsAsked: [],
    needsBackport: [],
  };
}

/** A correction of our own records, which takes no write to GitHub. */
export type Retying =
  | { kind: 'untie'; tie: Tie }
  | { kind: 'amend'; tie: Tie }
  | { kind: 'unmerge'; tie: Tie; flakeId: string }
  | { kind: 'tie'; number: number; origin: 'rule' | 'duplicate'; duplicate: number | null };

/** The issue that this one was closed in favour of. */
function duplicateTarget({ tie, issue: { closing } }: Tied): number | null {
  return closing?.kind === 'duplicate' && !tie.retired ? closing.of : null;
}

/** False while its closing is unknown: a failed look-up undoes nothing. */
function isNoLongerDuplicate({ issue: { state, closing } }: Tied, isTarget: (number: number) => boolean): boolean {
  if (state === 'open') return true;
  if (!closing || closing.kind === 'unknown') return false;
  return closing.kind !== 'duplicate' || closing.of === null || !isTarget(closing.of);
}

function correctionOf(each: Tied, { tied, ruleIssue, judgement }: Situation): Retying | null {
  const { tie, issue } = each;
  const tiedTo = (number: number | null): Tied | undefined => tied.find((other) => other.tie.number === number);

  if (tie.mergedFlake && isNoLongerDuplicate(each, (number) => tiedTo(number) !== undefined)) {
    return { kind: 'unmerge', tie, flakeId: tie.mergedFlake };
  }
  const isOverruled = tie.origin === 'rule' || (tie.origin === 'matched' && ruleIssue !== null);
  if (isOverruled && tie.number !== ruleIssue) return { kind: 'untie', tie };
  if (tie.origin === 'duplicate') {
    const source = tiedTo(tie.duplicate);
    if (!source || isNoLongerDuplicate(source, (number) => number === tie.number)) return { kind: 'untie', tie };
  }
  if (tie.owed && tie.owed.state !== issue.state) return { kind: 'amend', tie: { ...tie, owed: null } };
  if (tie.needsBackport.length > 0 && (issue.state === 'open' || !isFailing(judgement.verdict))) {
    return { kind: 'amend', tie: { ...tie, needsBackport: [] } };
  }
  const target = duplicateTarget(each);
  if (target === null) return null;
  const known = tiedTo(target)?.tie;
  if (!known) return { kind: 'tie', number: target, origin: 'duplicate', duplicate: tie.number };
  // People chose to keep the issue that we had closed as one too many.
  return known.retired ? { kind: 'amend', tie: { ...known, retired: null } } : null;
}

/** The next correction that rules and duplicates call for. Null once the ties are in order. */
export function nextRetying(situation: Situation): Retying | null {
  const { tied, ruleIssue } = situation;
  if (ruleIssue !== null && !tied.some(({ tie }) => tie.number === ruleIssue)) {
    return { kind: 'tie', number: ruleIssue, origin: 'rule', duplicate: null };
  }
  return tied.map((each) => correctionOf(each, situation)).find(Boolean) ?? null;
}
