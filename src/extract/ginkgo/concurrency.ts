import { isSuiteNode } from '../../model/test.js';
import type { TestResult } from '../test-result.js';

const MAX_NAMED = 10;
/** Beyond this many, failures have a common cause, not a noisy neighbour. */
const MAX_FAILURES_EXAMINED = 20;

/** Names, for each failure of a parallel suite, the specs that were running while it did: the latest to end first. */
export function withConcurrentSpecs(results: TestResult[]): TestResult[] {
  let examined = 0;
  return results.map((result) => {
    const { span, failure } = result;
    if (!span || !failure || ++examined > MAX_FAILURES_EXAMINED) return result;
    const until = failure.failedAt ?? span.end;
    const concurrent = results
      .filter((other) => other !== result && other.suite === result.suite && !isSuiteNode(other.name))
      .flatMap(({ name, span: other }) =>
        other && other.start < until && other.end > span.start ? { name, ...other } : [],
      )
      .sort((a, b) => b.end - a.end)
      .slice(0, MAX_NAMED)
      .map(({ name }) => name);
    return { ...result, failure: { ...failure, concurrent } };
  });
}
