import type { Proof } from '../model/judgement.js';
import type { Streak } from './breakages.js';
import { byTime, type Execution, failed, onMergedCode, onSameBase, type Runs, type UnreadRun } from './execution.js';
import type { Stretch } from './stretches.js';

/** A proof, or a sentence on why there is none. */
type ProofOrLack = { proof: Proof; missing: null } | { proof: null; missing: string };

const proven = (proof: Proof): ProofOrLack => ({ proof, missing: null });
const unproven = (missing: string): ProofOrLack => ({ proof: null, missing });

/** Whether the very test that failed passed in `other`. A green run that names no passes is taken at its word. */
function clears(other: Execution, failure: Execution): boolean {
  if (other.outcome === 'presumed') return true;
  const passed = other.outcome === 'passed' || other.outcome === 'flaked';
  return passed && failure.tests.every((test) => other.tests.includes(test));
}

/** `baseDoubt` says what was wrong with the failure's base, if anything was. */
function proveOnPull(failure: Execution, series: readonly Execution[], baseDoubt: string | null): ProofOrLack {
  const passes = series.filter((other) => clears(other, failure));
  const later = passes.filter((pass) => byTime(pass, failure) > 0);
  const sameCode = [...later, ...passes.toReversed()].find((pass) => onSameBase(pass, failure));
  if (sameCode) return proven({ kind: 'retest', pass: sameCode.run, sameBase: true });

  const [pass] = later;
  if (!pass) {
    if (passes.length > 0) return unproven('These commits passed only earlier, on another base.');
    return unproven('These commits were not seen to pass on this job.');
  }
  if ((pass.run.base === null) !== (failure.run.base === null))
    return unproven('These commits passed only in a run that may have tested them with other code.');
  if (baseDoubt) return unproven(`Its base ${baseDoubt}, so a pass on a later base proves nothing.`);
  // Commits that need something from main behave just so.
  const index = series.indexOf(failure);
  if ([series[index - 1], series[index + 1]].some((neighbour) => neighbour && failed(neighbour))) {
    return unproven('These commits failed repeatedly, and passed only once the base had changed.');
  }
  return proven({ kind: 'retest', pass: pass.run, sameBase: false });
}

function proveOnMergedCode(failure: Execution, series: readonly Execution[], baseDoubt: string | null): ProofOrLack {
  // Other code may not have had the test, so there a pass has to be named.
  const isPass = (other: Execution): boolean =>
    clears(other, failure) && (other.outcome !== 'presumed' || onSameBase(other, failure));
  const index = series.indexOf(failure);
  const before = series.slice(0, index).findLast(isPass);
  const after = series.slice(index + 1).find(isPass);
  if (!after) return unproven('It has not been seen to pass on this job since.');
  const sameCode = onSameBase(after, failure);
  if (baseDoubt && !sameCode) return unproven(`Its commit ${baseDoubt}, so a pass on a later one proves nothing.`);
  if (before) return proven({ kind: 'merged', before: before.run, after: after.run });
  if (sameCode) return proven({ kind: 'retest', pass: after.run, sameBase: true });
  return unproven('It was not seen to pass on this job before.');
}

/** Whether the failure's very code was seen to pass. `series` is its own (see `seriesOf`), oldest first. */
export function passedAsItIs(failure: Execution, series: readonly Execution[]): boolean {
  const later = onMergedCode(failure) ? series.slice(series.indexOf(failure) + 1, series.indexOf(failure) + 2) : series;
  return later.some((other) => clears(other, failure) && onSameBase(other, failure));
}

/** Whether a run that may have failed too lies between the passes around a failure, on its job and branch. */
function isBesideUnread(failure: Execution, executions: readonly Execution[], unread: readonly UnreadRun[]): boolean {
  const { job, branch, startedAt } = failure.run;
  const ofJob = unread.filter((run) => !run.unsampled && run.job === job && (run.branch ?? branch) === branch);
  if (ofJob.length === 0) return false;
  const passes = executions.filter((each) => !failed(each) && each.run.job === job && each.run.branch === branch);
  const from = passes.findLast(({ run }) => run.startedAt < startedAt)?.run.startedAt ?? 0;
  const until = passes.find(({ run }) => run.startedAt > startedAt)?.run.startedAt ?? Infinity;
  return ofJob.some((run) => run.startedAt > from && run.startedAt < until);
}

export function prover(
  { executions, unread }: Pick<Runs, 'executions' | 'unread'>,
  breakages: readonly Streak[],
  stretches: readonly Stretch[],
): (failure: Execution, series: readonly Execution[]) => ProofOrLack {
  const inBreakage = new Set(breakages.flatMap(({ failures }) => failures));
  // A breakage can also have struck before its streak, which a pass of the fix or of an older base then interrupted.
  const onBadBases = [
    ...inBreakage,
    ...stretches.flatMap(({ failures, hasBadBases }) => (hasBadBases ? failures : [])),
  ];
  const brokenBases = new Set(onBadBases.flatMap(({ run }) => run.base ?? []));
  return (failure, series) => {
    if (failure.outcome === 'flaked') return proven({ kind: 'retry' });
    if (inBreakage.has(failure)) return unproven('It is part of a breakage, where a later pass shows only the fix.');
    const onBrokenBase = failure.run.base !== null && brokenBases.has(failure.run.base);
    const mayBeBroken = isBesideUnread(failure, executions, unread)
      ? 'may have been broken in runs that were not read'
      : null;
    return (onMergedCode(failure) ? proveOnMergedCode : proveOnPull)(
      failure,
      series,
      onBrokenBase ? 'was broken' : mayBeBroken,
    );
  };
}
