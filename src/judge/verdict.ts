import { isBlameless, type Progress, type Resolution, type Verdict } from '../model/judgement.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import type { Streak } from './breakages.js';
import { type Evidence, isFirm, isOrdinary } from './evidence.js';
import { byTime, type Execution, type Runs, showed } from './execution.js';
import type { TestedFix } from './progress.js';
import { progressOf, wasResolvedAfter } from './progress.js';
import { awaitsNextRun, wasRemoved } from './retirement.js';
import { quietIn, type Silence } from './silence.js';

/** This many firm proofs show a flake in its own right, which the end of a later breakage does not cure. */
const PROOFS_THAT_OUTLAST_A_BREAKAGE = 2;

export type VerdictDecision = {
  verdict: Verdict;
  resolution: Resolution | null;
  progress: Progress;
  /** The breakages that go on. */
  ongoing: Streak[];
};

/** `passesSinceRetired` is null for a breakage whose jobs still run. */
type Circumstances = Pick<Runs, 'unread'> & {
  silence: Silence;
  testedFix: TestedFix | null | undefined;
  citingPulls: readonly number[];
  busyBranches: readonly (string | null)[];
  passesSinceRetired: (breakage: Streak) => number | null;
};

export function decideVerdict(evidence: Evidence, circumstances: Circumstances): VerdictDecision {
  const { executions, breakages, occurrences } = evidence;
  const { silence, passesSinceRetired, unread, testedFix, citingPulls } = circumstances;
  const quiet = quietIn(silence, [...occurrences.values()].some(isBlameless));
  // An old breakage of a job that has stopped does not make a later failure elsewhere one.
  const lastFailure = executions.findLast(showed)?.run.startedAt ?? 0;
  const isLive = ({ run }: Execution): boolean => !quiet && lastFailure - run.startedAt < QUIET_PERIOD;
  const unended = breakages.filter(
    (each) =>
      each.endedBy === null &&
      (each.failures.some(isLive) || (quiet && awaitsNextRun(each, executions, circumstances.busyBranches))),
  );
  const whyGone = (streak: Streak): Resolution | null => {
    const passesSince = passesSinceRetired(streak);
    if (passesSince !== null) return { kind: 'retired', passesSince };
    return wasRemoved(streak, evidence.runs, silence) ? { kind: 'removed' } : null;
  };
  const ongoing = unended.filter((each) => whyGone(each) === null);
  const streak = ongoing.at(-1) ?? breakages.at(-1);
  const known = { unread, testedFix, hasGap: silence.hasGap };
  const ofBreakage = (): Progress => progressOf(executions, { ...known, streak });
  if (ongoing.length > 0) return { verdict: 'broken', resolution: null, progress: ofBreakage(), ongoing };

  // A fix that is retested on its PR until it is proven there must not close the issue before it has merged.
  const triesFix = ({ run }: Execution): boolean =>
    run.startedAt > lastFailure && run.pulls.some(({ number }) => citingPulls.includes(number));
  const ordinary = executions.filter((execution) => isOrdinary(evidence, execution) && !triesFix(execution));
  const asFlake = progressOf(ordinary, known);
  const progress = streak && asFlake.lastFailedAt === null ? ofBreakage() : asFlake;
  const resolved = (resolution: Resolution, by = progress): VerdictDecision => ({
    verdict: 'resolved',
    resolution,
    progress: by,
    ongoing,
  });
  const unlessQuiet = (verdict: Verdict): VerdictDecision =>
    quiet ? resolved(quiet) : { verdict, resolution: null, progress, ongoing };

  const proven = [...occurrences].filter(([, { proof }]) => proof !== null);
  const [lastProven] = proven.at(-1) ?? [];
  const isOwnFlake =
    proven.some(([failure]) => failure.run.branch !== streak?.failures[0].run.branch) ||
    proven.filter(([, { proof }]) => isFirm(proof)).length >= PROOFS_THAT_OUTLAST_A_BREAKAGE;
  const isOver = (end: Execution | undefined): boolean =>
    !isOwnFlake && !(lastProven && end && byTime(lastProven, end) >= 0);
  if (streak?.endedBy && isOver(streak.endedBy)) {
    const passes = executions.slice(executions.indexOf(streak.endedBy)).filter((execution) => !showed(execution));
    // What failed in a gap may have been the breakage again.
    const isSeen = passes.filter(({ run }) => run.startedAt >= silence.from).length > 1 || silence.from <= lastFailure;
    const since = ofBreakage();
    return isSeen ? resolved({ kind: 'breakage-ended', passesSince: since.passes }, since) : unlessQuiet('suspect');
  }
  const gone = streak && unended.includes(streak) && whyGone(streak);
  if (gone && isOver(streak.failures.at(-1))) return resolved(gone, ofBreakage());
  if (!lastProven) return unlessQuiet('suspect');

  if (progress.missing === 0 && !silence.hasGap)
    return resolved({ kind: 'passes', passesSince: progress.passes, passesNeeded: progress.needed ?? 0 });
  return unlessQuiet(wasResolvedAfter(lastProven, ordinary) ? 'suspect' : 'flaky');
}
