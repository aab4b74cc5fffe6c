import { ResultCollector } from '../collector.js';
import { TestConsole } from '../log/console.js';
import { linesOf } from '../log/lines.js';
import type { TestResult } from '../test-result.js';
import type { JUnitCase, Problem } from './case.js';

const GO_NAME = /^(?:Test|Fuzz|Example)(?![a-z])\S*$/;

export function isGoCase({ name, suite }: JUnitCase): boolean {
  return suite?.framework === 'go' || GO_NAME.test(name);
}

/** Other languages have tests named `TestSomething` too. */
export function isGoFailure({ name, suite }: JUnitCase, { message, body }: Problem): boolean {
  if (suite?.framework === 'go' || body.trimStart().startsWith('=== RUN')) return true;
  return GO_NAME.test(name) && (message === 'Failed' || body.includes('.go:'));
}

/** The body is the test's console output, which may be that of a whole Ginkgo suite. */
export function goResults(
  { name, seconds }: JUnitCase,
  { message, body }: Problem,
  goPackage: string | null,
): TestResult[] {
  // Some jobs put a version before each name, in the attribute only.
  const firstRun = /=== RUN +(\S+)/.exec(body)?.[1];
  const printedName = firstRun && name.endsWith(`/${firstRun}`) ? firstRun : name;
  const prefix = name.slice(0, -printedName.length);
  const isUnfinished = firstRun !== undefined && !body.includes('--- FAIL');

  const collector = new ResultCollector();
  const console = new TestConsole(collector);
  console.go.recap({ name: printedName, status: 'failed', seconds, goPackage, isUnfinished });
  for (const line of linesOf(body.trim() === '' && message !== 'Failed' ? message : body)) console.read(line);
  console.end(goPackage);

  return collector.results.flatMap((result): TestResult[] => {
    if (result.framework !== 'go') return [result];
    const isOwn = result.name === printedName;
    // Other tests that the body mentions have cases of their own, unless a timeout caught them.
    if (result.status !== 'failed' && !isOwn) return [];
    return [{ ...result, name: prefix + result.name, isRecap: !isOwn, isOwnOutput: false, retriedBy: 'any-pass' }];
  });
}
