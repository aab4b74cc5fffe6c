import { isSuiteNode } from '../../model/test.js';
import type { Outcome } from '../outcome.js';

const MAX_NAMED = 10;
/** Beyond this many, failures have a common cause, not a noisy neighbour. */
const MAX_FAILURES_EXAMINED = 20;

/** Names, for each failure of a parallel suite, the specs that were running while it did: the latest to end first. */
export function withConcurrentSpecs(outcomes: Outcome[]): Outcome[] {
  let examined = 0;
  return outcomes.map((outcome) => {
    const { span, failure } = outcome;
    if (!span || !failure || ++examined > MAX_FAILURES_EXAMINED) return outcome;
    const until = failure.failedAt ?? span.end;
    const concurrent = outcomes
      .filter((other) => other !== outcome && other.suite === outcome.suite && !isSuiteNode(other.name))
      .flatMap(({ name, span: other }) =>
        other && other.start < until && other.end > span.start ? { name, ...other } : [],
      )
      .sort((a, b) => b.end - a.end)
      .slice(0, MAX_NAMED)
      .map(({ name }) => name);
    return { ...outcome, failure: { ...failure, concurrent } };
  });
}
