import { Findings } from '../findings.js';
import { TestConsole } from '../log/console.js';
import { linesOf } from '../log/lines.js';
import type { Outcome } from '../outcome.js';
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
export function goOutcomes(
  { name, seconds }: JUnitCase,
  { message, body }: Problem,
  goPackage: string | null,
): Outcome[] {
  // Some jobs put a version before each name, in the attribute only.
  const firstRun = /=== RUN +(\S+)/.exec(body)?.[1];
  const printedName = firstRun && name.endsWith(`/${firstRun}`) ? firstRun : name;
  const prefix = name.slice(0, -printedName.length);
  const isUnfinished = firstRun !== undefined && !body.includes('--- FAIL');

  const findings = new Findings();
  const console = new TestConsole(findings);
  console.go.recap({ name: printedName, status: 'failed', seconds, goPackage, isUnfinished });
  for (const line of linesOf(body.trim() === '' && message !== 'Failed' ? message : body)) console.read(line);
  console.end(goPackage);

  return findings.outcomes.flatMap((outcome): Outcome[] => {
    if (outcome.framework !== 'go') return [outcome];
    const isOwn = outcome.name === printedName;
    // Other tests that the body mentions have cases of their own, unless a timeout caught them.
    if (outcome.status !== 'failed' && !(isOwn && outcome.status === 'cut-off')) return [];
    return [{ ...outcome, name: prefix + outcome.name, isRecap: !isOwn, isOwnOutput: false, retriedBy: 'any-pass' }];
  });
}
