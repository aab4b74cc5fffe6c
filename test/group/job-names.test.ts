import { expect, test } from 'vitest';
import { jobFingerprint } from '../../src/group/fingerprint.js';
import { partition } from '../../src/group/partition.js';

const flakesOf = (...messages: string[]) =>
  [
    ...partition(
      new Map(messages.map((message, index) => [String(index), jobFingerprint(message, `job${'ab'[index]}`)])),
    ),
  ].length;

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
