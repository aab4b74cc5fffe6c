import { count, date, listOf } from '../http/pages/format.js';
import type { Tone } from '../http/pages/parts/basics.js';
import type { IssueLink } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';

type FixOutcome = { tone: Tone; title: string; detail: string };

/** Whole days only, so that no run from before the fix is counted. */
function executionsAfter(at: Instant, { byDay }: Judgement): number {
  return byDay.filter(({ day }) => Date.parse(day) > at).reduce((sum, { executions }) => sum + executions, 0);
}

/** Did the fix work? */
export function fixOutcome(fixedAt: Instant, issue: IssueLink, judgement: Judgement): FixOutcome {
  const { verdict, lastSeen, resolution } = judgement;
  if (issue.recurredAt !== null && issue.recurredAt > fixedAt) {
    if (verdict === 'resolved') {
      return { tone: 'plain', title: 'It came back, then went quiet', detail: `It last failed on ${date(lastSeen)}.` };
    }
    const detail = `It has failed on code that has the fix, and was last seen on ${date(lastSeen)}.`;
    return { tone: 'bad', title: 'The fix did not hold', detail };
  }
  if (issue.needsBackport.length > 0) {
    const detail = `It still fails on ${listOf(issue.needsBackport, 5)}, where the fix is missing.`;
    return { tone: 'warn', title: 'The fix needs a backport', detail };
  }
  if (resolution && resolution.kind !== 'quiet') {
    const detail = `It has passed ${count(resolution.passesSince, 'time')} since it last failed.`;
    return { tone: 'good', title: 'The fix worked', detail };
  }
  if (lastSeen > fixedAt) {
    const detail = `It failed again on ${date(lastSeen)}, but nothing proves a flake on code that has the fix.`;
    return { tone: 'plain', title: 'Not known yet whether the fix worked', detail };
  }
  const detail = `No failure in ${count(executionsAfter(fixedAt, judgement), 'execution')} since, too few to rule out luck.`;
  return { tone: 'plain', title: 'The fix holds so far', detail };
}
