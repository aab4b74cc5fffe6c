import type { Breakage, Resolution, Verdict } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';
import { describeBreakage } from './breakages.js';
import { type Evidence, isFirm, isOrdinary } from './evidence.js';
import { byTime, type Execution, QUIET_DAYS } from './execution.js';
import { countPasses, progressOf, wasResolvedAfter } from './resolution.js';

/** This many firm proofs show a flake in its own right, which the end of a later breakage does not cure. */
const PROOFS_THAT_OUTLAST_A_BREAKAGE = 2;

export type Decision = {
  verdict: Verdict;
  breakage: Breakage | null;
  resolution: Resolution | null;
  /** For a flaky one, how many more passes would resolve it. */
  passesLeft: number | null;
};

export function quietSince(lastSeen: Instant, at: Instant): Resolution | null {
  return at - lastSeen >= QUIET_DAYS * DAY ? { kind: 'quiet', days: Math.floor((at - lastSeen) / DAY) } : null;
}

export function decide(evidence: Evidence, lastSeen: Instant, at: Instant): Decision {
  const { executions, breakages, occurrences } = evidence;
  const isLive = (failure: Execution): boolean => !quietSince(failure.run.startedAt, at);
  const ongoing = breakages.findLast(({ endedBy, failures }) => endedBy === null && failures.some(isLive));
  const streak = ongoing ?? breakages.at(-1);
  const breakage = streak ? describeBreakage(streak, executions) : null;
  const as = (verdict: Verdict, resolution: Resolution | null = null): Decision => ({
    verdict,
    breakage,
    resolution,
    passesLeft: null,
  });
  if (ongoing) return as('broken');

  const quiet = quietSince(lastSeen, at);
  const proven = [...occurrences].filter(([, { proof }]) => proof !== null);
  const [lastProven] = proven.at(-1) ?? [];
  const endedBy = streak?.endedBy;
  const isOwnFlake =
    proven.some(([failure]) => failure.run.branch !== breakage?.firstBad.branch) ||
    proven.filter(([, { proof }]) => isFirm(proof)).length >= PROOFS_THAT_OUTLAST_A_BREAKAGE;
  if (endedBy && !isOwnFlake && !(lastProven && byTime(lastProven, endedBy) >= 0)) {
    return as('resolved', {
      kind: 'breakage-ended',
      passesSince: countPasses(executions.slice(executions.indexOf(endedBy))),
    });
  }
  if (!lastProven) return quiet ? as('resolved', quiet) : as('suspect');

  const ordinary = executions.filter((execution) => isOrdinary(evidence, execution));
  const { passesLeft, ...passes } = progressOf(ordinary);
  if (passesLeft === 0) return as('resolved', { kind: 'passes', ...passes });
  if (quiet) return as('resolved', quiet);
  return wasResolvedAfter(lastProven, ordinary) ? as('suspect') : { ...as('flaky'), passesLeft };
}
