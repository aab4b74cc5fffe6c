import type { FlakeIssueLink, IssueComment, MirroredIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { type LinkedIssue, labelsFor, type Situation } from './actions.js';
import { readCommentMarker } from './marker.js';

export function newLink(
  flakeId: string,
  number: number,
  origin: FlakeIssueLink['origin'],
  now: Instant,
): FlakeIssueLink {
  return {
    flakeId,
    number,
    origin,
    duplicate: null,
    mergedFlake: null,
    retired: null,
    linkedAt: now,
    written: null,
    commentId: null,
    owed: null,
    closedAfter: null,
    cannotReopen: false,
    recurredAt: null,
    backportsAsked: [],
    heldFix: null,
  };
}

/** The link to an issue of ours that has none, with what our comments there tell of its past. */
export function recoveredLink(
  flakeId: string,
  issue: MirroredIssue,
  comments: IssueComment[],
  now: Instant,
): FlakeIssueLink {
  const link = newLink(flakeId, issue.number, 'opened', Math.min(now, issue.createdAt));
  for (const { author, body, createdAt } of comments) {
    const [kind, detail = ''] = (author === issue.author && readCommentMarker(body)?.split(':')) || [];
    if (kind === 'close') link.closedAfter = Number(detail);
    if (kind === 'held') link.heldFix = detail;
    if (kind === 'reopen') link.recurredAt = createdAt;
    if (kind === 'duplicate') link.retired = 'surplus';
  }
  return link;
}

export const withoutLink = (links: FlakeIssueLink[], { flakeId, number }: FlakeIssueLink): FlakeIssueLink[] =>
  links.filter((other) => other.flakeId !== flakeId || other.number !== number);
export const withLink = (links: FlakeIssueLink[], link: FlakeIssueLink): FlakeIssueLink[] => [
  ...withoutLink(links, link),
  link,
];

/** Flakes that merged may each have a link to the same issue. The one that holds the most speaks for all. */
export function distinct(linked: LinkedIssue[]): LinkedIssue[] {
  const weight = ({ link: { origin, mergedFlake, written } }: LinkedIssue): number =>
    [origin === 'opened', mergedFlake, origin !== 'duplicate', written].reduce(
      (sum, has) => 2 * sum + (has ? 1 : 0),
      0,
    );
  const lightestFirst = linked.toSorted(
    (a, b) => weight(a) - weight(b) || b.link.flakeId.localeCompare(a.link.flakeId),
  );
  return [...new Map(lightestFirst.map((each) => [each.link.number, each])).values()];
}

/** A correction of our own records, which takes no write to GitHub. */
export type Relinking =
  | { kind: 'unlink'; link: FlakeIssueLink }
  | { kind: 'amend'; link: FlakeIssueLink }
  | { kind: 'unmerge'; link: FlakeIssueLink; flakeId: string }
  | { kind: 'link'; number: number; origin: 'rule' | 'duplicate'; duplicate: number | null };

/** The issue that this one was closed in favour of. */
function duplicateTarget({ link, issue: { closing } }: LinkedIssue): number | null {
  return closing?.kind === 'duplicate' && !link.retired ? closing.of : null;
}

/** False while its closing is unknown: a failed look-up undoes nothing. */
function isNoLongerDuplicate(
  { issue: { state, closing } }: LinkedIssue,
  isTarget: (number: number) => boolean,
): boolean {
  if (state === 'open') return true;
  if (!closing || closing.kind === 'unknown') return false;
  return closing.kind !== 'duplicate' || closing.of === null || !isTarget(closing.of);
}

function correctionOf(each: LinkedIssue, { linked, ruleIssue, config }: Situation): Relinking | null {
  const { link, issue } = each;
  const linkedTo = (number: number | null): LinkedIssue | undefined =>
    linked.find((other) => other.link.number === number);

  if (link.mergedFlake && isNoLongerDuplicate(each, (number) => linkedTo(number) !== undefined)) {
    return { kind: 'unmerge', link, flakeId: link.mergedFlake };
  }
  const isOverruled = link.origin === 'rule' || (link.origin === 'matched' && ruleIssue !== null);
  // A rule outranks a split: the link is made anew.
  if (link.retired === 'split' && link.number === ruleIssue) return { kind: 'unlink', link };
  if (isOverruled && !link.retired && link.number !== ruleIssue) return { kind: 'unlink', link };
  if (link.origin === 'duplicate') {
    const source = linkedTo(link.duplicate);
    if (!source || isNoLongerDuplicate(source, (number) => number === link.number)) return { kind: 'unlink', link };
  }
  if (link.owed && link.owed.state !== issue.state) return { kind: 'amend', link: { ...link, owed: null } };
  if (link.origin === 'opened' && link.written && !link.written.labels) {
    const written = { ...link.written, labels: labelsFor(link.written.verdict, config) };
    return { kind: 'amend', link: { ...link, written } };
  }
  const target = duplicateTarget(each);
  if (target === null) return null;
  const known = linkedTo(target)?.link;
  if (!known) return { kind: 'link', number: target, origin: 'duplicate', duplicate: link.number };
  // People chose to keep the issue that we had closed as one too many.
  return known.retired ? { kind: 'amend', link: { ...known, retired: null } } : null;
}

/** The adoptions that a split can undo. Closing the flake's own issue as a duplicate of the other is a later word. */
export function adoptionsAmong(linked: LinkedIssue[]): LinkedIssue[] {
  const targets = linked.map(duplicateTarget);
  return linked.filter(({ link }) => link.origin === 'matched' && !link.retired && !targets.includes(link.number));
}

/** The next correction that splits, rules and duplicates call for. Null once the links are in order. */
export function nextRelinking(situation: Situation, [splitOff]: LinkedIssue[] = []): Relinking | null {
  if (splitOff) return { kind: 'amend', link: { ...splitOff.link, retired: 'split', written: null } };
  const { linked, ruleIssue } = situation;
  if (ruleIssue !== null && !linked.some(({ link }) => link.number === ruleIssue)) {
    return { kind: 'link', number: ruleIssue, origin: 'rule', duplicate: null };
  }
  return linked.map((each) => correctionOf(each, situation)).find(Boolean) ?? null;
}
