import { clip } from '../extract/clean-text.js';
import type { RunFailure } from '../model/run.js';
import { headline } from './headline.js';
import { fingerprintOf, type RunScope } from './run.js';

/** So many failures of one cause in one run are kept whole. */
const KEPT_WHOLE = 5;
const SHORT_MESSAGE = 500;

/** From the smallest to the most faithful. */
const ABRIDGEMENTS: ((failure: RunFailure) => RunFailure)[] = [
  (failure) => ({ ...failure, message: headline(failure.message), details: null }),
  (failure) => ({ ...failure, message: clip(failure.message, SHORT_MESSAGE).toWellFormed(), details: null }),
  (failure) => ({ ...failure, details: null }),
];

/**
 * When tests fail en masse, each keeps its row, but most need not keep a whole message. Regrouping starts from what
 * is stored, so each is shortened only as far as leaves its fingerprint as it was.
 */
export function abridgeRepeats(failures: RunFailure[], scope: RunScope): RunFailure[] {
  if (failures.length <= KEPT_WHOLE) return failures;
  const seen = new Map<string | null, number>();
  return failures.map((failure) => {
    const fingerprint = fingerprintOf(failure, scope);
    const cause = fingerprint && (fingerprint.cause ?? fingerprint.test);
    const earlier = seen.get(cause) ?? 0;
    seen.set(cause, earlier + 1);
    if (earlier < KEPT_WHOLE) return failure;
    const whole = JSON.stringify(fingerprint);
    const fitting = ABRIDGEMENTS.find((abridge) => JSON.stringify(fingerprintOf(abridge(failure), scope)) === whole);
    return fitting ? fitting(failure) : failure;
  });
}
