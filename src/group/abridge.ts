import { clip } from '../extract/clean-text.js';
import type { RunFailure } from '../model/run.js';
import { hashOf } from './digest.js';
import { headline } from './headline.js';
import { fingerprintRun, type RunScope } from './run.js';

/** So many failures of one fingerprint in one run are kept whole. */
const KEPT_WHOLE = 5;
const SHORT_MESSAGE = 500;

/** From the smallest to the most faithful. */
const ABRIDGEMENTS: ((failure: RunFailure) => RunFailure)[] = [
  (failure) => ({ ...failure, message: headline(failure.message), details: null }),
  (failure) => ({ ...failure, message: clip(failure.message, SHORT_MESSAGE).toWellFormed(), details: null }),
  (failure) => ({ ...failure, details: null }),
  (failure) => ({ ...failure, details: failure.details && { ...failure.details, steps: [], concurrent: [] } }),
];

function hashesOf(failures: RunFailure[], scope: RunScope): (string | null)[] {
  return fingerprintRun(failures, scope).map((fingerprint) => fingerprint && hashOf(fingerprint));
}

/**
 * When tests fail en masse, each keeps its row, but most need not keep a whole message. Regrouping starts from what
 * is stored, so they are shortened only as far as leaves every fingerprint of the run as it was.
 */
export function abridgeRepeats(failures: RunFailure[], scope: RunScope): RunFailure[] {
  if (failures.length <= KEPT_WHOLE) return failures;
  const hashes = hashesOf(failures, scope);
  const seen = new Map<string | null, number>();
  const isRepeat = hashes.map((hash) => {
    const earlier = seen.get(hash) ?? 0;
    seen.set(hash, earlier + 1);
    return earlier >= KEPT_WHOLE;
  });
  if (!isRepeat.includes(true)) return failures;
  for (const abridge of ABRIDGEMENTS) {
    const abridged = failures.map((failure, index) => (isRepeat[index] ? abridge(failure) : failure));
    if (hashesOf(abridged, scope).every((hash, index) => hash === hashes[index])) return abridged;
  }
  return failures;
}
