import type { Judgement, Verdict } from '../model/judgement.js';
import { DAY, type Instant, MINUTE } from '../model/time.js';
import { type Execution, failed, groupBy, pullOf, pullsOf } from './execution.js';
import { sum } from './rates.js';

/** Each verdict has a band of 100 ranks to itself. */
const BANDS: Record<Verdict, number> = { resolved: 0, suspect: 100, flaky: 200, broken: 300 };
/** The harm that reaches the middle of a band. */
const MIDDLING_HARM = 10;
const HALF_LIFE = 7 * DAY;

export function costOf(failures: readonly Execution[]): Pick<Judgement, 'prsBlocked' | 'minutesLost'> {
  const red = failures.filter(failed);
  const lost = sum(red.map(({ run }) => Math.max(0, run.finishedAt - run.startedAt)));
  return { prsBlocked: pullsOf(red).size, minutesLost: Math.round(lost / MINUTE) };
}

/** A red presubmit or batch holds someone up, a red periodic only hides other failures, and a retry costs little. */
function harmOf(failure: Execution, at: Instant): number {
  const weight = failure.run.pulls.length > 0 ? 1 : 0.5;
  return (failed(failure) ? weight : 0.2) * 0.5 ** ((at - failure.run.startedAt) / HALF_LIFE);
}

/** A PR counts once, by its worst failure. */
export function rankOf(verdict: Verdict, failures: readonly Execution[], at: Instant): number {
  const groups = [...groupBy(failures, (failure) => pullOf(failure) ?? failure).values()];
  const harm = sum(groups.map((group) => Math.max(...group.map((failure) => harmOf(failure, at)))));
  return Math.round((BANDS[verdict] + (100 * harm) / (harm + MIDDLING_HARM)) * 1000) / 1000;
}
