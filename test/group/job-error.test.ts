import { expect, test } from 'vitest';
import { namesNoCause } from '../../src/group/fingerprint.js';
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
  ["ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'torch'"],
  ['open /etc/shop/till.yaml: no such file or directory', 'open /etc/shop/keys.pem: no such file or directory'],
  [
    'timed out waiting for the condition on deployments/till',
    'timed out waiting for the condition on deployments/ledger',
  ],
  ['[retry-budget] FAILURE: the client never became ready', '[tracing] FAILURE: the client never became ready'],
  [
    'ERROR: failed to create the cluster for the tests of this job: the kubelet is not healthy',
    'ERROR: failed to create the cluster for the tests of this job: the node has no free address',
  ],
  ['error[E0425]: cannot find value `total` in this scope', 'error[E0425]: cannot find value `count` in this scope'],
  ['[ERROR] /src/Cart.java:[12,8] cannot find symbol', '[ERROR] /src/Till.java:[12,8] cannot find symbol'],
  ['ERROR: No matching distribution found for torch==9.1', 'ERROR: No matching distribution found for numpy==9.1'],
])('%j is not %j', (a, b) => {
  expect(flakesOf(a, b)).toBe(2);
});

test.each([
  ['Step make e2e K8S=1.34 failed', 'Step make e2e K8S=1.35 failed'],
  ['error: no space left on device\nStep: install', 'error: no space left on device\nStep: mesh'],
  ['error: the chart is invalid\nStep: install', 'error: the chart is invalid\nStep: install'],
  [
    'ERROR: a/BUILD:3:11: Running nogo on //a failed: Failed to fetch blobs because they are gone.: Missing digest: 1f3/65',
    'ERROR: b/BUILD:5:1: OCI Image //b failed: Failed to fetch blobs because they are gone.: 3 errors during bulk transfer:\ncom.example.CacheNotFoundException: Missing digest: 2e4/351 for b.json',
  ],
  [
    'ERROR: failed to create cluster: command "podman run" failed with error: exit status 126\nError: crun: the cgroup tree is full',
    'Error: OCI runtime error: crun: the cgroup tree is full',
  ],
  [
    'timed out waiting for the condition on pods/dns-7d764666f9-m6h9d',
    'timed out waiting for the condition on pods/dns-55d8b4c7f-aeiou',
  ],
])('%j is %j', (a, b) => {
  expect(flakesOf(a, b)).toBe(1);
});

test.each([
  'Tests: 1 failed, 2 passed, 3 total',
  '[ERROR] Tests run: 14, Failures: 0, Errors: 1, Skipped: 0\nStep: mvn verify',
  '[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test (default-test) on project shop: There are test failures.',
  'test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s',
  '67% tests passed, 1 tests failed out of 3',
  'FAILED (failures=1)',
  '# fail 2',
  '1 failing',
  "Execution failed for task ':app:test'.",
  'ERROR: InvocationError for command bin/nosetests (exited with code 1)',
  'Step ./ci.sh failed\nVisit our site for documentation',
  '✖ 3 problems (3 errors, 0 warnings)',
  'Found 2 errors in 1 file (checked 10 source files)',
  '9 examples, 2 failures\nFAILED: cart adds\nFAILED: cart empties',
  'npm ERR! Test failed.  See above for more details.',
  'There were failing tests. See the report at: file:///build/index.html',
  'ERROR: Build failed. Not running target',
  "ERROR: Analysis of target '//:gazelle' failed; build aborted:",
  'error: could not compile `shop` due to 2 previous errors',
  'AssertionError: expected 1 to equal 2',
  'Test timeout of 500ms exceeded.',
  'Step npm test failed\nRandomized with seed 4711',
  'make: *** [Makefile:9: test] Error 1',
  'make: *** [Makefile:9: cluster-down] Error 1',
  '+ EXIT_VALUE=2',
  '',
])('%j names no cause', (message) => {
  expect(namesNoCause(message)).toBe(true);
});

test.each([
  '2 errors occurred: the ledger is sealed',
  'Error: INSTALLATION FAILED: 1 error occurred:\nthe host is already defined',
  'error: 404 page not found',
  'attempt 3 failed: the ledger is sealed',
  'Step ipi-install-install failed',
  'FAILED TESTS: hack/verify-headers.sh',
  'go.mod needs tidying\nmake: *** [Makefile:9: verify] Error 1',
  'Process did not finish before 2h0m0s timeout\nStill running: Cart pays',
  'Tests: 9 failed, 9 total\nFAIL cart: no space left on device',
])('%j names one', (message) => {
  expect(namesNoCause(message)).toBe(false);
});
