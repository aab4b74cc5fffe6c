import { isSuiteNode } from '../../model/test.js';
import type { Findings } from '../findings.js';
import type { Failure } from '../outcome.js';

/** A failure that was pasted without its title. Only a suite node is named by the failure itself. */
export function addNamelessFailure(findings: Findings, failure: Failure): void {
  const name = `[${failure.node}]`;
  if (isSuiteNode(name)) findings.add({ name, suite: null, framework: 'ginkgo', status: 'failed', failure });
  else if (failure.node !== null) {
    findings.hasTestOutput = true;
    findings.warnings.add("has a failure without its spec's name, which stands above the message; include that line");
  }
}
