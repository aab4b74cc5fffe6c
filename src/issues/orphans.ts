import type { IssueComment, RemoteIssue } from '../model/issue.js';
import { QUIET_DAYS, QUIET_PERIOD } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { CONVERSATION } from './close-reasons.js';
import { lastSpokenAt } from './closing.js';
import { readCommentMarker } from './marker.js';

// An orphan is an open issue of ours whose flake the database does not know, as after it was lost.

/** A job that has not run for this long is retired, and a test that has not passed may be skipped. */
export const LATELY = 7 * DAY;

const RUN_ROW = /^\| (\d{4}-\d\d-\d\d) (\d\d:\d\d) \|/gm;

/** The latest run in its table, or failing that, when it was opened. */
export function lastFailureIn({ body, createdAt }: Pick<RemoteIssue, 'body' | 'createdAt'>): Instant {
  const times = [...body.matchAll(RUN_ROW)]
    .map(([, day, time]) => Date.parse(`${day}T${time}Z`))
    .filter(Number.isFinite);
  return times.length > 0 ? Math.max(...times) : createdAt;
}

/** Whether a job that it cites still runs, and all those that do were watched for as long as any flake needs to go quiet. */
export function wasWatchedThroughout(watches: readonly JobWatch[], now: Instant): boolean {
  const live = watches.filter(({ lastRunAt }) => (lastRunAt ?? 0) > now - LATELY);
  const isCurrent = ({ configured, until }: JobWatch): boolean => configured && (until ?? 0) > now - DAY;
  return live.length > 0 && watches.every(isCurrent) && live.every(({ since }) => (since ?? now) <= now - QUIET_PERIOD);
}

/** As with any issue, people at work on it come first. */
export function isInPeoplesHands(issue: RemoteIssue, comments: IssueComment[], now: Instant): boolean {
  const ourLastChange = comments
    .map(({ body }) => readCommentMarker(body))
    .findLast((key) => /^(?:close|reopen):/.test(key ?? ''));
  const wasReopened = issue.stateReason === 'reopened' && !ourLastChange?.startsWith('reopen:');
  return wasReopened || issue.locked || issue.assignees.length > 0 || now - lastSpokenAt(comments) < CONVERSATION;
}

export const ORPHAN_CLOSING = `Closing: Flakehound no longer has the runs behind this issue, and has watched its jobs for ${QUIET_DAYS} days without seeing the failure. That does not prove it fixed. Flakehound will say so if it comes back.`;
