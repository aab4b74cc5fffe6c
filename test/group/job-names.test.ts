import { expect, test } from 'vitest';
import { groupFailures } from '../../src/group/group.js';

const JOB_FAILURE = { repo: 'example-org/widget', name: null, suite: null, location: null };

function flakesOf(...messages: string[]) {
  const failures = messages.map((message, index) => ({ ...JOB_FAILURE, message, job: `job${'ab'[index]}` }));
  return new Set(groupFailures(failures).map(({ group }) => group)).size;
}

test.each([
  ['Step ipi-install-install failed', 'Step ipi-deprovision-deprovision failed'],
  ['FAILED TESTS: hack/verify-headers.sh', 'FAILED TESTS: hack/verify-links.sh'],
  ['The following checks failed: verify-mocks', 'The following checks failed: verify-docs'],
  ["KeyError: 'arm64'\nin main (hack/publish.py)", "KeyError: 'tag'\nin main (hack/notes.py)"],
  [
    'error: timed out waiting for the condition\nStep: install',
    'error: timed out waiting for the condition\nStep: mesh',
  ],
])('%j is not %j', (a, b) => {
  expect(flakesOf(a, b)).toBe(2);
});

test.each([
  ['Step make e2e K8S=1.34 failed', 'Step make e2e K8S=1.35 failed'],
  ['error: no space left on device\nStep: install', 'error: no space left on device\nStep: mesh'],
  ['error: the chart is invalid\nStep: install', 'error: the chart is invalid\nStep: install'],
])('%j is %j', (a, b) => {
  expect(flakesOf(a, b)).toBe(1);
});
