import type { Judgement } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';

/** Looser than what closes an issue, since a person reads the figures and decides. */
const CHANCE_OF_HIDING = 0.1;
/** A busy afternoon of passes is no news about a flake that failed this morning. */
const MIN_QUIET_TIME = 2 * DAY;

type History = Pick<Judgement, 'verdict' | 'lastSeen' | 'byDay'>;

const total = (days: History['byDay'], field: 'failures' | 'executions'): number =>
  days.reduce((sum, day) => sum + day[field], 0);

/** Whole days only, so it never counts a run from before the last failure. */
export function passesAfterLastFailure({ lastSeen, byDay }: History): number {
  return total(
    byDay.filter(({ day }) => Date.parse(day) > lastSeen),
    'executions',
  );
}

/** Whether, at its old rate, it would most likely have failed again in the `passes` since it last did. */
export function hasGoneQuiet({ verdict, lastSeen, byDay }: History, passes: number, now: Instant): boolean {
  if (verdict === 'resolved') return true;
  if (verdict === 'broken' || now - lastSeen < MIN_QUIET_TIME) return false;
  const before = byDay.filter(({ day }) => Date.parse(day) <= lastSeen);
  const failures = total(before, 'failures');
  // With its last failure outside the window, all that is known is a fortnight of passes.
  if (failures === 0) return passes > 0;
  return (1 - failures / total(before, 'executions')) ** passes < CHANCE_OF_HIDING;
}
