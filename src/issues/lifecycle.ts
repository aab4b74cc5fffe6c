import { caveatKindOf } from '../judge/summary.js';
import type { Fix, Written } from '../model/issue.js';
import type { Judgement, Occurrence, Verdict } from '../model/judgement.js';
import { count } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { upstreamKey } from '../model/upstream.js';
import { isCorroborated } from '../model/witness.js';
import { type Decision, type LinkedIssue, labelsFor, type Situation } from './actions.js';
import { reasonToClose, whyLeftOpen } from './close-reasons.js';
import { whyNotFiled } from './eligibility.js';
import { RECENTLY_CLOSED } from './mirror.js';

const none = (reason: string): Decision => ({ action: 'none', reason });
const isOurs = ({ link }: LinkedIssue): boolean => link.origin === 'opened';

export const isFailing = (verdict: Verdict): boolean => verdict === 'flaky' || verdict === 'broken';
export const standingKey = (run: Pick<RunRef, 'branch' | 'base'>): string => `${run.branch}@${run.base}`;

/** The failures that cannot be a PR's own fault, newest first. Inside a breakage, the streak is the proof. */
export function provenRuns({ verdict, occurrences }: Judgement): RunRef[] {
  const proven = occurrences.filter(({ proof, inBreakage }) => proof !== null || (inBreakage && verdict === 'broken'));
  return isFailing(verdict) ? proven.map(({ run }) => run) : [];
}

/** One author's PRs can say anything. With `min_failures: 1` a repo chooses to trust them all the same. */
const isCredible = (runs: RunRef[], { config }: Situation): boolean =>
  config.min_failures === 1 || isCorroborated(runs);

/** Whether more than one author's word stands behind the flake, so that something may be written about it. */
export function isAttested(situation: Situation): boolean {
  const { judgement, config, now } = situation;
  return isCorroborated(judgement.occurrences.map(({ run }) => run)) || whyNotFiled(judgement, config, now) === null;
}

function hasNewFailure({ occurrences }: Judgement, written: Written | null): boolean {
  return occurrences.some(({ run }) => !written?.runs.includes(run.id));
}

/** Figures move with the window and with every green run. Only a failure is worth an edit, or a proof for one. */
function hasNewEvidence({ judgement, company, upstream }: Situation, written: Written | null): boolean {
  if (upstreamKey(upstream) !== written?.upstream) return true;
  if (company.followers.some(({ id }) => !written?.followers?.includes(id))) return true;
  if (caveatKindOf(judgement) !== (written?.caveat ?? null)) return true;
  const isNewlyProven = ({ run, proof }: Occurrence): boolean => proof !== null && !written?.proven.includes(run.id);
  return hasNewFailure(judgement, written) || judgement.occurrences.some(isNewlyProven);
}

/** The one to keep comes first: a rule's, then a person's, then the oldest of ours. */
function openIssues(linked: LinkedIssue[]): LinkedIssue[] {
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

/** Whether to look for an issue that covers it. One that has just stopped is linked to its report, with no comment. */
export function isOpenToAdoption(situation: Situation): boolean {
  const { judgement, ruleIssue, linked, now } = situation;
  if (ruleIssue !== null || judgement.externalIssue || !isAttested(situation)) return false;
  const current = governing(linked);
  if (current) {
    const hasEnded = current.issue.gone !== null || current.issue.state === 'closed';
    return isFailing(judgement.verdict) && hasEnded && !whySilenced(current);
  }
  const wasReal = judgement.breakage !== null || judgement.occurrences.some(({ proof }) => proof !== null);
  return (
    isFailing(judgement.verdict) ||
    (judgement.verdict === 'resolved' && wasReal && now - judgement.lastSeen < RECENTLY_CLOSED)
  );
}

function decideOurs(situation: Situation, open: LinkedIssue): Decision {
  const { judgement } = situation;
  const { written } = open.link;
  if (written && isFailing(judgement.verdict) && written.verdict !== judgement.verdict) {
    const reason = `It was ${written.verdict} and is now ${judgement.verdict}.`;
    return { action: 'update', ...open, from: written.verdict, reason };
  }
  if (written?.labels && String(written.labels) !== String(labelsFor(written.verdict, situation.config))) {
    return { action: 'update', ...open, from: null, reason: 'The configuration asks for other labels.' };
  }
  const hasNewTopic = situation.topics?.some((topic) => !written?.topics?.includes(topic));
  if (!hasNewTopic && !hasNewEvidence(situation, written)) return none(`#${open.issue.number} is open and up to date.`);
  return {
    action: 'update',
    ...open,
    from: null,
    reason: `There is new evidence since #${open.issue.number} was written.`,
  };
}

function decideTheirs(situation: Situation, open: LinkedIssue): Decision {
  const { judgement } = situation;
  const { written, origin } = open.link;
  const covers = origin === 'rule' ? `A rule gives it to #${open.issue.number}.` : `#${open.issue.number} covers it.`;
  if (!written) return isFailing(judgement.verdict) ? { action: 'adopt', ...open, reason: covers } : none(covers);
  const verdictChanged = judgement.verdict !== 'suspect' && written.verdict !== judgement.verdict;
  if (!verdictChanged && !hasNewEvidence(situation, written)) return none(covers);
  return { action: 'update', ...open, from: null, reason: `Our comment on #${open.issue.number} is out of date.` };
}

function decideRecurrence(situation: Situation, closed: LinkedIssue, runs: RunRef[], fix: Fix | null): Decision {
  const { now, judgement } = situation;
  const { number, locked, closedAt } = closed.issue;
  if (judgement.awaitsFailure) return none(`#${number} is closed, and it has not failed since the upgrade.`);
  if (!isCredible(runs, situation)) return none(`#${number} is closed, and only one author's PRs show it to be back.`);
  const recurs = fix
    ? `It failed on code that contains the fix for #${number}`
    : `It has ${count(runs.length, 'proven failure')} since #${number} was closed`;
  const obstacle =
    (locked && 'that issue is locked') ||
    ((!isOurs(closed) || closed.link.cannotReopen) && 'that issue is not ours to reopen') ||
    (now - (closedAt ?? now) > RECENTLY_CLOSED && 'that issue has been closed for over 30 days');
  if (obstacle) return { action: 'open', supersedes: number, reason: `${recurs}, and ${obstacle}.` };
  return { action: 'reopen', ...closed, runs, fix, reason: `${recurs}.` };
}

function decideFixed(situation: Situation, closed: LinkedIssue, fix: Fix): Decision {
  const { link, issue } = closed;
  const proven = provenRuns(situation.judgement).filter((run) => run.base !== null);
  const recurrences = proven.filter((run) => fix.standings[standingKey(run)] === 'contains');
  if (recurrences.length > 0) return decideRecurrence(situation, closed, recurrences, fix);

  for (const run of proven) {
    const { branch } = run;
    const isUnported = fix.standings[standingKey(run)] === 'unported' && run.startedAt > fix.at;
    if (!isUnported || !branch || issue.locked || link.backportsAsked.includes(branch)) continue;
    const reason = `It still fails on a release branch that lacks the fix for #${issue.number}.`;
    return { action: 'backport', ...closed, branch, run, fix, reason };
  }
  const isUnknown = proven.some((run) => run.finishedAt > fix.at && !fix.standings[standingKey(run)]);
  if (isUnknown) return none(`#${issue.number} was fixed, and it is not known yet whether later failures had the fix.`);
  return none(`#${issue.number} was fixed, and no failure has come from code that contains the fix.`);
}

function decideClosed(situation: Situation, closed: LinkedIssue): Decision {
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

export function describeLead({ id, issue }: NonNullable<Situation['company']['lead']>): string {
  return `It fails together with flake ${id}, ${issue === null ? 'and shares its issue' : `so #${issue} covers it`}.`;
}

function decideUnfiled({ judgement, config, now }: Situation): Decision {
  const why = whyNotFiled(judgement, config, now);
  return why ? none(why) : { action: 'open', supersedes: null, reason: judgement.summary };
}

/** The next thing to do on GitHub for one flake. What has not been looked up is unknown, and waits. */
export function decide(situation: Situation): Decision {
  for (const { link, issue } of situation.linked) {
    if (link.owed?.state !== issue.state || issue.locked || issue.gone) continue;
    return {
      action: 'comment',
      link,
      issue,
      owed: link.owed,
      reason: `A comment on #${issue.number} was interrupted.`,
    };
  }
  if (situation.company.lead) return none(describeLead(situation.company.lead));
  const current = governing(situation.linked);
  if (!current) return decideUnfiled(situation);
  const { link, issue } = current;

  const silenced = whySilenced(current);
  if (silenced) return none(silenced);
  if (issue.gone) {
    const isNews = hasNewFailure(situation.judgement, link.written);
    return isNews ? decideUnfiled(situation) : none(`#${issue.number} was deleted, and it has not failed since.`);
  }
  if (issue.state === 'closed') return decideClosed(situation, current);

  const ours = openIssues(situation.linked).filter((each) => isOurs(each) && !each.issue.locked);
  for (const open of ours.toReversed()) {
    const why = reasonToClose(situation, open, current);
    const obstacle = why && whyLeftOpen(situation, open, why);
    if (why) return obstacle ? none(obstacle) : { action: 'close', ...open, ...why };
  }
  if (issue.locked) return none(`#${issue.number} is locked.`);
  if (!isAttested(situation)) return none(`#${issue.number} covers it, and only one author's PRs show it.`);
  return isOurs(current) ? decideOurs(situation, current) : decideTheirs(situation, current);
}
