import type { Fix, Written } from '../model/issue.js';
import type { Judgement, Occurrence, Verdict } from '../model/judgement.js';
import { count } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import { DAY, type Instant } from '../model/time.js';
import type { Decision, Situation, Tied } from './actions.js';
import { whyNotFiled } from './eligibility.js';
import { RECENTLY_CLOSED } from './mirror.js';

/** After someone writes on an issue, it is theirs to close for this long. */
const CONVERSATION = 7 * DAY;

const none = (reason: string): Decision => ({ action: 'none', reason });
const isOurs = ({ tie }: Tied): boolean => tie.origin === 'opened';

export const isFailing = (verdict: Verdict): boolean => verdict === 'flaky' || verdict === 'broken';
export const standingKey = (run: RunRef): string => `${run.branch}@${run.base}`;

/** The failures that cannot be a PR's own fault, newest first. Inside a breakage, the streak is the proof. */
export function provenRuns({ verdict, occurrences }: Judgement): RunRef[] {
  const proven = occurrences.filter(({ proof, inBreakage }) => proof !== null || (inBreakage && verdict === 'broken'));
  return isFailing(verdict) ? proven.map(({ run }) => run) : [];
}

function hasNewFailure({ occurrences }: Judgement, written: Written | null): boolean {
  return occurrences.some(({ run }) => !written?.runs.includes(run.id));
}

/** Figures move with the window and with every green run. Only a failure is worth an edit, or a proof for one. */
function hasNewEvidence(judgement: Judgement, written: Written | null): boolean {
  const isNewlyProven = ({ run, proof }: Occurrence): boolean => proof !== null && !written?.proven.includes(run.id);
  return hasNewFailure(judgement, written) || judgement.occurrences.some(isNewlyProven);
}

/** The one to keep comes first: a rule's, then a person's, then the oldest of ours. */
function openIssues(tied: Tied[]): Tied[] {
  const precedence = ({ tie }: Tied): number => ['rule', 'duplicate', 'matched', 'opened'].indexOf(tie.origin);
  return tied
    .filter(({ tie, issue }) => !tie.retired && !issue.gone && issue.state === 'open')
    .sort((a, b) => precedence(a) - precedence(b) || a.issue.number - b.issue.number);
}

/** The issue whose state decides: an open one, else the last to end. A duplicate yields to its target. */
export function governing(tied: Tied[]): Tied | undefined {
  const live = tied.filter(({ tie, issue }) => !tie.retired && !(issue.gone && tie.origin === 'duplicate'));
  const yields = ({ issue: { closing } }: Tied): boolean =>
    closing?.kind === 'duplicate' && live.some(({ issue }) => issue.number === closing.of);
  const endedAt = ({ tie, issue }: Tied): Instant => issue.closedAt ?? tie.tiedAt;
  const ended = live.toSorted((a, b) => Number(yields(a)) - Number(yields(b)) || endedAt(b) - endedAt(a));
  return openIssues(tied)[0] ?? ended[0];
}

/** People have said that they want no issue here, or have taken it where we cannot follow. */
export function whySilenced({ issue: { number, closing, gone } }: Tied): string | null {
  if (gone === 'hidden') return `#${number} is not an issue that we can read.`;
  if (gone) return null;
  if (closing?.kind === 'not-planned') return `#${number} was closed as not planned.`;
  if (closing?.kind === 'duplicate' && closing.of === null) return `#${number} duplicates an issue elsewhere.`;
  return null;
}

function decideResolved({ judgement, now }: Situation, { tie, issue }: Tied): Decision {
  const staysOpen = (why: string): Decision => none(`Resolved, but #${issue.number} stays open: ${why}.`);
  if (issue.assigned) return staysOpen('someone is assigned');
  if (tie.closedAfter === judgement.lastSeen) return staysOpen('someone reopened it');
  if (issue.spokenAt === null) return staysOpen('its comments have not been read');
  if (now - issue.spokenAt < CONVERSATION) return staysOpen('someone wrote there this week');
  return { action: 'close', tie, issue, duplicateOf: null, reason: judgement.summary };
}

function decideOurs(situation: Situation, open: Tied): Decision {
  const { judgement } = situation;
  const { written } = open.tie;
  if (judgement.verdict === 'resolved') return decideResolved(situation, open);
  if (written && isFailing(judgement.verdict) && written.verdict !== judgement.verdict) {
    const reason = `It was ${written.verdict} and is now ${judgement.verdict}.`;
    return { action: 'update', ...open, from: written.verdict, reason };
  }
  if (!hasNewEvidence(judgement, written)) return none(`#${open.issue.number} is open and up to date.`);
  return {
    action: 'update',
    ...open,
    from: null,
    reason: `There is new evidence since #${open.issue.number} was written.`,
  };
}

function decideTheirs({ judgement }: Situation, open: Tied): Decision {
  const { written, origin } = open.tie;
  const covers = origin === 'rule' ? `A rule gives it to #${open.issue.number}.` : `#${open.issue.number} covers it.`;
  if (!written) return isFailing(judgement.verdict) ? { action: 'adopt', ...open, reason: covers } : none(covers);
  const verdictChanged = judgement.verdict !== 'suspect' && written.verdict !== judgement.verdict;
  if (!verdictChanged && !hasNewEvidence(judgement, written)) return none(covers);
  return { action: 'update', ...open, from: null, reason: `Our comment on #${open.issue.number} is out of date.` };
}

function decideRecurrence({ now }: Situation, closed: Tied, runs: RunRef[], fix: Fix | null): Decision {
  const { number, locked, closedAt } = closed.issue;
  const recurs = fix
    ? `It failed on code that contains the fix for #${number}`
    : `It has ${count(runs.length, 'proven failure')} since #${number} was closed`;
  const obstacle =
    (locked && 'that issue is locked') ||
    ((!isOurs(closed) || closed.tie.cannotReopen) && 'that issue is not ours to reopen') ||
    (now - (closedAt ?? now) > RECENTLY_CLOSED && 'that issue has been closed for over 30 days');
  if (obstacle) return { action: 'open', supersedes: number, reason: `${recurs}, and ${obstacle}.` };
  return { action: 'reopen', ...closed, runs, fix, reason: `${recurs}.` };
}

function decideFixed(situation: Situation, closed: Tied, fix: Fix): Decision {
  const { tie, issue } = closed;
  const proven = provenRuns(situation.judgement).filter((run) => run.base !== null);
  const recurrences = proven.filter((run) => fix.standings[standingKey(run)] === 'contains');
  if (recurrences.length > 0) return decideRecurrence(situation, closed, recurrences, fix);

  for (const run of proven) {
    const { branch } = run;
    const isUnported = fix.standings[standingKey(run)] === 'unported' && run.startedAt > fix.at;
    if (!isUnported || !branch || issue.locked || tie.backportsAsked.includes(branch)) continue;
    const reason = `It still fails on a release branch that lacks the fix for #${issue.number}.`;
    return { action: 'backport', ...closed, branch, run, fix, reason };
  }
  const isUnknown = proven.some((run) => run.finishedAt > fix.at && !fix.standings[standingKey(run)]);
  if (isUnknown) return none(`#${issue.number} was fixed, and it is not known yet whether later failures had the fix.`);
  return none(`#${issue.number} was fixed, and no failure has come from code that contains the fix.`);
}

function decideClosed(situation: Situation, closed: Tied): Decision {
  const { number, closing, closedAt, fix } = closed.issue;
  if (!closing || closing.kind === 'unknown') return none(`It is not known yet why #${number} was closed.`);
  if (closing.kind === 'fixed' && fix) return decideFixed(situation, closed, fix);
  const later = provenRuns(situation.judgement).filter((run) => run.startedAt > (closedAt ?? situation.now));
  const needed = situation.config.min_failures;
  if (later.length >= needed) return decideRecurrence(situation, closed, later, null);
  return none(
    `#${number} is closed. Proven failures since: ${later.length} of the ${needed} that would bring it back.`,
  );
}

function decideUnfiled({ judgement, config, now }: Situation): Decision {
  const why = whyNotFiled(judgement, config, now);
  return why ? none(why) : { action: 'open', supersedes: null, reason: judgement.summary };
}

/** The next thing to do on GitHub for one flake. What has not been looked up is unknown, and waits. */
export function decide(situation: Situation): Decision {
  for (const { tie, issue } of situation.tied) {
    if (tie.owed?.state !== issue.state || issue.locked || issue.gone) continue;
    return { action: 'comment', tie, issue, owed: tie.owed, reason: `A comment on #${issue.number} was interrupted.` };
  }
  const current = governing(situation.tied);
  if (!current) return decideUnfiled(situation);
  const { tie, issue } = current;

  const silenced = whySilenced(current);
  if (silenced) return none(silenced);
  if (issue.gone) {
    const isNews = hasNewFailure(situation.judgement, tie.written);
    return isNews ? decideUnfiled(situation) : none(`#${issue.number} was deleted, and it has not failed since.`);
  }
  if (issue.state === 'closed') return decideClosed(situation, current);

  const surplus = openIssues(situation.tied).find(
    (other) => isOurs(other) && other.issue.number !== issue.number && !other.issue.locked,
  );
  if (surplus) {
    return {
      action: 'close',
      ...surplus,
      duplicateOf: issue.number,
      reason: `#${issue.number} tracks the same flake.`,
    };
  }
  if (issue.locked) return none(`#${issue.number} is locked.`);
  return isOurs(current) ? decideOurs(situation, current) : decideTheirs(situation, current);
}
