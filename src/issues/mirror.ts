import { storable } from '../extract/clean-text.js';
import type { IssueAddress, IssueCitation, MirroredIssue, RemoteIssue } from '../model/issue.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';

/** Room for a Spyglass paste with its object dump. */
const BODY_LENGTH = 20_000;
/** An issue closed long ago is only ever matched by the test that it names. */
export const OLD_BODY_LENGTH = 600;
/** For this long after it was closed, an issue can be reopened, and can still be found to cover a flake. */
export const RECENTLY_CLOSED = QUIET_PERIOD;

export function addressOf(tracker: string, issue: MirroredIssue): IssueAddress {
  return issue.movedTo ?? { repo: tracker, number: issue.number };
}

/** What people wrote in a private tracker, and who they are, is not for every reader of the dashboard. */
export function citationOf(tracker: string, issue: MirroredIssue, isPublic: boolean): IssueCitation {
  const { repo, number } = addressOf(tracker, issue);
  const isShown = isPublic && !issue.movedTo;
  const said = { title: isShown ? issue.title : null, assignees: isShown ? issue.assignees : [] };
  return { repo, number, url: `https://github.com/${repo}/issues/${number}`, ...said };
}

/** Stands for a number of which we know nothing else. */
export function placeholder(number: number, gone: MirroredIssue['gone'], now: Instant): MirroredIssue {
  return {
    number,
    title: '',
    body: '',
    author: null,
    openedFor: null,
    isBoard: false,
    state: 'open',
    locked: false,
    labels: [],
    labelTimes: {},
    assignees: [],
    comments: 0,
    spentComments: 0,
    spokenAt: null,
    splits: [],
    areCommandsRead: true,
    createdAt: 0,
    updatedAt: 0,
    closedAt: null,
    closing: null,
    fix: null,
    movedTo: null,
    gone,
    readAt: now,
  };
}

/** Times have whole seconds, so two changes can share one. */
export function hasChanged(known: MirroredIssue, remote: RemoteIssue): boolean {
  const fields = ['updatedAt', 'state', 'closedAt', 'comments', 'locked', 'labels', 'assignees'] as const;
  return known.gone !== null || fields.some((field) => String(known[field]) !== String(remote[field]));
}

/** A label that was stored without its time has been on since the issue's last change, at least. */
export function labelTimesOf({ labels, labelTimes, updatedAt }: MirroredIssue): MirroredIssue['labelTimes'] {
  const untimed = labels.map((label) => [label.toLowerCase(), { on: updatedAt, off: null }]);
  return { ...Object.fromEntries(untimed), ...labelTimes };
}

function labelTimesAfter(known: MirroredIssue, { labels, updatedAt }: RemoteIssue): MirroredIssue['labelTimes'] {
  const times = new Map(Object.entries(labelTimesOf(known)));
  const present = new Set(labels.map((label) => label.toLowerCase()));
  for (const [label, { on, off }] of times)
    if (off === null && !present.has(label)) times.set(label, { on, off: updatedAt });
  for (const label of present) if (times.get(label)?.off !== null) times.set(label, { on: updatedAt, off: null });
  return Object.fromEntries(times);
}

/** What we knew, brought up to date. Whatever was concluded from an older version is dropped. */
export function absorb(known: MirroredIssue, remote: RemoteIssue, now: Instant): MirroredIssue {
  const { author, state, locked, labels, assignees, comments, createdAt, updatedAt, closedAt } = remote;
  const isOld = closedAt !== null && now - closedAt > RECENTLY_CLOSED;
  const wasReopened = known.state === 'closed' && known.closedAt !== closedAt;
  return {
    ...known,
    ...{ author, state, locked, labels, assignees, comments, createdAt, updatedAt, closedAt },
    ...(hasChanged(known, remote) && {
      closing: null,
      spokenAt: comments === 0 ? 0 : null,
      areCommandsRead: comments === 0,
    }),
    labelTimes: labelTimesAfter(known, remote),
    title: storable(remote.title, 1000),
    body: isOld ? storable(remote.body.slice(0, OLD_BODY_LENGTH), OLD_BODY_LENGTH) : storable(remote.body, BODY_LENGTH),
    spentComments: wasReopened ? known.comments : known.spentComments,
    gone: null,
    readAt: now,
  };
}

export function affectsMatching(before: MirroredIssue | undefined, after: MirroredIssue): boolean {
  const fields = ['title', 'body', 'state', 'gone'] as const;
  return after.openedFor === null && !after.isBoard && fields.some((field) => before?.[field] !== after[field]);
}
