import type { Judgement } from '../model/judgement.js';
import { WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';

type Regrouped = Pick<Judgement, 'regroupedAfter' | 'verdict' | 'lastSeen' | 'lastExecuted'>;

/**
 * A regrouping reads old runs anew, and by itself opens and closes nothing. It takes a later run that bears the verdict
 * out: a failure or, for a resolved flake, a pass. A test that no longer runs is waited for only so long. Null once
 * there is one, and else the reason as a clause.
 */
export function whyUnconfirmed(judgement: Regrouped, now: Instant): string | null {
  const { regroupedAfter, verdict, lastSeen, lastExecuted } = judgement;
  if (regroupedAfter === undefined || lastSeen > regroupedAfter) return null;
  if (verdict !== 'resolved') return 'it has not failed since the failures were regrouped';
  const isConfirmed = lastExecuted > regroupedAfter || now - regroupedAfter > WINDOW;
  return isConfirmed ? null : 'it has not run since the failures were regrouped';
}
