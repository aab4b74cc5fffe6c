import type { Fix } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import type { LinkedIssue } from './actions.js';

/** The one to keep comes first: a rule's, then a person's, then the oldest of ours. */
export function openIssues(linked: LinkedIssue[]): LinkedIssue[] {
  const precedence = ({ link }: LinkedIssue): number => ['rule', 'duplicate', 'matched', 'opened'].indexOf(link.origin);
  return linked
    .filter(({ link, issue }) => !link.retired && !issue.gone && issue.state === 'open')
    .sort((a, b) => precedence(a) - precedence(b) || a.issue.number - b.issue.number);
}

/** The issue whose state decides: an open one, else the last to end. A duplicate yields to its target. */
export function governing(linked: LinkedIssue[]): LinkedIssue | undefined {
  const live = linked.filter(({ link, issue }) => !link.retired && !(issue.gone && link.origin === 'duplicate'));
  const yields = ({ issue: { closing } }: LinkedIssue): boolean =>
    closing?.kind === 'duplicate' && live.some(({ issue }) => issue.number === closing.of);
  const endedAt = ({ link, issue }: LinkedIssue): Instant => issue.closedAt ?? link.linkedAt;
  const ended = live.toSorted((a, b) => Number(yields(a)) - Number(yields(b)) || endedAt(b) - endedAt(a));
  return openIssues(linked)[0] ?? ended[0];
}

/** People have said that they want no issue here, or have taken it where we cannot follow. */
export function whySilenced({ issue: { number, closing, gone } }: LinkedIssue): string | null {
  if (gone === 'hidden') return `#${number} is not an issue that we can read.`;
  if (gone) return null;
  if (closing?.kind === 'not-planned') return `#${number} was closed as not planned.`;
  if (closing?.kind === 'duplicate' && closing.of === null) return `#${number} duplicates an issue elsewhere.`;
  return null;
}

/** Whether it is closed, or once was. */
export const hasEnded = ({ link, issue }: LinkedIssue): boolean =>
  !link.retired && !issue.gone && (issue.state === 'closed' || issue.fix !== null || link.recurredAt !== null);

/** When one of these issues was last closed with no fix, no refusal and no other issue to go on. 0 if none was. */
export function givenUpAt(linked: LinkedIssue[]): Instant {
  // A duplicate speaks only if its target does not, as when two were closed in favour of each other.
  const isGivenUp = (each: LinkedIssue): boolean =>
    each.issue.closing?.kind === 'other' ||
    (each.issue.closing?.kind === 'duplicate' && each === governing(linked) && !whySilenced(each));
  const times = linked.filter((each) => hasEnded(each) && isGivenUp(each)).map(({ issue }) => issue.closedAt);
  return Math.max(0, ...times.map((time) => time ?? 0));
}

/** The commit that last closed one of these issues, unless one was closed without a fix since. */
export function latestFix(linked: LinkedIssue[]): Fix | null {
  const [fix] = linked
    .filter(hasEnded)
    .flatMap(({ issue }) => issue.fix ?? [])
    .sort((a, b) => b.at - a.at);
  return fix && fix.at >= givenUpAt(linked) ? fix : null;
}
