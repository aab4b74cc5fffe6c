import { isReal } from '../judge/impact.js';
import { caveatKindOf } from '../judge/summary.js';
import type { Occurrence } from '../model/judgement.js';
import { isFailing } from '../model/judgement.js';
import { upstreamKey } from '../model/upstream.js';
import { type IssueDecision, type LinkedIssue, labelsFor, type Situation } from './actions.js';
import { reasonToClose, whyLeftOpen } from './close-reasons.js';
import type { Coverage } from './coverage.js';
import { coverageOf } from './coverage.js';
import { whyNotFiled } from './eligibility.js';
import { fixOutcome } from './fix.js';
import { governing, openIssues, whySilenced } from './governing.js';
import { RECENTLY_CLOSED } from './mirror.js';
import { quarantineKey, quarantineOf } from './quarantine.js';
import { separationsOf } from './split/command.js';

const none = (reason: string): IssueDecision => ({ action: 'none', reason });
const isOurs = ({ link }: LinkedIssue): boolean => link.origin === 'opened';

/** Whether more than one author's word stands behind the flake, so that something may be written about it. */
function isAttested(situation: Situation): boolean {
  const { judgement, config, now } = situation;
  return !judgement.hasSoleAuthor || whyNotFiled(judgement, config, now) === null;
}

/** Figures move with the window and with every green run. Only a failure is worth an edit, or a proof for one. */
function hasNewEvidence(
  { judgement, company, upstream }: Situation,
  { link: { written }, issue }: LinkedIssue,
): boolean {
  if (separationsOf(issue).length !== (written?.splits ?? 0)) return true;
  if (upstreamKey(upstream) !== written?.upstream) return true;
  if (company.followers.some(({ id }) => !written?.followers?.includes(id))) return true;
  if (caveatKindOf(judgement) !== (written?.caveat ?? null)) return true;
  const isNewlyProven = ({ run, proof }: Occurrence): boolean => proof !== null && !written?.proven.includes(run.id);
  return judgement.occurrences.some((each) => !written?.runs.includes(each.run.id) || isNewlyProven(each));
}

/** Whether to look for an issue that covers it. One that has just stopped is linked to its report, with no comment. */
export function isOpenToAdoption(situation: Situation): boolean {
  const { judgement, ruleIssue, linked, now } = situation;
  if (ruleIssue !== null || judgement.externalIssue || !isAttested(situation)) return false;
  const current = governing(linked);
  if (current) {
    const isOver = current.issue.gone !== null || current.issue.state === 'closed';
    return isFailing(judgement.verdict) && isOver && !whySilenced(current);
  }
  const wasReal = isReal(judgement);
  return (
    isFailing(judgement.verdict) ||
    (judgement.verdict === 'resolved' && wasReal && now - judgement.lastSeen < RECENTLY_CLOSED)
  );
}

function decideOurs(situation: Situation, open: LinkedIssue): IssueDecision {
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
  if (!hasNewTopic && !hasNewEvidence(situation, open)) return none(`#${open.issue.number} is open and up to date.`);
  return {
    action: 'update',
    ...open,
    from: null,
    reason: `There is new evidence since #${open.issue.number} was written.`,
  };
}

function decideTheirs(situation: Situation, open: LinkedIssue): IssueDecision {
  const { judgement } = situation;
  const { written, origin } = open.link;
  const covers = origin === 'rule' ? `A rule gives it to #${open.issue.number}.` : `#${open.issue.number} covers it.`;
  if (!written) return isFailing(judgement.verdict) ? { action: 'adopt', ...open, reason: covers } : none(covers);
  const verdictChanged = judgement.verdict !== 'suspect' && written.verdict !== judgement.verdict;
  if (!verdictChanged && !hasNewEvidence(situation, open)) return none(covers);
  return { action: 'update', ...open, from: null, reason: `Our comment on #${open.issue.number} is out of date.` };
}

/** Also on a closed issue, which would otherwise go on saying that its spec is skipped. */
function updateQuarantine(situation: Situation, current: LinkedIssue, coverage: Coverage): IssueDecision | null {
  const { link, issue } = current;
  if (!link.written || issue.locked || quarantineKey(quarantineOf(situation, coverage)) === link.written.quarantine)
    return null;
  return {
    action: 'update',
    ...current,
    from: null,
    only: 'quarantine',
    reason: `What #${issue.number} says of its quarantine is out of date.`,
  };
}

/** Old news is not told, as on a person's issue whose fix had held before we came. */
function announceHeldFix(situation: Situation, current: LinkedIssue, coverage: Coverage): IssueDecision | null {
  const { judgement, now } = situation;
  const { link, issue } = current;
  const fix = fixOutcome(judgement, coverage, now);
  if (!fix?.heldAt || link.heldFix === fix.commit || issue.fix?.commit !== fix.commit) return null;
  const isNews = now - fix.heldAt < RECENTLY_CLOSED && (link.written !== null || fix.heldAt > link.linkedAt);
  if (!isNews || issue.locked || whySilenced(current) || !isAttested(situation)) return null;
  return { action: 'held', ...current, fix, reason: `The fix for #${issue.number} has held.` };
}

function decideClosed(situation: Situation, closed: LinkedIssue, coverage: Coverage): IssueDecision {
  const { link, issue } = closed;
  const { fix, failuresSince, unported, why } = coverage;
  if (coverage.wants === 'reopening') return { action: 'reopen', ...closed, runs: failuresSince, fix, reason: why };
  const run = unported.find(({ branch }) => !link.backportsAsked.some((asked) => asked === branch));
  if (!fix || !run?.branch || issue.locked || !isFailing(situation.judgement.verdict)) return none(why);
  const reason = `It still fails on a release branch that lacks the fix for #${issue.number}.`;
  return { action: 'backport', ...closed, branch: run.branch, run, fix, reason };
}

/** The next thing to do on GitHub for one flake. What has not been looked up is unknown, and waits. */
export function decide(situation: Situation): IssueDecision {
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
  for (const { link, issue } of situation.linked) {
    const split = issue.splits.find((each) => !each.isAnswered);
    if (!split || split.isAnswered || issue.gone) continue;
    const { comment, names } = split;
    return {
      action: 'split',
      link,
      issue,
      comment,
      names,
      reason: `A collaborator asks for a split of #${issue.number}.`,
    };
  }
  const coverage = coverageOf(situation);
  const decision = decideCovered(situation, coverage);
  const current = situation.company.lead ? null : coverage.issue;
  if (decision.action !== 'none' || !current) return decision;
  return announceHeldFix(situation, current, coverage) ?? updateQuarantine(situation, current, coverage) ?? decision;
}

function decideCovered(situation: Situation, coverage: Coverage): IssueDecision {
  const { issue: current, wants, why } = coverage;
  if (wants === 'issue') {
    const supersedes = current?.issue.state === 'closed' ? current.issue.number : null;
    return { action: 'open', supersedes, reason: why };
  }
  if (!current || situation.company.lead || whySilenced(current)) return none(why);
  const { issue } = current;
  if (issue.state === 'closed') return decideClosed(situation, current, coverage);

  const ours = openIssues(situation.linked).filter((each) => isOurs(each) && !each.issue.locked);
  for (const open of ours.toReversed()) {
    const closing = reasonToClose(situation, open, current);
    const obstacle = closing && whyLeftOpen(situation, open, closing);
    if (closing) return obstacle ? none(obstacle) : { action: 'close', ...open, ...closing };
  }
  if (issue.locked) return none(`#${issue.number} is locked.`);
  if (!isAttested(situation)) return none(`#${issue.number} covers it, and only one author's PRs show it.`);
  return isOurs(current) ? decideOurs(situation, current) : decideTheirs(situation, current);
}
