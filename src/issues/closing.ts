import type {
  BranchPull,
  Closer,
  Closing,
  ClosingCommit,
  IssueComment,
  MirroredIssue,
  RemoteIssue,
} from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { readCommentMarker } from './marker.js';
import type { Reference } from './references.js';
import { REFERENCE, referencesIn, withoutQuotes } from './references.js';

/** Prow and the stale bots mostly run under ordinary accounts, so only the name gives them away. */
export function isBot(login: string | null): boolean {
  return /\[bot\]$|robot$|(?:^|-)(?:bot|prow|ci)(?:-|$)/i.test(login ?? '');
}

/** When a person last commented, or 0. */
export function lastSpokenAt(comments: IssueComment[]): Instant {
  return comments.findLast(({ author, body }) => !isBot(author) && readCommentMarker(body) === null)?.createdAt ?? 0;
}

const DUPLICATE = /\bdup(?:e|licat(?:es?|ed|ion))?\b/i;
const DOUBT = /\b(?:not?|never|maybe|perhaps|possibl[ye]|might|could|if|whether)\b|n['’]t\b/i;
/** What may stand between the word and its target: "duplicate of #1", "dup: #1", "duplicated by [#1]". */
const LINKING_WORDS = /^(?:[\s:*_([<]|\b(?:of|with|by|to|issue|see)\b)*/i;
/** What stands before the word when it has no target: nothing, "closing as a", "this is a", "looks like a". */
const SAID_OF_THE_ISSUE =
  /(?:^|[,;:(]|\b(?:as|(?:this|it|that)(?: issue| one)?(?: is| was|['’]s)|(?:looks|seems)(?: like| to be)?))\W*(?:(?:an?|just|another|exact|indeed|clearly)\W+)*$/i;
const CLOSE_COMMAND = /^\/close\b.*$/gim;

const ownWords = ({ body }: IssueComment): string => withoutQuotes(body.slice(0, 4000));

/** Whoever asked Prow to close it, or else whoever closed it. */
function closerOf(issue: RemoteIssue, comments: IssueComment[]): { login: string | null; command?: IssueComment } {
  const command = comments.findLast((comment) => ownWords(comment).match(CLOSE_COMMAND));
  const byCommand = command && (issue.closedBy === null || isBot(issue.closedBy));
  return byCommand ? { login: command.author, command } : { login: issue.closedBy };
}

type Claim = 'denied' | { target: Reference | undefined };

/** What a comment says of its issue being a duplicate, if anything. */
function duplicateClaim(comment: IssueComment, repo: string): Claim | null {
  const sentence = ownWords(comment)
    .replace(CLOSE_COMMAND, (command) => command.slice('/close'.length))
    .split(/(?<=[.!?])\s+|\n/)
    .findLast((each) => DUPLICATE.test(each));
  if (sentence === undefined) return null;
  const [before = '', after = ''] = sentence.split(DUPLICATE);
  if (DOUBT.test(before.split(/[,;]/).at(-1) ?? '')) return 'denied';
  if (sentence.trimEnd().endsWith('?')) return null;

  const rest = after.replace(LINKING_WORDS, '');
  if (rest.search(REFERENCE) === 0 && !/\bthe\W*$/i.test(before)) return { target: referencesIn(rest, repo)[0] };
  // "A duplicate key, see #1" and "#7 removes the duplicate" speak of something else.
  return /^\w/.test(rest) || !SAID_OF_THE_ISSUE.test(before)
    ? null
    : { target: referencesIn(ownWords(comment), repo)[0] };
}

/** The target by the last word of the closer or a collaborator. A bare "duplicate" means the issue linked before. */
function duplicateByWord(issue: RemoteIssue, comments: IssueComment[]): Reference | undefined {
  const closer = closerOf(issue, comments).login;
  for (const [index, comment] of [...comments.entries()].reverse()) {
    const trusted = comment.byCollaborator || (comment.author !== null && comment.author === closer);
    const claim = trusted ? duplicateClaim(comment, issue.repo) : null;
    if (claim === 'denied') return undefined;
    if (!claim) continue;
    const earlier = comments.slice(0, index).flatMap((each) => referencesIn(ownWords(each), issue.repo));
    return claim.target ?? earlier.at(-1);
  }
  return undefined;
}

/** Stale bots close as not planned too, which means neglected, not refused. */
function isNeglected(issue: RemoteIssue, comments: IssueComment[]): boolean {
  if (issue.labels.includes('lifecycle/rotten')) return true;
  const { login, command } = closerOf(issue, comments);
  return isBot(login) && (command !== undefined || issue.labels.some((label) => /stale/i.test(label)));
}

/** `comments` are other people's, since the issue was last reopened. `closer` is null if it could not be read. */
export function classifyClosing(issue: RemoteIssue, comments: IssueComment[], closer: Closer | null): Closing {
  const named = duplicateByWord(issue, comments);
  const targetOf = (reference: Reference | undefined): number | null =>
    reference?.local && reference.number !== issue.number ? reference.number : null;

  if (issue.stateReason === 'duplicate') {
    const target = referencesIn(closer?.duplicateUrl ?? '', issue.repo)[0] ?? named;
    return target || closer ? { kind: 'duplicate', of: targetOf(target) } : { kind: 'unknown' };
  }
  if (closer?.commit && issue.stateReason !== 'not_planned') return { kind: 'fixed', ...closer.commit };
  if (targetOf(named) !== null) return { kind: 'duplicate', of: targetOf(named) };
  if (issue.stateReason === 'not_planned') return { kind: isNeglected(issue, comments) ? 'other' : 'not-planned' };
  return { kind: closer ? 'other' : 'unknown' };
}

/** Whether a person closed it as done, with the button or through Prow. A stale bot knows of no fix. */
export function isClosedByHand(issue: RemoteIssue, comments: IssueComment[]): boolean {
  return issue.stateReason !== 'not_planned' && !isNeglected(issue, comments);
}

/**
 * Of the merged PRs that say that they fix an issue, the one that it was then closed by hand for: the last before the
 * closing. A fix that an earlier closing was put down to, or that we have seen fail, explains no later one.
 */
export function fixBeforeClosing<Merge extends { at: Instant }>(
  { createdAt, closedAt, fix, author: us, openedFor }: MirroredIssue,
  comments: IssueComment[],
  merges: Merge[],
): Merge | undefined {
  const reopening = comments.findLast(
    ({ author, body }) => openedFor && author === us && readCommentMarker(body)?.startsWith('reopen:'),
  );
  const spentUntil = Math.max(reopening?.createdAt ?? 0, fix && fix.closedAt !== closedAt ? fix.at : 0);
  return merges
    .filter(({ at }) => at >= createdAt && at > spentUntil && at <= (closedAt ?? 0))
    .sort((a, b) => b.at - a.at)[0];
}

/** A cherry-pick has a commit of its own, so only its description leads back to the fix. */
export function backportsOf(fix: ClosingCommit, pulls: BranchPull[]): BranchPull[] {
  const pull = fix.pull === null ? null : new RegExp(`(?:#|/pull/|pick-(?:of-)?|backport-)${fix.pull}(?!\\d)`, 'i');
  return pulls.filter(({ text }) => pull?.test(text) || text.includes(fix.commit.slice(0, 7)));
}
