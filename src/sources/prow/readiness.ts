import type { InspectRequest } from '../../model/source.js';
import { HOUR, MINUTE, SECOND } from '../../model/time.js';
import type { InspectedRun } from './inspect-run.js';

/** How long after a run's end its log may still be uploading. */
const UPLOAD_TIME = 15 * MINUTE;
/** Longer than Prow lets a pod run. A revived pod's first folder stays unfinished for ever. */
export const LONGEST_RUN = 49 * HOUR;
/** The least that we wait after hearing of a run, whatever its own times say. */
const PATIENCE = { files: 2 * MINUTE, end: HOUR };
const LONGEST_WAIT = 5 * MINUTE;

export const UNFINISHED = 'the run has not finished';

type Readiness =
  | { is: 'ready'; run: InspectedRun }
  | { is: 'awaited'; reason: string; delayMs: number }
  | { is: 'lost'; reason: string };

/** Looks again soon after the last sign of life, and then ever more rarely. */
export function awaited(reason: string, quietFor: number): Extract<Readiness, { is: 'awaited' }> {
  return { is: 'awaited', reason, delayMs: Math.round(Math.min(Math.max(quietFor / 2, SECOND), LONGEST_WAIT)) };
}

/** Prow uploads the artifacts, and then the log and finished.json together. So the log completes a finished run. */
export function readinessOf(run: InspectedRun | null, { now, hintedAt, patient }: InspectRequest): Readiness {
  const sinceHint = now - hintedAt;
  if (!run) {
    const reason = 'the bucket holds nothing of this run';
    return sinceHint < PATIENCE.end ? awaited(reason, sinceHint) : { is: 'lost', reason };
  }
  const { facts, files } = run;
  if (facts.result === null) {
    const isOverdue = sinceHint >= PATIENCE.end && now - Math.min(facts.startedAt ?? hintedAt, hintedAt) >= LONGEST_RUN;
    return isOverdue ? { is: 'lost', reason: 'the run never finished' } : awaited(UNFINISHED, sinceHint);
  }
  // No log would change an abort or a conflict, and a pod that was lost may never write one.
  if (files.logs.length > 0 || (facts.result !== 'success' && facts.result !== 'failure')) return { is: 'ready', run };

  const sinceEnd = Math.abs(now - (facts.finishedAt ?? hintedAt));
  const hasJunit = files.junit.length > 0;
  // A green run's JUnit says all that matters. A red run's files may say that it ended earlier than it did.
  const isUploading =
    facts.result === 'success'
      ? !hasJunit && sinceEnd < UPLOAD_TIME
      : sinceEnd < UPLOAD_TIME || (patient && !hasJunit && sinceHint < PATIENCE.files);
  return isUploading ? awaited('its build log has not arrived', Math.min(sinceEnd, sinceHint)) : { is: 'ready', run };
}
