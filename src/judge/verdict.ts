import type { Breakage, Resolution, Verdict } from '../model/judgement.js';
import { DAY } from '../model/time.js';
import { describeBreakage, type Streak } from './breakages.js';
import { type Evidence, isFirm, isOrdinary } from './evidence.js';
import { byTime, type Execution, QUIET_DAYS, type Runs, showed } from './execution.js';
import { progressOf, wasResolvedAfter } from './resolution.js';
import { quietIn, type Silence } from './silence.js';

/** This many firm proofs show a flake in its own right, which the end of a later breakage does not cure. */
const PROOFS_THAT_OUTLAST_A_BREAKAGE = 2;

export type Decision = {
  verdict: Verdict;
  breakage: Breakage | null;
  resolution: Resolution | null;
  /** For a flaky one, how many more passes would resolve it. */
  passesLeft: number | null;
};

/** `passesSinceRetired` is null for a breakage whose jobs still run. */
type Circumstances = Pick<Runs, 'unsampled'> & {
  silence: Silence;
  passesSinceRetired: (breakage: Streak) => number | null;
};

export function decide(evidence: Evidence, { silence, passesSinceRetired, unsampled }: Circumstances): Decision {
  const { executions, breakages, occurrences } = evidence;
  const quiet = quietIn(silence);
  // An old breakage of a job that has stopped does not make a later failure elsewhere one.
  const lastFailure = executions.findLast(showed)?.run.startedAt ?? 0;
  const isLive = ({ run }: Execution): boolean => !quiet && lastFailure - run.startedAt < QUIET_DAYS * DAY;
  const unended = breakages.filter(({ endedBy, failures }) => endedBy === null && failures.some(isLive));
  const ongoing = unended.findLast((each) => passesSinceRetired(each) === null);
  const streak = ongoing ?? breakages.at(-1);
  const breakage = streak ? describeBreakage(streak, executions) : null;
  const as = (verdict: Verdict, resolution: Resolution | null = null): Decision => ({
    verdict,
    breakage,
    resolution,
    passesLeft: null,
  });
  if (ongoing) return as('broken');

  const proven = [...occurrences].filter(([, { proof }]) => proof !== null);
  const [lastProven] = proven.at(-1) ?? [];
  const endedBy = streak?.endedBy;
  const isOwnFlake =
    proven.some(([failure]) => failure.run.branch !== breakage?.firstBad.branch) ||
    proven.filter(([, { proof }]) => isFirm(proof)).length >= PROOFS_THAT_OUTLAST_A_BREAKAGE;
  const isOver = (end: Execution | undefined): boolean =>
    !isOwnFlake && !(lastProven && end && byTime(lastProven, end) >= 0);
  if (endedBy && isOver(endedBy)) {
    const passes = executions.slice(executions.indexOf(endedBy)).filter((execution) => !showed(execution));
    // What failed in a gap may have been the breakage again.
    const isSeen = passes.filter(({ run }) => run.startedAt >= silence.from).length > 1 || silence.from <= lastFailure;
    if (isSeen) return as('resolved', { kind: 'breakage-ended', passesSince: passes.length });
    return quiet ? as('resolved', quiet) : as('suspect');
  }
  const passesSince = streak && unended.includes(streak) ? passesSinceRetired(streak) : null;
  if (passesSince !== null && isOver(streak?.failures.at(-1))) return as('resolved', { kind: 'retired', passesSince });
  if (!lastProven) return quiet ? as('resolved', quiet) : as('suspect');

  const ordinary = executions.filter((execution) => isOrdinary(evidence, execution));
  const { passesLeft, ...passes } = progressOf(ordinary, unsampled);
  if (passesLeft === 0 && !silence.hasGap) return as('resolved', { kind: 'passes', ...passes });
  if (quiet) return as('resolved', quiet);
  return wasResolvedAfter(lastProven, ordinary) ? as('suspect') : { ...as('flaky'), passesLeft };
}
