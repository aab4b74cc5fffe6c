import type { JobErrorKind } from '../../model/results.js';
import { cleanMessage } from '../message.js';
import type { Diagnosis } from '../outcome.js';

const MAX_MESSAGE = 1500;

/** How surely something is what ended the run. */
export const Rank = {
  /** Only that something failed, such as make's `Error 1`. */
  exit: 0,
  mention: 1,
  error: 2,
  knownCause: 3,
  build: 4,
  race: 5,
  crash: 6,
  /** Prow stopped the job, and any error after that follows from it. */
  aborted: 7,
  timeout: 8,
  mergeConflict: 9,
} as const;

export function diagnosisOf(kind: JobErrorKind, rank: number, message: string, provesFailure = true): Diagnosis {
  return { error: { kind, message: cleanMessage(message, MAX_MESSAGE) }, rank, provesFailure };
}

/** The first of equals. */
export function surerOf(a: Diagnosis | null, b: Diagnosis | null): Diagnosis | null {
  return a && b ? (b.rank > a.rank ? b : a) : (a ?? b);
}

/** From a Ginkgo report whose suite did not succeed, with the reason that it gives, if any. */
export function suiteFailure(reason: string): Diagnosis {
  if (reason.includes('Interrupted by User')) return diagnosisOf('aborted', Rank.knownCause, reason);
  if (/timeout|timed out/i.test(reason)) return diagnosisOf('timeout', Rank.error, reason);
  if (reason.includes('Failed to compile')) return diagnosisOf('build', Rank.knownCause, reason);
  return diagnosisOf('other', reason ? Rank.mention : Rank.exit, reason || 'The Ginkgo suite failed, but no spec did.');
}
