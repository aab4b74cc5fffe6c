import { isSuiteNode } from '../../model/test.js';
import type { Findings } from '../findings.js';
import type { Failure, TestName } from '../outcome.js';

/** A failure whose title was cut off, wholly (the name is then empty) or in part. */
export type Fragment = { title: TestName; failure: Failure };

/** With no title, only a suite node is named by the failure itself. */
export function addFragment(findings: Findings, { title, failure }: Fragment): void {
  const node = `[${failure.node}]`;
  const name = title.name || (isSuiteNode(node) ? node : '');
  if (name !== '') findings.add({ ...title, name, suite: null, framework: 'ginkgo', status: 'failed', failure });
  else if (failure.node !== null) {
    findings.hasTestOutput = true;
    findings.warnings.add("has a failure without its spec's name, which stands above the message; include that line");
  }
}
