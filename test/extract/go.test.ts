import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { extractRun, lines, names, sample } from './samples.js';

const PACKAGE = 'example.com/shop/pkg/cart';
const statuses = ({ failures }) => failures.map(({ name, status }) => `${name} ${status}`);

describe('go test', () => {
  test("a test's suite is its package, and its file is placed in the checkout", () => {
    expect(extractText(sample('go-plain/build-log.txt')).failures[1]).toMatchObject({
      name: 'TestPodSetCount/evicted_by_timeout',
      suite: 'sigs.k8s.io/quotaflow/pkg/scheduler',
      framework: 'go',
      location: 'pkg/scheduler/job_test.go:114',
      message: 'e2e-6qvq5/pod-gv8vz kept its scheduling gate',
    });
  });

  test('a helper file is not placed, since it may be in another package', () => {
    const log = lines('--- FAIL: TestA (0.00s)', '    util.go:3: no', `FAIL\t${PACKAGE}\t0.1s`);
    expect(extractText(log).failures[0].location).toBe('util.go:3');
  });

  test('a pass in another package is no retry', () => {
    const log = lines(
      '--- FAIL: TestA (0.00s)',
      `FAIL\t${PACKAGE}\t0.1s`,
      '--- PASS: TestA (0.00s)',
      'ok  \texample.com/shop/api\t0.1s',
      '--- PASS: TestA (0.00s)',
    );
    expect(statuses(extractText(log))).toEqual(['TestA failed']);
  });

  test('a verdict may follow output with no line end', () => {
    expect(statuses(extractText(lines('=== RUN   TestA', 'dots...--- FAIL: TestA (0.00s)')))).toEqual(['TestA failed']);
  });

  test('a crash in another goroutine cuts the running test off and is the job error', () => {
    const log = lines(
      '=== RUN   TestA',
      'panic: boom',
      '',
      'goroutine 7 [running]:',
      `${PACKAGE}.watch(0x1)`,
      `\t/go/src/${PACKAGE}/watch.go:9 +0x1d`,
      `FAIL\t${PACKAGE}\t0.1s`,
    );
    expect(extractText(log)).toMatchObject({
      failures: [],
      cutOff: [{ name: 'TestA', suite: PACKAGE }],
      jobError: { kind: 'panic', message: 'panic: boom\nin cart.watch (pkg/cart/watch.go:9)' },
    });
  });

  test('a race is told by its two accesses', () => {
    const access = (kind, line) => [
      `${kind} at 0x00c000 by goroutine 8:`,
      `  ${PACKAGE}.(*Cart).Add()`,
      `      /go/src/${PACKAGE}/cart.go:${line} +0x39`,
      '',
    ];
    const log = lines(
      'WARNING: DATA RACE',
      ...access('Write', 5),
      ...access('Previous read', 6),
      '--- FAIL: TestA (0.00s)',
      '    testing.go:1312: race detected during execution of test',
    );
    expect(extractText(log).failures).toMatchObject([
      {
        location: 'pkg/cart/cart.go:5',
        message: lines(
          'race detected during execution of test',
          'WARNING: DATA RACE',
          'Write in cart.(*Cart).Add (pkg/cart/cart.go:5)',
          'Previous read in cart.(*Cart).Add (pkg/cart/cart.go:6)',
        ).trim(),
      },
    ]);
  });

  test('before Go 1.20, the tests at a timeout are those that had not ended or paused', () => {
    const log = lines(
      '=== RUN   TestWaits',
      '=== PAUSE TestWaits',
      '=== RUN   TestHangs',
      'panic: test timed out after 2s',
      '',
      'goroutine 1 [running]:',
    );
    const result = extractText(log);
    expect([statuses(result), names(result.cutOff)]).toEqual([['TestHangs failed'], ['TestWaits']]);
  });

  test('a plain test that fails after a passing Ginkgo suite is not its wrapper', () => {
    const suite = sample('g2-flake-only-quiet/build-log.txt').split('PASS\n')[0].replace(/↺.*/, '');
    expect(statuses(extractText(suite + lines('--- FAIL: TestOther (0.00s)', '    a_test.go:1: no')))).toEqual([
      'TestOther failed',
    ]);
  });
});

describe('go test -json', () => {
  const event = (Package, Action, Test?, Output?) =>
    JSON.stringify({ Time: '2026-05-22T10:00:00Z', Action, Package, Test, Output });

  test('interleaved packages are kept apart', () => {
    const log = lines(
      event('a/x', 'output', 'TestA', '=== RUN   TestA\n'),
      event('a/y', 'output', 'TestA', '=== RUN   TestA\n'),
      event('a/x', 'output', 'TestA', '    x_test.go:4: got 1, '),
      event('a/y', 'pass', 'TestA'),
      event('a/x', 'output', 'TestA', 'want 2\n'),
      event('a/x', 'output', 'TestA', '--- FAIL: TestA (0.00s)\n'),
      event('a/x', 'fail', 'TestA'),
      event('a/x', 'fail'),
      event('a/y', 'pass'),
    );
    expect(extractText(log)).toMatchObject({
      failures: [{ name: 'TestA', suite: 'a/x', status: 'failed', location: 'x_test.go:4', message: 'got 1, want 2' }],
      passed: [{ name: 'TestA', suite: 'a/y' }],
    });
  });

  test('a Ginkgo suite within events gives its specs', () => {
    const text = sample('g2-default-it/build-log.txt');
    const events = text.split(/(?<=\n)/).map((line) => event(PACKAGE, 'output', 'TestE2E', line));
    const log = lines(...events, event(PACKAGE, 'fail', 'TestE2E'), event(PACKAGE, 'fail'));
    expect(extractText(log).failures).toEqual(extractText(text).failures);
  });
});

describe('gotestsum', () => {
  test('a test that is not listed for the last rerun has passed', () => {
    const failed = (name) => [`=== FAIL: pkg/cart ${name} (0.00s)`, '    a_test.go:1: no', ''];
    const log = lines(
      '=== Failed',
      ...failed('TestA'),
      ...failed('TestB'),
      ...failed('TestB (re-run 1)'),
      'DONE 2 runs, 9 tests, 3 failures in 1.0s',
    );
    expect(statuses(extractText(log))).toEqual(['TestA flaked', 'TestB failed']);
  });

  test('a test that a crash left unfinished is cut off', () => {
    const log = lines('=== Failed', '=== FAIL: pkg/cart TestPaused (unknown)', '', 'DONE 1 tests, 1 failure in 1.0s');
    expect(extractText(log)).toMatchObject({ failures: [], cutOff: [{ name: 'TestPaused' }] });
  });

  test('a timeout listed under a parent fails only the subtest that was running', () => {
    const dump = ['panic: test timed out after 2s', '\trunning tests:', '\t\tTestA (2s)', '\t\tTestA/two (2s)', ''];
    const log = lines('=== FAIL: pkg/cart TestA (unknown)', '--- PASS: TestA/one (0.00s)', ...dump);
    expect(extractText(log).failures).toMatchObject([{ name: 'TestA/two', suite: 'pkg/cart', message: dump[0] }]);
  });

  test("the log's short package name merges with JUnit's full one", async () => {
    const { failures } = await extractRun({
      log: sample('gotestsum-rerun/build-log.txt'),
      junit: sample('gotestsum-rerun/junit.xml'),
    });
    expect(failures.map(({ suite, attempts }) => [suite.replace(/^sigs\.k8s\.io\/\w+/, 'MODULE'), attempts])).toEqual([
      ['MODULE/pkg/cache', 3],
      ['MODULE/pkg/scheduler', 2],
      ['MODULE/pkg/scheduler', 2],
    ]);
  });
});

test.each([
  {
    name: "gotestsum's GitHub format, whose groups are no output",
    log: [
      '::group::FAIL pkg.TestCart/a (0.00s)',
      '    cart_test.go:7: got 1',
      '    --- FAIL: TestCart/a (0.00s)',
      '',
      '::endgroup::',
    ],
    failure: { location: 'pkg/cart_test.go:7', message: 'got 1' },
  },
  {
    name: 'a verbose benchmark, whose output precedes its verdict',
    log: ['BenchmarkA', '    a_test.go:6: bad a', '--- FAIL: BenchmarkA', 'BenchmarkB', '    a_test.go:9: fatal b'],
    failure: { name: 'BenchmarkA', location: 'a_test.go:6', message: 'bad a' },
  },
  {
    name: "a test that passes a logger's errors on",
    log: [
      '--- FAIL: TestCart (1s)',
      '    case.go:36: key is missing',
      '    logger.go:42: Warning Failed to pull image',
    ],
    failure: { location: 'case.go:36', message: 'key is missing' },
  },
  {
    name: "testify's fields on one line",
    log: [
      '--- FAIL: TestCart (1s)',
      '    a_test.go:7: Error Trace: a_test.go:7 Error: Not equal: 1 Test: TestCart',
      '',
    ],
    failure: { location: 'a_test.go:7', message: 'Error: Not equal: 1' },
  },
  {
    name: "a panic that testify's suite recovered",
    log: [
      '--- FAIL: TestCart (1s)',
      '    suite.go:87: test panicked: index out of range',
      '        goroutine 7 [running]:',
      '        runtime/debug.Stack()',
      '        \t/usr/local/go/src/runtime/debug/stack.go:24 +0x65',
      '        example.com/shop/cart.Pay(0xc000123)',
      '        \texample.com/shop/cart/pay.go:20 +0x1',
    ],
    failure: { location: 'cart/pay.go:20', message: 'test panicked: index out of range\nin cart.Pay (cart/pay.go:20)' },
  },
])('the failure of $name', ({ log, failure }) => {
  expect(extractText(lines(...log)).failures).toMatchObject([failure]);
});

test("testify's reports name their tests in a paste, whether or not a verdict follows", () => {
  const report = (name, line) => [
    `\tError Trace:\t/src/a_test.go:${line}`,
    '\tError:      \tno',
    `\tTest:       \t${name}`,
    '\tMessages:   \twhy',
  ];
  const paste = lines(
    ...report('TestA', 3),
    ...report('TestB/x', 9),
    '--- FAIL: TestB (0.00s)',
    '    --- FAIL: TestB/x (0.00s)',
  );
  const { failures, warnings } = extractText(paste);
  expect(failures.map(({ name, location, message }) => [name, location, message]).sort()).toEqual([
    ['TestA', '/src/a_test.go:3', 'Error: no\nMessages: why'],
    ['TestB/x', '/src/a_test.go:9', 'Error: no\nMessages: why'],
  ]);
  expect(warnings).toEqual([]);
});

test('a test whose pass gotestsum missed, after an unended line, has passed', () => {
  const log = lines(
    '=== Failed',
    '=== FAIL: shelf TestA (unknown)',
    '3 jars--- PASS: TestA (0.00s)',
    '',
    'DONE 1 tests, 1 failure in 0.8s',
  );
  expect(extractText(log)).toMatchObject({ failures: [], passed: [{ name: 'TestA' }] });
});
