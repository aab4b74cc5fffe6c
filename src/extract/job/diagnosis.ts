import type { FailedStep, JobErrorKind } from '../../model/results.js';
import { cleanMessage } from '../message.js';
import type { Diagnosis } from '../test-result.js';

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

/** Every step that fails ends so. */
const STOCK_EXIT =
  /^(?:error: failed to execute wrapped command: exit status 1|Process completed with exit code 1\.)$/m;
const PHASES = ['pre', 'test', 'post'];

/**
 * Between the accounts of different steps or files. The CI system's word decides, and then the earlier phase. A step that
 * passed may well have logged errors, so those count only if no step that failed says why.
 */
export function decisiveOf(a: Diagnosis | null, b: Diagnosis | null): Diagnosis | null {
  if (!a || !b) return a ?? b;
  if (!a.step !== !b.step) return a.step ? a : b;
  if (a.step?.phase && b.step?.phase) return PHASES.indexOf(b.step.phase) < PHASES.indexOf(a.step.phase) ? b : a;
  if (a.step && b.step) return b.step.phase && !a.step.reason ? b : a;
  const weight = ({ rank, provesFailure }: Diagnosis): number =>
    provesFailure ? (rank > Rank.exit ? Rank.mergeConflict + rank : rank + 0.5) : rank;
  return weight(b) > weight(a) ? b : a;
}

/** The account of the step that failed the job. Its name comes first where its output tells no cause. */
export function inStep({ error, rank }: Diagnosis, step: FailedStep, { isNamed = true } = {}): Diagnosis {
  const { kind, message } = error;
  const named =
    rank === Rank.exit
      ? `Step ${step.name} failed\n${message.replace(STOCK_EXIT, '')}`
      : `${message}\nStep: ${step.name}`;
  return { ...diagnosisOf(kind, rank, step.name && isNamed ? named : message || 'A step failed'), step };
}

/** From a Ginkgo report whose suite did not succeed, with the reason that it gives, if any. */
export function suiteFailure(reason: string): Diagnosis {
  if (reason.includes('Interrupted by User')) return diagnosisOf('aborted', Rank.knownCause, reason);
  if (/timeout|timed out/i.test(reason)) return diagnosisOf('timeout', Rank.error, reason);
  if (reason.includes('Failed to compile')) return diagnosisOf('build', Rank.knownCause, reason);
  return diagnosisOf('other', reason ? Rank.mention : Rank.exit, reason || 'The Ginkgo suite failed, but no spec did.');
}
