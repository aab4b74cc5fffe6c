import type { IssuesConfig } from '../config/config.js';
import { mayBeOver } from '../judge/watch.js';
import type { BriefJudgement } from '../model/judgement.js';
import { day } from '../model/phrases.js';
import { DAY, type Instant } from '../model/time.js';

/** A test that has not run for this long, while others have, was probably removed, renamed or skipped. */
const MAX_IDLE_DAYS = 5;

/** Null when the flake deserves an issue. */
export function whyNotFiled(
  judgement: BriefJudgement,
  { min_failures, infrastructure }: Pick<IssuesConfig, 'min_failures' | 'infrastructure'>,
  now: Instant,
): string | null {
  const { verdict, summary, lastExecuted, onlyInPull, independentFailures } = judgement;
  if (judgement.externalIssue) return `A rule gives it to ${judgement.externalIssue}.`;
  if (verdict === 'suspect' || verdict === 'resolved') return summary;
  if (judgement.isInfrastructure && !infrastructure)
    return 'Its cause lies in the infrastructure, which issues.infrastructure keeps out of the tracker.';
  if (judgement.unfit === 'no-cause')
    return 'Its runs say nothing but that they failed, so an issue could name no cause.';
  if (judgement.unfit === 'one-author') return 'Only one author’s PRs have printed this error.';
  if (judgement.skippedSince !== undefined) return 'Its test is skipped, so someone knows of it.';
  if (now - lastExecuted > MAX_IDLE_DAYS * DAY && !judgement.isRepoIdle) {
    return `It has not run for ${Math.floor((now - lastExecuted) / DAY)} days, so it may have been removed or skipped.`;
  }
  if (judgement.unwatchedSince !== null && mayBeOver(judgement, now)) {
    return `Its jobs' runs since ${day(judgement.unwatchedSince)} have not all been read, and it may be over.`;
  }
  if (onlyInPull !== null) return `It has only run with the changes of PR ${onlyInPull}, not yet on merged code.`;
  if (verdict === 'flaky' && independentFailures < min_failures) {
    return `It is flaky, but has only ${independentFailures} of the ${min_failures} unrelated failures that min_failures asks for.`;
  }
  return null;
}
