import type { Answer } from '../model/answer.js';
import { groupBy } from '../model/group-by.js';
import type { Fix, TestedBase } from '../model/issue.js';
import { standingKey, standingTo } from '../model/issue.js';
import type { CurrentJudgement, Progress, Rate } from '../model/judgement.js';
import { WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import type { Streak } from './breakages.js';
import type { Execution, Runs } from './execution.js';
import { byTime, jobsOf, showed } from './execution.js';
import { onsetOf } from './onset.js';
import { rateOf, wilson } from './rates.js';

/** The chance that a flake which is still there stays hidden for as many passes as we ask for. */
const CHANCE_OF_HIDING = 0.01;
/** Looser than that, where a person reads the figures and decides. */
const CHANCE_WORTH_A_LOOK = 0.1;
/** A busy afternoon of passes is no news about a flake that failed this morning. */
const MIN_QUIET_TIME = 2 * DAY;
/** See `showEnd`. */
const PASSES_THAT_END_A_BREAKAGE = 2;

/** The commit that last closed a flake's issue, and the bases that any job has tested since, oldest first. */
export type TestedFix = { fix: Fix; bases: readonly TestedBase[] };

type Circumstances = {
  unread?: Runs['unread'];
  /** Whether a gap in the record may hide failures. */
  hasGap?: boolean;
  /** The breakage that the verdict is about, if it is about one. */
  streak?: Streak | undefined;
  testedFix?: TestedFix | null | undefined;
};

/**
 * Tells which runs hold the fix. A branch only moves forward, so a base that was first tested after one with the fix
 * has it too, unless the code host said otherwise.
 */
export function holdsFix({ fix, bases }: TestedFix, executions: readonly Execution[]): (each: Execution) => boolean {
  const earlier = executions.filter(({ run }) => run.startedAt < fix.at).map(({ run }) => run);
  const holds = new Map(earlier.map((run) => [standingKey(run), standingTo(fix, run) === 'contains']));
  const reached = new Set<string | null>();
  for (const tested of bases) {
    const key = standingKey(tested);
    const standing = standingTo(fix, tested);
    if (!holds.has(key)) holds.set(key, standing ? standing === 'contains' : reached.has(tested.branch));
    if (holds.get(key)) reached.add(tested.branch);
  }
  return ({ run }) => holds.get(standingKey(run)) ?? false;
}

/** The rate up to the last failure: from the onset, or in a window. */
function oldRateOf(upToFailure: readonly Execution[], unread: Runs['unread']): Rate {
  const jobs = jobsOf(upToFailure);
  const read = rateOf(upToFailure);
  // Unread runs count as passes. Without them it would seem frequent, and be called gone too soon.
  const unseen = unread.filter(({ job }) => jobs.includes(job));
  return wilson(read.failures, read.executions + unseen.length);
}

/** How many passes in a row rule out luck for a flake of this rate. */
export const passesNeededAt = ({ low }: Rate): number => Math.ceil(Math.log(CHANCE_OF_HIDING) / Math.log(1 - low));

/** A green run may have skipped a flaky test. A broken one it cannot have run and failed. */
export const countsAsPass = ({ outcome }: Execution, isBreakage: boolean): boolean =>
  outcome === 'passed' || (isBreakage && outcome === 'presumed');

/** When the first of these passes that brought their count to `needed` ended. */
function reachedAt(passes: readonly Execution[], needed: number): Instant | undefined {
  for (let taken = needed; taken <= passes.length; ) {
    // No run counts as more than one, so it takes at least as many more as are missing.
    const missing = needed - rateOf(passes.slice(0, taken)).executions;
    if (missing <= 0) return passes[taken - 1]?.run.finishedAt;
    taken += missing;
  }
  return undefined;
}

/**
 * Decides how near a flake is to being shown gone. `executions` are oldest first, and hold no PR's own failure.
 * The passes needed go by the lower bound of its old rate, and the chance by that rate itself.
 */
export function progressOf(executions: readonly Execution[], circumstances: Circumstances = {}): Progress {
  const { unread = [], hasGap = false, streak, testedFix } = circumstances;
  const failures = streak?.failures ?? executions.filter(showed);
  const lastFailedAt = failures.at(-1)?.run.startedAt;
  if (lastFailedAt === undefined)
    return { lastFailedAt: null, passes: 0, needed: null, missing: null, chance: 1, hasGap, withFix: null };

  const recent = failures.filter(({ run }) => run.startedAt >= lastFailedAt - WINDOW);
  const [jobs, failing] = [new Set(jobsOf(recent)), new Set(recent)];
  const onset = streak ? null : onsetOf(executions, unread);
  const from = Math.max(lastFailedAt - WINDOW, onset?.firstFailure.startedAt ?? 0);
  const bearing = executions.filter(({ run }) => run.startedAt >= from && jobs.has(run.job));
  const unseen = unread.filter(({ startedAt }) => startedAt >= from && startedAt < lastFailedAt);
  const lastFailure = (runs: Execution[]): number => runs.findLastIndex((each) => failing.has(each));
  const isPass = (each: Execution): boolean =>
    countsAsPass(each, Boolean(streak)) && (!streak || each.run.branch === failures[0]?.run.branch);
  const sinceFailure = (runs: Execution[]): Execution[] => runs.slice(lastFailure(runs) + 1).filter(isPass);
  const passesSinceFailure = (runs: Execution[]): number => rateOf(sinceFailure(runs)).executions;
  // A failure on a base from before the end says nothing against the passes that ended a breakage.
  const counted = bearing.filter((each) => !(streak?.endedBy && showed(each) && byTime(each, streak.endedBy) > 0));

  const passes = passesSinceFailure(counted);
  const failedBranches = [...groupBy(counted, ({ run }) => run.branch).values()].filter(
    (runs) => lastFailure(runs) >= 0,
  );
  const fewest = Math.min(passes, ...failedBranches.map(passesSinceFailure));
  const rateIn = (runs: Execution[]): Rate => oldRateOf(runs.slice(0, lastFailure(runs) + 1), unseen);
  const neededAt = (rate: Rate): number => (streak ? PASSES_THAT_END_A_BREAKAGE : passesNeededAt(rate));
  const oldRate = rateIn(bearing);
  const needed = neededAt(oldRate);
  const progress = streak
    ? { missing: streak.endedBy ? 0 : Math.max(1, needed - passes), chance: streak.endedBy ? 0 : 1 }
    : { missing: Math.max(0, needed - fewest), chance: (1 - oldRate.rate) ** fewest };
  const ends = streak
    ? [streak.endedBy?.run.finishedAt]
    : [counted, ...failedBranches].map((runs) => reachedAt(sinceFailure(runs), needed));
  const goneAt = Math.max(...ends.map((end) => end ?? Infinity));

  const hasFix = testedFix ? holdsFix(testedFix, executions) : () => false;
  const [withFix, withoutFix] = [counted.filter(hasFix), bearing.filter((each) => !hasFix(each))];
  const neededWithFix = lastFailure(withoutFix) < 0 ? null : neededAt(rateIn(withoutFix));
  const cleanWithFix = sinceFailure(withFix);
  const provenAt = Math.min(
    reachedAt(cleanWithFix, neededWithFix ?? Infinity) ?? Infinity,
    Math.max(goneAt, reachedAt(cleanWithFix, 1) ?? Infinity),
  );
  return {
    ...{ lastFailedAt, passes, needed, hasGap, ...progress },
    ...(goneAt < Infinity && { goneAt }),
    withFix: testedFix
      ? {
          commit: testedFix.fix.commit,
          compared: Object.keys(testedFix.fix.standings).length,
          since: withFix[lastFailure(withFix)]?.run.startedAt ?? testedFix.fix.at,
          passes: rateOf(cleanWithFix).executions,
          needed: neededWithFix,
          ...(provenAt < Infinity && { provenAt }),
          branches: [...new Set(withFix.map(({ run }) => run.branch))],
        }
      : null,
  };
}

/** Past this many failures without a proof, a gap between them is no longer looked for. */
const MAX_GAPS = 10;

/** Whether the flake was resolved at some time after `proven`, so that the proof says nothing about later failures. */
export function wasResolvedAfter(proven: Execution, executions: readonly Execution[]): boolean {
  return executions
    .slice(executions.indexOf(proven) + 1)
    .filter(showed)
    .slice(0, MAX_GAPS)
    .some((failure) => progressOf(executions.slice(0, executions.indexOf(failure))).missing === 0);
}

/** Whether it is resolved, or would most likely have failed again by now if it were still there. */
export function hasGoneQuiet(
  { verdict, progress, unwatchedSince }: Pick<CurrentJudgement, 'verdict' | 'progress' | 'unwatchedSince'>,
  now: Instant,
): Answer {
  const isLikelyGone = now - (progress.lastFailedAt ?? now) >= MIN_QUIET_TIME && progress.chance < CHANCE_WORTH_A_LOOK;
  if (verdict === 'broken' || (verdict !== 'resolved' && !isLikelyGone)) return 'no';
  return unwatchedSince !== null || (progress.hasGap && verdict !== 'resolved') ? 'unknown' : 'yes';
}
