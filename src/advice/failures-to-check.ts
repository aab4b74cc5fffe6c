import { InputError } from '../model/errors.js';
import type { FailureInput } from '../model/flake.js';
import type { Extraction, FailureStatus } from '../model/results.js';

/** `nameless`: it is a test's failure, pasted without the test's name. */
export type FailureToCheck = FailureInput & { status: FailureStatus; nameless: boolean };

/** Refuses input from which "nothing new failed" would be a guess. `source` names it. */
export function failuresToCheck(extraction: Extraction, source: string): FailureToCheck[] {
  const { jobError, counts, incomplete, cutOff, warnings } = extraction;
  if (incomplete) throw new InputError(`${source} could not be read whole. ${warnings.join(' ')}`.trim());
  const failures = [...extraction.failures, ...extraction.nameless].map(
    ({ name, suite, location, message, status }): FailureToCheck => ({
      name,
      suite,
      location,
      message,
      status,
      nameless: name === null,
    }),
  );
  if (jobError) {
    return [
      ...failures,
      { name: null, suite: null, location: null, message: jobError.message, status: 'failed', nameless: false },
    ];
  }
  if (failures.some(({ status }) => status === 'failed')) return failures;
  if (cutOff.length > 0 || counts.failed > 0)
    throw new InputError(`${source} names no failure, but its tests did not all pass`);
  if (counts.passed + counts.flaked === 0) throw new InputError(`${source} holds no test result and no error`);
  return failures;
}
