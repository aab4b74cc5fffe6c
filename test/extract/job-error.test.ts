import { expect, test } from 'vitest';
import { explainFailedRun, extractText } from '../../src/extract/index.js';
import { DASHES, extractRun, lines, readFiles, sample } from './samples.js';

const MAKE = 'make: *** [Makefile:9: e2e] Error 1';
const entrypoint = (msg) => JSON.stringify({ component: 'entrypoint', level: 'error', msg });
const TIMEOUT = 'Process did not finish before 2h0m0s timeout';
const work = ['step one', 'step two', 'step three', 'step four'];

test.each([
  {
    name: "a cluster's failure, with the error of the command behind it and none from the clean-up",
    log: [
      'ERROR: failed to create cluster: command "kubeadm init" failed',
      'Command Output: [init] starting',
      'I0522 10:00:00.1 waiting',
      'error execution phase wait-control-plane: timed out',
      'ERROR: unknown cluster "kind"',
      MAKE,
      'error: no such container',
      '+ EXIT_VALUE=2',
    ],
    kind: 'cluster',
    message:
      'ERROR: failed to create cluster: command "kubeadm init" failed\nerror execution phase wait-control-plane: timed out',
  },
  {
    name: 'an image pull, without its time or its signed URL',
    log: [
      'E0522 10:00:00.123456    17 pull.go:9] failed to pull image: Get "https://cdn.example/blob?Expires=1&sig=2": EOF',
      MAKE,
    ],
    kind: 'image-pull',
    message: 'failed to pull image: Get "https://cdn.example/blob": EOF',
  },
  {
    name: 'not the source code in a diff',
    log: ['diff --git a/x.go b/x.go', '@@ -1,2 +1,2 @@', ' \tif !ok {', '-\t\treturn fail("not found")', ' \t}', MAKE],
    kind: 'other',
    message: 'diff --git a/x.go b/x.go',
  },
  {
    name: 'the opening of a report whose every line is tagged, and not its advice',
    log: [
      ...['code ERESOLVE', 'could not resolve', '', 'While resolving: a@1', 'See /tmp/1.txt'].map(
        (s) => `npm error ${s}`,
      ),
      MAKE,
    ],
    kind: 'other',
    message: 'npm error code ERESOLVE\nnpm error could not resolve\nnpm error While resolving: a@1',
  },
  {
    name: "the shell's complaint, and not the wrapper that passes it on",
    log: ['/bin/bash: line 1: cd: tools: No such file or directory', MAKE, 'Error: script "make": exit status 2', MAKE],
    kind: 'other',
    message: '/bin/bash: line 1: cd: tools: No such file or directory',
  },
  {
    name: 'not an error that a retry survived',
    log: ['ERROR: failed to pull image "a"', 'Retrying in 1s', ...work, 'Error: chart is invalid', MAKE],
    kind: 'other',
    message: 'Error: chart is invalid',
  },
  {
    name: 'not an error from before the cluster came up',
    log: [
      'ERROR: failed to create cluster: busy',
      'Set kubectl context to "kind-kind"',
      'error: timed out waiting for the condition on deployments/shop',
      MAKE,
    ],
    kind: 'other',
    message: 'error: timed out waiting for the condition on deployments/shop',
  },
  {
    name: 'a build error',
    log: [
      '# example.com/shop/cart',
      'cart/cart.go:3:2: undefined: total',
      'FAIL\texample.com/shop/cart [build failed]',
    ],
    kind: 'build',
    message: '# example.com/shop/cart\ncart/cart.go:3:2: undefined: total',
  },
  {
    name: 'a timeout, with the last output',
    log: [
      'Waiting for deployment "shop"',
      entrypoint(TIMEOUT),
      entrypoint('Process did not exit before 15s grace period'),
    ],
    kind: 'timeout',
    message: `${TIMEOUT}\nLast output: Waiting for deployment "shop"`,
  },
  {
    name: 'a timeout, with the spec and the step that it was waiting for',
    log: [
      'Running Suite: Shop - /a',
      DASHES,
      'Cart pays',
      '/a/cart_test.go:3',
      '  STEP: paying',
      entrypoint(TIMEOUT),
      '    At [By Step] paying (Step Runtime: 1h)',
    ],
    kind: 'timeout',
    message: `${TIMEOUT}\nStill running: Cart pays\nAt the step: paying`,
  },
  {
    name: 'a pod error',
    log: ['ERRO[2026-05-22T10:00:00Z] Some steps failed:', '  * could not run steps: pod pending for more than 1h0m0s'],
    kind: 'pod',
    message: 'pod pending for more than 1h0m0s',
  },
  {
    name: 'a merge conflict',
    log: [
      '# FAILED',
      'CONFLICT (content): Merge conflict in go.mod',
      'Automatic merge failed; fix conflicts and then commit the result.',
    ],
    kind: 'merge-conflict',
    message: 'CONFLICT (content): Merge conflict in go.mod',
  },
  {
    name: 'an abort, not the errors that follow from it',
    log: [entrypoint('Entrypoint received interrupt: terminated'), 'ERROR: failed to create cluster: canceled', MAKE],
    kind: 'aborted',
    message: 'Entrypoint received interrupt: terminated',
  },
  {
    name: "the last output and make's line when there is nothing better",
    log: [...work, 'Deleting cluster "kind" ...', 'Deleted nodes: ["a"]', MAKE],
    kind: 'other',
    message: `step four\n${MAKE}`,
  },
  {
    name: 'not an error of the clean-up',
    log: ['error: chart is invalid', '+ cleanup', 'Error: No such container: registry', MAKE],
    kind: 'other',
    message: 'error: chart is invalid',
  },
  {
    name: 'an error after a clean-up that prepared the job',
    log: ['Cleaning up old clusters', 'error: chart is invalid', MAKE],
    kind: 'other',
    message: 'error: chart is invalid',
  },
  {
    name: 'not a banner that closes the output',
    log: ['go.sum is out of date', '*** FAILED ***', 'Build failed with exit code 1', MAKE],
    kind: 'other',
    message: 'go.sum is out of date',
  },
  {
    name: 'the list under a banner',
    log: ['ERROR: The following checks failed:', '-----', 'verify-mocks', 'verify-docs', MAKE],
    kind: 'other',
    message: 'ERROR: The following checks failed: verify-mocks\nverify-docs',
  },
  {
    name: "the last of Python's exceptions, at the script's own frame",
    log: [
      'Traceback (most recent call last):',
      '  File "hack/a.py", line 3, in pull',
      'KeyError: 1',
      'During handling of the above exception, another exception occurred:',
      'Traceback (most recent call last):',
      '  File "hack/a.py", line 5, in push',
      '    fail("error: no")',
      '  File "/usr/lib/python3/ssl.py", line 9, in read',
      'socket.timeout: no answer',
      MAKE,
    ],
    kind: 'other',
    message: 'socket.timeout: no answer\nin push (hack/a.py)',
  },
  {
    name: 'the direct cause of a Python exception',
    log: [
      'Traceback (most recent call last):',
      '  File "hack/a.py", line 3, in pull',
      "KeyError: 'tag'",
      'The above exception was the direct cause of the following exception:',
      'Traceback (most recent call last):',
      '  File "hack/a.py", line 5, in push',
      'RuntimeError: cannot publish',
      MAKE,
    ],
    kind: 'other',
    message: "KeyError: 'tag'\nin pull (hack/a.py)",
  },
  {
    name: 'the first of several errors, not those that follow from it',
    log: [
      "ERROR: Could not open credentials file 'cache.json'",
      'ERROR: Error initializing RemoteModule',
      'INFO: Elapsed time: 0.3s',
      'ERROR: Build failed. Not running target',
      MAKE,
    ],
    kind: 'other',
    message: "ERROR: Could not open credentials file 'cache.json'",
  },
  {
    name: 'not an error that the script went on from',
    log: ['error: taint "master" not found', '+ helm install shop', 'Error: chart is invalid', MAKE],
    kind: 'other',
    message: 'Error: chart is invalid',
  },
  {
    name: 'the pull that failed, not the exit status that its caller passes on',
    log: [
      'Get "https://registry.example/v2/": 502 Bad Gateway',
      ...work,
      ...work,
      'error building node image: exit status 1]',
      MAKE,
    ],
    kind: 'build',
    message: 'Get "https://registry.example/v2/": 502 Bad Gateway',
  },
  {
    name: 'not the output of the targets that ran beside the one that failed',
    log: [
      'go.sum is out of date',
      'make: *** [Makefile:3: tidy] Error 1',
      'make: *** Waiting for unfinished jobs....',
      'error: a linter is deprecated',
      '1 chart(s) linted, 0 chart(s) failed',
      '+ EXIT_VALUE=2',
    ],
    kind: 'other',
    message: 'go.sum is out of date',
  },
  {
    name: 'not a count of no failures',
    log: ['go.sum is out of date', '1 chart(s) linted, 0 chart(s) failed', MAKE],
    kind: 'other',
    message: 'go.sum is out of date',
  },
  {
    name: 'not a failure that the script ignores',
    log: [
      'Error: volume is busy',
      'make: *** [Makefile:7: down] Error 1',
      '+ true',
      'shop.yaml: permission denied',
      MAKE,
    ],
    kind: 'other',
    message: 'shop.yaml: permission denied',
  },
  {
    name: 'not a failure to remove what the job made',
    log: ['Error: container 1f has dependents which must be removed first', 'could not reach the node', MAKE],
    kind: 'other',
    message: 'could not reach the node',
  },
  {
    name: 'the one failed test of a runner that we do not know, not its tally or its advice',
    log: [
      '[2/3] [retry-budget] FAILURE: never ready',
      'Failed tests count: 1',
      'ERROR: Ask in the chat for help',
      MAKE,
    ],
    kind: 'other',
    message: '[2/3] [retry-budget] FAILURE: never ready',
  },
  {
    name: 'the tally first, where such a runner has failed several tests',
    log: ['FAILED: cart adds', 'FAILED: cart empties', '9 examples, 2 failures', MAKE],
    kind: 'other',
    message: '9 examples, 2 failures\nFAILED: cart adds\nFAILED: cart empties',
  },
  {
    name: "Maven's goal, not its help",
    log: [
      '[INFO] BUILD FAILURE',
      '[ERROR] Failed to execute goal rat: 2 files have no licence -> [Help 1]',
      '[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.',
      '[ERROR] [Help 1] http://example.org/help',
      MAKE,
    ],
    kind: 'other',
    message: '[ERROR] Failed to execute goal rat: 2 files have no licence -> [Help 1]',
  },
])('$name', ({ log, kind, message }) => {
  expect(extractText(lines(...log)).jobError).toEqual({ kind, message });
});

test('a race fails a run whose JUnit is clean', async () => {
  const { jobError, counts } = await extractRun({
    log: sample('g2-data-race/build-log.txt'),
    junit: sample('g2-data-race/junit.xml'),
  });
  expect(counts).toMatchObject({ passed: 3, failed: 0 });
  expect(jobError.kind).toBe('race');
  expect(jobError.message).not.toMatch(/0x|goroutine/);
});

test.each([
  ['a test is to blame', sample('go-panic-timeout/build-log.txt')],
  ['a passing spec prints scary words', sample('g2-pass-scary-words/build-log.txt')],
  ['a passing spec quotes a crash', lines('panic: boom', 'goroutine 1 [running]:', '• [0.100 seconds]')],
  ['the job ends well', lines('ERROR: failed to pull image', MAKE, '+ EXIT_VALUE=0')],
  ['make ignores the error', lines('error: x', `${MAKE} (ignored)`)],
])('there is none when %s', (_, log) => {
  expect(extractText(log).jobError).toBeNull();
});

test('a run known to have failed gets even a weak error', async () => {
  const log = lines('checking', 'shop.yaml: permission denied', 'bye');
  expect(extractText(log).jobError).toBeNull();
  expect(explainFailedRun(await readFiles({ log }))).toEqual({
    kind: 'other',
    message: 'shop.yaml: permission denied',
  });
});

test('the step that failed explains the run, not one that logged a worse error and passed', async () => {
  const { jobError } = await extractRun({
    'artifacts/e2e/a/build-log.txt': lines('Warning: x', 'error: failed to pull image, using the cache'),
    'artifacts/e2e/b/build-log.txt': lines('error: chart is invalid', MAKE),
  });
  expect(jobError.message).toBe('error: chart is invalid');
});

test.each([
  'go: example.com/api@v1.2.3: Get "https://proxy.example/api.zip": read tcp: connection reset by peer',
  'net/http: TLS handshake timeout',
  'go: example.com/api@v1.2.3: unexpected EOF',
  'go: example.com/api@v1.2.3: 503 Service Unavailable',
  'dial tcp 192.0.2.1:443: i/o timeout',
  'tar: bin/kind: write: no space left on device',
  'runtime: out of memory',
])('a fault of the network or the machine is the error, not the exit of make: %s', (line) => {
  const log = lines(...work, line, 'Exporting logs', 'Deleting cluster "kind" ...', MAKE);
  expect(extractText(log).jobError?.message).toBe(line);
});

test('of a stack trace that Maven marks line by line, the root cause is the error, and no frame', () => {
  const cause = 'com.example.ForkException: The forked VM terminated without saying goodbye';
  const trace = [
    '[ERROR] Crashed tests:',
    '[ERROR] com.example.DockTest',
    '[ERROR] \tat java.lang.Thread.run(Thread.java:748)',
  ];
  const log = lines(...work, '[ERROR] Failed to execute goal', ...trace, `[ERROR] Caused by: ${cause}`, ...trace, MAKE);
  expect(extractText(log).jobError?.message).toBe(cause);
});
