import { firstOfEach } from '../model/group-by.js';
import type { BriefJudgement } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import type { Gap } from './completeness.js';
import type { Execution } from './execution.js';
import { byTime, jobsOf, pullOf, showed } from './execution.js';
import { isAboutFlake } from './impact.js';
import { countsAsPass, passesNeededAt } from './progress.js';
import { doubtPresumedPasses } from './skips.js';

/** `unknown`: it has the passes, but runs that may have failed were not read, or no rate says how many it takes. */
export const PULL_FIX_STATES = ['failed', 'skipped', 'not-run', 'waiting', 'unknown', 'proven'] as const;

/** How near the runs of a PR's head are to showing a flake gone. */
export type PullProgress = {
  state: (typeof PULL_FIX_STATES)[number];
  passes: number;
  failures: number;
  /** How many passes rule out luck, and how many more that takes. Null if no failure gives a rate. */
  needed: number | null;
  missing: number | null;
  /** Every job whose passes would count skips the test, if it has run at all. */
  skipped: boolean;
  skippedBy: string[];
  /** On jobs that the flake has never failed, and so not among `passes`. */
  otherPasses: number;
  lastFailure: RunRef | null;
  /** A run of each job of PRs whose passes count: this PR's latest, or else one that the flake failed. */
  counting: RunRef[];
};

export type PullHead = { number: number; head: string | null; gaps: readonly Gap[] };

/**
 * Only the head counts, since any push may be the fix or undo it. As for a merged fix, so do only the jobs that the flake
 * has failed. If none of those tests PRs, the PR's own stand in, and the passes needed go by the rate on all jobs.
 * `executions` hold the PR's runs and the flake's failures.
 */
export function progressOnPull(flake: BriefJudgement, executions: readonly Execution[], pull: PullHead): PullProgress {
  const newestFirst = doubtPresumedPasses(executions.toSorted(byTime)).reverse();
  const onHead = newestFirst.filter((each) => pullOf(each) === pull.number && each.run.pulls[0]?.sha === pull.head);
  const isPass = (each: Execution): boolean => countsAsPass(each, flake.breakage !== null && !isAboutFlake(flake));
  const failing = [...onHead, ...newestFirst].filter(
    (each) => pullOf(each) !== null && flake.jobs.includes(each.run.job),
  );
  const standsIn = failing.length === 0 && flake.confinedTo === null && !flake.breakage?.passesNearby;
  const candidates = standsIn ? onHead.filter(({ outcome }) => outcome !== 'absent') : failing;
  const counting = firstOfEach(candidates, ({ run }) => run.job);
  const counts = ({ run }: Execution): boolean => counting.some((each) => each.run.job === run.job);

  const failures = onHead.filter(showed);
  const passes = onHead.filter((each) => counts(each) && isPass(each)).length;
  const pooled = standsIn && isAboutFlake(flake) && flake.rate.failures > 0 ? passesNeededAt(flake.rate) : 0;
  const needed = flake.progress.needed && Math.max(flake.progress.needed, pooled);
  const missing = needed && Math.max(0, needed - passes);
  const latest = counting.filter((each) => onHead.includes(each));
  const skipping = latest.filter(({ outcome }) => outcome === 'skipped');
  const skipped = skipping.length > 0 && skipping.length === latest.length;
  const hasGap = pull.gaps.some(({ kind }) => kind !== 'running' && kind !== 'aborted');
  const state = (): PullProgress['state'] => {
    if (failures.length > 0) return 'failed';
    if (missing === 0) return hasGap ? 'unknown' : 'proven';
    if (skipped) return 'skipped';
    if (passes === 0) return 'not-run';
    return missing === null ? 'unknown' : 'waiting';
  };
  return {
    ...{ state: state(), passes, failures: failures.length, needed, missing, skipped },
    skippedBy: standsIn && !skipped ? [] : jobsOf(skipping),
    otherPasses: onHead.filter((each) => !counts(each) && isPass(each)).length,
    lastFailure: failures[0]?.run ?? null,
    counting: counting.filter((each) => !skipping.includes(each)).map(({ run }) => run),
  };
}
