import { InputError } from '../model/errors.js';
import type { FailureInput } from '../model/flake.js';
import type { Extraction, FailureStatus } from '../model/results.js';

/** Refuses input from which "nothing failed" would be a guess. `source` names it. */
export function failuresToCheck(extraction: Extraction, source: string): (FailureInput & { status: FailureStatus })[] {
  const { jobError, counts, incomplete, cutOff, warnings } = extraction;
  const failures = [...extraction.failures, ...extraction.nameless].map(
    ({ name, suite, location, message, status }) => ({
      ...{ name, suite, location, message, status },
    }),
  );
  if (jobError)
    return [...failures, { name: null, suite: null, location: null, message: jobError.message, status: 'failed' }];
  if (failures.some(({ status }) => status === 'failed')) return failures;
  if (incomplete || cutOff.length > 0) {
    throw new InputError(`${source} shows no failure, but is cut off or damaged. ${warnings.join(' ')}`.trim());
  }
  if (counts.passed + counts.flaked === 0) throw new InputError(`${source} holds no test result and no error`);
  return failures;
}
