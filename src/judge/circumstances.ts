// Failures that repeat across unrelated PRs for a reason of how they were run, and so only look like a flake or a breakage.

import { groupBy } from '../model/group-by.js';
import { countWitnesses, type Execution, failed, laneOf, onMergedCode, pullsOf } from './execution.js';
import { baseOrder } from './stretches.js';

/** Fewer authors in a row may be a flake's bad luck. */
const MIN_FORKS = 3;

export const isHeadAlone = ({ run }: Execution): boolean => run.pulls.some((pull) => pull.isHeadAlone);
const lacksSecrets = ({ run }: Execution): boolean => run.pulls.some((pull) => pull.lacksSecrets);

/** A commit in the merge queue is built on the one ahead, and holds whatever that one broke. */
function queuedBehindFailures(failures: readonly Execution[]): Execution[] {
  const queued = failures.filter(({ run }) => run.type === 'batch' && run.pulls.length === 1);
  const failing = new Set(queued.map(({ run }) => run.pulls[0]?.sha));
  return queued.filter(({ run }) => run.base !== null && failing.has(run.base));
}

/** Whether runs without secrets only failed in this span, while runs with them passed on code that was no newer. */
function needsSecrets(span: readonly Execution[], order: ReadonlyMap<string | null, number>): boolean {
  const [failures, others] = [span.filter(lacksSecrets), span.filter((each) => !lacksSecrets(each))];
  if (countWitnesses(failures) < MIN_FORKS || others.some(failed)) return false;
  // Where a workflow checks out the head, no base is known, and time has to do.
  const hasBases = failures.every(({ run }) => run.base !== null);
  const placeOf = ({ run }: Execution): number => (hasBases ? (order.get(run.base) ?? -1) : run.startedAt);
  const [first, last] = [Math.min(...failures.map(placeOf)), Math.max(...failures.map(placeOf))];
  const passes = others.filter((pass) => placeOf(pass) >= first && placeOf(pass) <= last);
  // One PR that passes may be the fix of a breakage.
  return passes.some(onMergedCode) || pullsOf(passes).size > 1;
}

function failingForLackOfSecrets(lane: readonly Execution[]): Execution[] {
  const spans: Execution[][] = [[]];
  for (const execution of lane) {
    if (lacksSecrets(execution) && !failed(execution)) spans.push([]);
    else spans.at(-1)?.push(execution);
  }
  const order = baseOrder(lane);
  return spans.filter((span) => needsSecrets(span, order)).flatMap((span) => span.filter(lacksSecrets));
}

/**
 * The failures that their circumstances account for, each with a sentence that says how. `passedAsItIs` tells those
 * whose very code was seen to pass, which no circumstance explains. The executions are oldest first.
 */
export function explainedByCircumstances(
  executions: readonly Execution[],
  passedAsItIs: (failure: Execution) => boolean,
): Map<Execution, string> {
  const failures = executions.filter(failed);
  const lanes = failures.some(lacksSecrets) ? groupBy(executions, ({ run }) => laneOf(run)).values() : [];
  const explanations: [Execution[], string][] = [
    [failures.filter(isHeadAlone), 'It ran on the branch alone, which may lack a fix that its base has.'],
    [queuedBehindFailures(failures), 'It was queued behind a PR that failed in the same way.'],
    [
      [...lanes].flatMap(failingForLackOfSecrets),
      'It fails on every PR that gets no secrets, as a fork’s does, and passes elsewhere.',
    ],
  ];
  return new Map(
    explanations.flatMap(([explained, why]) =>
      explained.filter((each) => !passedAsItIs(each)).map((each) => [each, why] as const),
    ),
  );
}
