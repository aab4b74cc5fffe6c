import { MAX_NAMED_RESULTS } from '../extract/limits.js';
import { type Execution, laneOf, type Outcome, seriesOf, showed } from './execution.js';

type Size = NonNullable<Execution['size']>;

/** A run that stops at its failure skips the rest, so the green run before it may say more. */
function fullest(failure: Size, green: Size | undefined): Size {
  return {
    executed: Math.max(failure.executed, green?.executed ?? 0),
    skipped: Math.min(failure.skipped, green?.skipped ?? Infinity),
  };
}

function outcomeBeside(failure: Size, green: Size, previous: Outcome | undefined): Outcome {
  // Plain `go test` counts nothing.
  if (green.executed === 0 && green.skipped === 0) return 'presumed';
  const ranFewer = green.executed < failure.executed;
  if (green.skipped <= failure.skipped) return ranFewer && previous !== 'presumed' ? 'absent' : 'presumed';
  // Tests that are added later hide a skip, and those that the job leaves out look like one.
  return previous ?? (ranFewer ? 'skipped' : 'absent');
}

/** A report of this size lists every test, and only our limit left some passes unnamed. */
export const isPastNaming = ({ executed, skipped }: Size): boolean => executed + skipped > MAX_NAMED_RESULTS;

/**
 * A green run that names no passes is presumed to have passed the test only if it ran as many tests as when that
 * failed, and skipped no more. Past the limit on names, that is a pass like any other. The executions are oldest first.
 */
export function doubtPresumedPasses(executions: readonly Execution[]): Execution[] {
  const lastGreen = new Map<string, Size>();
  const sinceFailure = new Map<string, { size: Size; tests: Execution['tests']; outcome?: Outcome }>();
  return executions.flatMap((execution): Execution | [] => {
    const { run, size, outcome } = execution;
    if (!size || !(showed(execution) || outcome === 'presumed')) return execution;
    const lane = laneOf(run);
    const keys = run.pulls.length > 0 ? [seriesOf(execution), lane] : [lane];
    if (showed(execution)) {
      const whole = size.skipped > 0 ? fullest(size, lastGreen.get(lane)) : size;
      for (const key of keys) sinceFailure.set(key, { size: whole, tests: execution.tests });
      return execution;
    }
    const state = keys.map((key) => sinceFailure.get(key)).find(Boolean);
    const beside = state && outcomeBeside(state.size, size, state.outcome);
    // The tests that it lacks may be in the files that were not read.
    if (execution.isPartial && beside !== 'presumed') return [];
    if (state && beside) state.outcome = beside;
    if ((state?.outcome ?? outcome) === 'presumed') lastGreen.set(lane, size);
    if (state?.outcome === 'presumed' && isPastNaming(size))
      return { ...execution, outcome: 'passed', tests: state.tests };
    return state?.outcome ? { ...execution, outcome: state.outcome } : execution;
  });
}
