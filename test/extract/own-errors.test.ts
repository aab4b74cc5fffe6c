import { expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { classOfRun } from '../../src/judge/run-class.js';
import { cases, extractRun, lines, sample } from './samples.js';

const MAKE = 'make: *** [Makefile:9: test] Error 1';
const VERIFY = ['Generated code is out of date.', 'make: *** [Makefile:90: verify] Error 1'];
const TEST = ['--- FAIL: TestTotal (0.00s)', '    cart_test.go:9: want 2, got 3'];
const FLAKE = [...TEST, 'FAIL', 'FAIL\texample.com/shop/cart\t0.01s'];
const COMPILER = ['# example.com/shop/till [example.com/shop/till.test]', 'till/till.go:4:2: undefined: coins'];
const UNBUILT = 'FAIL\texample.com/shop/till [build failed]';
const TILL = 'FAIL\texample.com/shop/till\t0.02s';
const stack = ['', 'goroutine 7 [running]:', 'example.com/shop/till.open()', '\t/src/shop/till/till.go:9 +0x1d'];
const SPECS = sample('g2-default-it/build-log.txt').split('Ginkgo ran')[0];
const BANNER = ['Running Suite: Till - /src/shop/till', 'Will run 2 of 2 specs'];
const GINKGO_END = ['Ginkgo ran 2 suites in 3s', 'Test Suite Failed'];
const listing = (...suites: string[]) => [
  GINKGO_END[0],
  'There were failures detected in the following suites:',
  ...suites.map((suite) => `  ${suite} ./${suite}`),
  GINKGO_END[1],
];
const step = (script: string, ...output: string[]) => [
  ...[`##[group]Run ${script}`, script, 'shell: /usr/bin/bash -e {0}', '##[endgroup]'],
  ...[...output, '##[error]Process completed with exit code 1.'],
];
const event = (Action: string, name: string, more = {}) =>
  JSON.stringify({ Action, Package: `example.com/shop/${name}`, ...more });
const printed = (name: string, output: string[], Test?: string) =>
  output.map((line) => event('output', name, { Test, Output: `${line}\n` }));
const FLAKE_EVENTS = [
  ...printed('cart', TEST, 'TestTotal'),
  event('fail', 'cart', { Test: 'TestTotal' }),
  ...printed('cart', FLAKE.slice(2)),
  event('fail', 'cart'),
];
const RECAP = ['=== Failed', '=== FAIL: cart TestTotal (0.00s)', TEST[1], ''];

test.each([
  ['a package that does not build', [...COMPILER, ...FLAKE, UNBUILT, 'FAIL', MAKE], COMPILER.join('\n')],
  ['one that builds last', [...FLAKE, ...COMPILER, UNBUILT], COMPILER.join('\n')],
  ['one whose complaint is not shown', [UNBUILT, ...FLAKE], UNBUILT],
  ['vet', [COMPILER[0], '# [example.com/shop/till]', 'vet: till.go:4:2: bad verb', UNBUILT, ...FLAKE], 'bad verb'],
  [
    'a set-up that fails',
    [COMPILER[0], 'package till', '\timports cart: import cycle', UNBUILT.replace('build', 'setup'), ...FLAKE],
    'import cycle',
  ],
  ['a TestMain that exits', [...FLAKE, 'envtest is missing', TILL], 'envtest is missing'],
  ['a TestMain that exits silently', [TILL, ...FLAKE], 'FAIL\texample.com/shop/till'],
  ['a TestMain that exits beside a failed spec', [SPECS, FLAKE[3], 'envtest is missing', TILL], 'envtest is missing'],
  ['a package that panics', ['panic: no coins', ...stack, TILL, ...FLAKE], 'panic: no coins'],
  ['a package that times out', [...FLAKE, 'panic: test timed out after 1m0s', ...stack, TILL], 'timed out'],
  ['a crash after a test has failed', [...TEST, 'panic: no coins', ...stack, FLAKE[3]], 'panic: no coins'],
  ['a crash after a spec has failed', [sample('g2-goroutine-crash/build-log.txt')], 'nil map'],
  ['a suite that does not compile', [sample('g2-multi-suite/build-log.txt')], 'undefined: util.Removed'],
  ['a suite that exits', [SPECS, ...BANNER, 'fatal: the till is locked', ...GINKGO_END], 'the till is locked'],
  ['a suite that exits before its banner', [SPECS, 'no envtest', ...listing('cart', 'till')], './till'],
  ['a race in another suite', [SPECS, sample('g2-data-race/build-log.txt')], 'DATA RACE'],
  ['a linter that fails make', [COMPILER[1], 'make: *** [lint] Error 1', ...FLAKE, MAKE], 'undefined: coins'],
  [
    "the job's timeout",
    [...FLAKE, '{"component":"entrypoint","msg":"Process did not finish before 1h0m0s timeout"}'],
    'did not finish',
  ],
  [
    'a build in `go test -json`',
    [
      ...COMPILER.map((line) => JSON.stringify({ ImportPath: 'till', Action: 'build-output', Output: `${line}\n` })),
      ...[...printed('till', [UNBUILT]), event('fail', 'till'), ...FLAKE_EVENTS],
    ],
    COMPILER.join('\n'),
  ],
  [
    'a TestMain in `go test -json`',
    [...printed('till', ['envtest is missing']), ...FLAKE_EVENTS, ...printed('till', [TILL]), event('fail', 'till')],
    'envtest is missing',
  ],
  ["gotestsum's errors", [...RECAP, '=== Errors', COMPILER[1], 'DONE 2 tests, 1 failure, 1 error in 1s'], 'coins'],
  ["gotestsum's nameless failure", [...RECAP, '=== FAIL: till  (0.00s)', 'envtest is missing', TILL], 'envtest'],
  ['a later check', [...FLAKE, MAKE, ...VERIFY], 'out of date'],
  ['a check after tests that make did not run', [...FLAKE, '+ make verify', ...VERIFY], 'out of date'],
  ['a nested check', [...FLAKE, MAKE, VERIFY[0], 'make[1]: *** [docs] Error 1', VERIFY[1]], 'out of date'],
  ['a later step', [...step('make test', ...FLAKE), ...step('make verify', 'error: stale CRDs')], 'stale CRDs'],
  ['an earlier step', [...step('golangci-lint run', COMPILER[1]), ...step('make test', ...FLAKE)], 'undefined: coins'],
])('%s is kept beside the failed tests', (_, log, told) => {
  const extraction = extractText(lines(...log));
  expect(extraction.counts.failed).toBeGreaterThan(0);
  expect(extraction.jobError?.message).toContain(told);
  expect(classOfRun('failure', extraction)).toBe('tests');
});

test.each([
  ['the exits that pass the failure on', [...FLAKE, 'FAIL', 'exit status 1', MAKE, '+ EXIT_VALUE=2']],
  ["Ginkgo's list of failed suites", [SPECS, ...listing('cart')]],
  ['the package of a failed spec', [SPECS, FLAKE[3], MAKE]],
  ['a panic that fails its test', [TEST[0], 'panic: no coins [recovered]', ...stack, FLAKE[3]]],
  [
    'a panic about the failed test',
    [...TEST, 'panic: Log in goroutine after TestTotal has completed', ...stack, FLAKE[3]],
  ],
  ['a build that a test quotes', [...TEST, ...[...COMPILER, UNBUILT, MAKE].map((line) => `        ${line}`), FLAKE[3]]],
  ["a panic in a pod's log", ['=== RUN   TestTotal', 'panic: no coins', ...stack, ...FLAKE]],
  ['the clean-up', [SPECS, ...GINKGO_END, 'panic: no coins', ...stack, 'error: no such cluster', MAKE]],
  ["a compiler's advice", [...COMPILER, ...FLAKE, MAKE]],
  ['a build that went well on a retry', [...COMPILER, UNBUILT, 'ok  \texample.com/shop/till\t0.1s', ...FLAKE]],
  ['a job that ends well', [...COMPILER, UNBUILT, ...FLAKE, '+ EXIT_VALUE=0']],
  ['a package whose tests gotestsum lists later', [...FLAKE.slice(2), ...RECAP, 'DONE 2 tests, 1 failure in 1s']],
  ['a check that runs the tests', ['+ make verify', ...FLAKE, 'error: no pods', VERIFY[1]]],
  ['a check whose nested make runs them', [...FLAKE, 'make[1]: *** [test] Error 1', '+ make dump', ...VERIFY]],
  ...['cluster-down', 'undeploy', 'generate-report', 'verify-cluster'].map((target): [string, string[]] => [
    `a later ${target}`,
    [...FLAKE, MAKE, 'error: no such cluster', `make: *** [Makefile:3: ${target}] Error 1`],
  ]),
  ['a check whose failure make ignores', [...FLAKE, MAKE, VERIFY[0], `${VERIFY[1]} (ignored)`]],
  ['a step that gathers', [...step('make test', ...FLAKE), ...step('kind export logs', 'ERROR: no nodes')]],
  ['a step that reports', [...step('make test', ...FLAKE), ...step('./check.sh', 'Error: 1 test failed')]],
  ['a step that only fails the job', [...step('make test', ...FLAKE), ...step('exit 1')]],
])('there is no error of its own in %s', (_, log) => {
  expect(extractText(lines(...log))).toMatchObject({
    failures: expect.arrayContaining([expect.anything()]),
    jobError: null,
  });
});

const junit = (...testCases: [suite: string, name: string, body: string][]) =>
  `<testsuite>${testCases.map(([suite, name, body]) => `<testcase classname="${suite}" name="${name}"><failure message="Failed">${body}</failure></testcase>`).join('')}</testsuite>`;
const FLAKE_CASE: [string, string, string] = ['example.com/shop/cart', 'TestTotal', TEST[1]];

test.each([
  ['the log has the build', { log: lines(...COMPILER, UNBUILT), xml: junit(FLAKE_CASE) }, 'undefined: coins'],
  ['the log has a check', { log: lines(...VERIFY), xml: junit(FLAKE_CASE) }, 'out of date'],
  ["only JUnit has the check's test", { log: lines('Tests: 1 failed', VERIFY[1]), xml: junit(['a', 'b', 'c']) }, null],
  ['JUnit has the package', { xml: junit(FLAKE_CASE, ['example.com/shop/till', 'TestMain', 'no envtest']) }, 'envtest'],
  ['JUnit has the suite', { xml: sample('g2-multi-suite/junit.xml') }, 'util.Removed'],
  ['the report has the suite', { json: sample('g2-multi-suite/report.json') }, 'util.Removed'],
  ["only JUnit has the package's test", { log: lines(FLAKE[3], MAKE), xml: junit(FLAKE_CASE) }, null],
  ["only JUnit has the package's spec", { log: lines('FAIL', TILL), xml: sample('g2-default-it/junit.xml') }, null],
  ["only JUnit has the step's test", { log: lines(...step('jest', 'Error: no')), xml: junit(['a', 'b', 'c']) }, null],
])('the files of a run are weighed together: %s', async (_, files, told) => {
  const { jobError } = await extractRun(files);
  expect(jobError?.message ?? null).toEqual(told && expect.stringContaining(told));
});

test.each([
  ['a check after a retry', ['retrying', 'Cluster created', ...VERIFY], VERIFY[0]],
  ['no check without one', VERIFY, '429'],
  ['no clean-up after one', ['retrying', 'no such cluster', 'make: *** [down] Error 1'], '429'],
])('%s takes the place of the first error', (_, rest, told) => {
  const first = ['ERROR: failed to create cluster: 429 Too Many Requests', 'make: *** [cluster] Error 1'];
  expect(extractText(lines(...first, ...rest)).jobError?.message).toContain(told);
});

test('of the real runs in which tests failed, only those with another fault have an error of their own', async () => {
  const withBoth = [];
  for (const { name, inputs } of cases) {
    const run = await extractRun(Object.fromEntries(inputs.map((input) => [input, sample(`${name}/${input}`)])));
    if (run.jobError && run.counts.failed > 0) withBoth.push(name);
  }
  expect(withBoth).toEqual(['g2-goroutine-crash', 'g2-multi-suite', 'go-plain']);
});

test.each([
  ['alone', [], 'PASS'],
  ['beside a failed test of another package', ['--- FAIL: TestA (0.00s)', 'FAIL', 'FAIL\texample.com/a\t0.1s'], 'FAIL'],
])('a crash of one parallel Ginkgo process is told by its panic, %s', (_, before, otherVerdict) => {
  const panic = [
    'panic: no pier',
    '',
    'goroutine 9 [running]:',
    'example.com/ferry.Guard.deferwrap1()',
    '\t/src/ferry/guard.go:7 +0x1',
    'panic({0x1?, 0x2?})',
    '\t/usr/local/go/src/runtime/panic.go:860 +0x1',
    'example.com/ferry.Dock()',
    '\t/src/ferry/dock.go:23 +0x1',
  ];
  const outputOf = (process, output) => [
    `Output from proc ${process}:`,
    ...output.map((line) => `  ${line}`),
    `Exit result of proc ${process}:`,
    '  exit status 2',
  ];
  const log = [
    ...before,
    'Running Suite: Ferry - /src/ferry',
    'Ginkgo timed out waiting for all parallel procs to report back',
    ...outputOf(1, panic),
    ...outputOf(2, [otherVerdict]),
    'Ginkgo ran 1 suite in 25s',
    'Test Suite Failed',
  ];
  expect(extractText(log.join('\n')).jobError).toEqual({
    kind: 'panic',
    message: 'panic: no pier\nin ferry.Dock (/src/ferry/dock.go:23)',
  });
});
