import { firstOfEach, groupBy } from '../model/group-by.js';
import type { Judgement, Onset } from '../model/judgement.js';
import { count, day } from '../model/phrases.js';
import { QUIET_PERIOD, TOO_UNLIKELY, WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { isCorroborated } from '../model/witness.js';
import { byTime, type Execution, laneOf, pullOf, type Runs, showed, unsampledAmong } from './execution.js';
import { rateOf } from './rates.js';

/** Two failures close together may share a mishap. */
const MIN_FAILURES = 3;

/** Failures with no pass between them, or of one PR, may have one reason, and count once. */
function separateFailures(runs: readonly Execution[]): Set<Execution> {
  const afterPass = runs.filter((each, index) => showed(each) && !showed(runs[index - 1] ?? each));
  return new Set(firstOfEach(afterPass, (failure) => pullOf(failure) ?? failure));
}

/** That so many failures, dealt at random among all the runs, would leave the first `before` of them clean. */
function chanceOfCleanStart(before: number, since: number, failures: number): number {
  let chance = 1;
  for (let dealt = 0; dealt < failures; dealt++) chance *= (since - dealt) / (before + since - dealt);
  return chance;
}

/**
 * Where a flake began, if the passes before its first failure are too many for a flake that was there all along.
 *
 * Its rate since then would be no fair test, since the first and the last failure were picked after the fact. So this
 * takes the failures as given, and asks how likely they all were to come so late. Each job and branch is dealt by itself:
 * one that only started to run then shows no change. Passes after the last failure have no say, so a fix moves nothing.
 *
 * `executions` are oldest first, and hold no failure of a breakage or of a PR's own.
 */
export function onsetOf(executions: readonly Execution[], unread: Runs['unread']): Onset | null {
  const failures = executions.filter(showed);
  const [first, last] = [failures[0], failures.at(-1)];
  if (!first || !last || failures.length < MIN_FAILURES || !isCorroborated(failures.map(({ run }) => run))) return null;
  // A run that was not read may be an earlier failure.
  const hidden = unread.filter((run) => !run.unsampled && run.startedAt < first.run.startedAt);
  const cleanFrom = Math.max(last.run.startedAt - QUIET_PERIOD, ...hidden.map(({ startedAt }) => startedAt));

  const lanes = new Set(failures.map(({ run }) => laneOf(run)));
  // Before the test was first named, a green run may not have had it.
  const isNamed = executions.some(({ outcome }) => outcome === 'passed');
  const existsFrom = executions.find(({ outcome }) => !isNamed || outcome !== 'presumed')?.run.startedAt ?? 0;
  const runs = [...executions, ...unsampledAmong(unread)]
    .filter((each) => lanes.has(laneOf(each.run)) && byTime(each, last) <= 0)
    .filter(({ run }) => run.startedAt >= Math.max(existsFrom, cleanFrom))
    .sort(byTime);
  const separate = separateFailures(runs);
  if (separate.size < MIN_FAILURES) return null;

  const isBefore = (each: Execution): boolean => byTime(each, first) < 0;
  let chance = 1;
  for (const lane of groupBy(runs.slice(0, -1), ({ run }) => laneOf(run)).values()) {
    const before = lane.filter(isBefore);
    const dealt = lane.filter((each) => separate.has(each)).length;
    chance *= chanceOfCleanStart(rateOf(before).executions, lane.length - before.length, dealt);
  }
  if (chance >= TOO_UNLIKELY) return null;

  const passes = runs.filter(isBefore);
  const { branch, base } = first.run;
  const quiet = passes.findLast(({ run }) => run.branch === branch && run.base !== null && run.base !== base);
  return { firstFailure: first.run, passesBefore: passes.length, quietBase: quiet?.run.base ?? null };
}

/** The start of the runs that a flake's rates cover, if that is its onset and not the start of the window. */
export function measuredSince({ onset, judgedAt }: Pick<Judgement, 'onset' | 'judgedAt'>): Instant | null {
  return onset && onset.firstFailure.startedAt > judgedAt - WINDOW ? onset.firstFailure.startedAt : null;
}

/** "in 14 days", or "since 2026-05-19". */
export function periodOfRates(judgement: Pick<Judgement, 'onset' | 'judgedAt' | 'windowDays'>): string {
  const since = measuredSince(judgement);
  return since === null ? `in ${count(judgement.windowDays, 'day')}` : `since ${day(since)}`;
}
