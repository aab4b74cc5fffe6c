import { hasGoneQuiet } from '../judge/progress.js';
import type { FailureInput } from '../model/flake.js';
import type { BriefJudgement } from '../model/judgement.js';
import { isFailing } from '../model/judgement.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import type { FailureDetails } from '../model/results.js';
import type { Conditions } from '../model/rule.js';
import { applies } from '../model/rule.js';
import { isSuiteNode } from '../model/test.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import type { Situation } from './actions.js';
import type { Coverage, CoverageFacts } from './coverage.js';
import { fixOutcome } from './fix.js';
import { labelTimesOf } from './mirror.js';

/** How long merged code alone tries the fix of a flake that it has never shown. */
const TRIAL = 7 * DAY;

export const isInForce = (quarantine: FlakeQuarantine | null | undefined): boolean => quarantine?.ended === null;

/** Most failures of a mass failure keep no details; a sentence for a name then tells a spec from a Go test. */
export function isSpec(name: string, framework: FailureDetails['framework'] | null | undefined): boolean {
  return !isSuiteNode(name) && (framework === 'ginkgo' || (framework !== 'go' && /\s/.test(name)));
}

/** One test's latest failure on one job. */
export type RuledFailure = Omit<FailureInput, 'suite'> & { job: string };

export function rulesMatching<Rule extends Conditions>(
  rules: readonly Rule[],
  failures: readonly RuledFailure[],
): Rule[] {
  return rules.filter((rule) => failures.some((failure) => applies(rule, failure, { job: failure.job, pulls: [] })));
}

/** A rule that names both specs and jobs says that those jobs cannot run them, whatever the runs show. */
export const isPlatformRule = ({ name, job, message, location }: Conditions): boolean =>
  Boolean(name && job && !message && !location);

export type QuarantineFacts = Pick<CoverageFacts, 'judgement' | 'failures' | 'config' | 'now'> &
  Pick<Situation, 'quarantineRules'>;

/** A rule also meets failures that nobody has looked at, so it approves no regression and nothing on one author's word. */
function suitsRule(judgement: BriefJudgement): boolean {
  const { verdict, breakage, confinedTo, hasSoleAuthor, onlyInPull, attributions } = judgement;
  if (verdict === 'suspect' || hasSoleAuthor || onlyInPull !== null) return false;
  if (verdict !== 'broken') return attributions.proven > 0;
  return Boolean(breakage?.unsupported || (breakage?.passesNearby && confinedTo));
}

/**
 * Only passes on the jobs that a flake has failed prove a fix. If it has failed only PRs, skipping it there would keep
 * that proof from ever coming. It returns once merged code has passed it as often as a proof takes, or after `TRIAL`.
 */
function endOfTrial({ judgement, failures, now }: QuarantineFacts, fixedAt: Instant): Instant | undefined {
  if (failures.some(({ run }) => run.pulls.length === 0)) return undefined;
  let missing = judgement.progress.needed ?? Infinity;
  for (const { day, executions, failures } of judgement.byDay) {
    if (Date.parse(day) > fixedAt) missing -= executions - failures;
    if (missing <= 0) return Math.min(Date.parse(day), fixedAt + TRIAL);
  }
  return now >= fixedAt + TRIAL ? fixedAt + TRIAL : undefined;
}

function endingOf(facts: QuarantineFacts, coverage: Coverage): FlakeQuarantine['ended'] {
  const { judgement, now } = facts;
  const { verdict, progress, lastSeen } = judgement;
  const fix = fixOutcome(judgement, coverage, now);
  if (fix?.heldAt) return { why: 'held', at: fix.heldAt };
  const trialEnd = fix && fix.state !== 'failed' ? endOfTrial(facts, fix.at) : undefined;
  if (trialEnd !== undefined) return { why: 'trial', at: trialEnd };
  // A skipped spec may never get the passes that resolve it. If it is still flaky it fails again, and is skipped again.
  const lapsesAt = (progress.lastFailedAt ?? lastSeen) + QUIET_PERIOD;
  const isOver = !isFailing(verdict) && (verdict === 'suspect' || hasGoneQuiet(judgement, now) === 'yes');
  if (!isOver && now < lapsesAt) return null;
  return { why: 'gone', at: Math.min(progress.goneAt ?? (now < lapsesAt ? lastSeen : lapsesAt), lapsesAt) };
}

function byRule(facts: QuarantineFacts, coverage: Coverage): FlakeQuarantine | null {
  const { judgement, quarantineRules = [] } = facts;
  const suited = suitsRule(judgement) ? quarantineRules : [];
  const rule = suited.find(({ job }) => !job) ?? quarantineRules.find(isPlatformRule) ?? suited[0];
  if (!rule) return null;
  const ended = isPlatformRule(rule) ? null : endingOf(facts, coverage);
  if (ended && ended.at < (rule.since ?? Infinity)) return null;
  return { by: rule.job ? 'job-rule' : 'rule', since: rule.since && Math.max(rule.since, judgement.firstSeen), ended };
}

function byLabel(facts: QuarantineFacts, coverage: Coverage): FlakeQuarantine | null {
  // The label stays behind on an issue that a new one replaces.
  const issue = coverage.wants === 'issue' ? undefined : coverage.issue?.issue;
  const label = issue && new Map(Object.entries(labelTimesOf(issue))).get(facts.config.quarantine_label.toLowerCase());
  if (!label) return null;
  const ended = endingOf(facts, coverage);
  if (ended && ended.at < label.on) return null;
  if (label.off === null || (ended && ended.at < label.off)) return { by: 'label', since: label.on, ended };
  return { by: 'label', since: label.on, ended: { why: 'unlabelled', at: label.off } };
}

/**
 * Decides whether a flake is quarantined, and since when. The skip pattern, the report and the issue all read this.
 * An approval outlasts an ending, so a flake that comes back is quarantined again.
 */
export function quarantineOf(facts: QuarantineFacts, coverage: Coverage): FlakeQuarantine | null {
  const approvals = [byLabel(facts, coverage), byRule(facts, coverage)];
  return approvals.find(isInForce) ?? approvals.find(Boolean) ?? null;
}

/** Changes whenever an issue has something else to say of its quarantine. */
export function quarantineKey(quarantine: FlakeQuarantine | null | undefined): string | undefined {
  return quarantine ? [quarantine.by, quarantine.since, quarantine.ended?.why].join() : undefined;
}
