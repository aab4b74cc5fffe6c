import { InputError } from '../model/errors.js';
import type { FailureInput } from '../model/flake.js';
import { words } from '../model/phrases.js';
import type { Extraction, FailureStatus } from '../model/results.js';

/** `nameless`: it is a test's failure, pasted without the test's name. */
export type FailureToCheck = FailureInput & { status: FailureStatus; nameless: boolean };

/** `unknown` says why failures may be missing. `job` is set if the run itself names it, and may be a new one. */
export type FailuresToCheck = { failures: FailureToCheck[]; unknown: string[]; job?: string | undefined };

/** In this order: the named tests', the nameless ones, and the run's own. */
export function failuresIn({ failures, nameless, jobError }: Extraction): FailureToCheck[] {
  const ofRun = jobError
    ? [{ name: null, suite: null, location: null, message: jobError.message, status: 'failed' as const }]
    : [];
  return [...failures, ...nameless, ...ofRun].map(({ name, suite, location, message, status }, index) => ({
    ...{ name, suite, location, message, status },
    nameless: name === null && index < failures.length + nameless.length,
  }));
}

/** Refuses input that is no test output at all. `source` names it. */
export function failuresToCheck(extraction: Extraction, source: string): FailuresToCheck {
  const { counts, incomplete, lacksResults, hasTestOutput, cutOff, warnings, jobError } = extraction;
  const failures = failuresIn(extraction);
  if (incomplete) return { failures, unknown: [words(`${source} could not be read whole.`, ...warnings)] };
  if (lacksResults && (hasTestOutput || jobError))
    return { failures, unknown: [words(`${source} may lack some results.`, ...warnings)] };
  if (jobError || failures.some(({ status }) => status === 'failed')) return { failures, unknown: [] };
  if (cutOff.length > 0 || counts.failed > 0)
    return { failures, unknown: [`${source} names no failure, but its tests did not all pass.`] };
  if (counts.passed + counts.flaked === 0) throw new InputError(`${source} holds no test result and no error`);
  return { failures, unknown: [] };
}
