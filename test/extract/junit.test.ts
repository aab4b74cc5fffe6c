import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { extractRun, lines, names, sample } from './samples.js';

const suite = (cases, name = 'shop') => `<?xml version="1.0"?>\n<testsuite name="${name}">${cases}</testsuite>`;
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('\x1b', '\ufffd');

describe('other tools', () => {
  const stack = lines(
    'java.lang.AssertionError: empty',
    '\tat org.junit.Assert.fail(Assert.java:89)',
    '\tat shop.CartTest.pays(CartTest.java:23)',
  );
  const attempt = (tag) =>
    `<${tag} message="empty"><stackTrace><![CDATA[${stack}]]></stackTrace><system-out>noise</system-out></${tag}>`;

  test.each([
    ['a pass after failures', attempt('flakyFailure') + attempt('flakyError'), 'flaked', 3],
    ['failures only', `<failure message="empty">${stack}</failure>${attempt('rerunFailure')}`, 'failed', 2],
  ])('Surefire: %s', (_, children, status, attempts) => {
    expect(
      extractText(suite(`<testcase name="pays" classname="shop.CartTest" time="1,200.5">${children}</testcase>`))
        .failures,
    ).toMatchObject([
      {
        name: 'pays',
        suite: 'shop.CartTest',
        status,
        attempts,
        durationSeconds: 1200.5,
        location: 'CartTest.java:23',
        message: 'java.lang.AssertionError: empty\n\tat shop.CartTest.pays(CartTest.java:23)',
      },
    ]);
  });

  test("pytest's source listing is left out, and an attempt with no verdict is no pass", () => {
    const body = lines(
      'def test_pays():',
      '>       assert total == 2',
      'E       assert 1 == 2',
      '',
      'tests/test_cart.py:8: AssertionError',
    );
    const junit = suite(
      `<testcase name="test_pays"/><testcase name="test_pays"><failure message="assert 1 == 2">${body}</failure></testcase>`,
    );
    expect(extractText(junit).failures).toMatchObject([
      { status: 'failed', message: 'assert 1 == 2', location: 'tests/test_cart.py:8' },
    ]);
  });

  test('a pass of the same name in another <testsuite> is no retry, even where retries are written so', () => {
    const cases = [
      '<testcase name="pays" classname="Cart"><failure>no</failure></testcase>',
      '<testcase name="pays" classname="Cart"/>',
    ];
    const junit = `<testsuites><testsuite name="openshift-tests-a">${cases[0]}</testsuite><testsuite name="openshift-tests-b">${cases[1]}</testsuite></testsuites>`;
    expect(extractText(junit).failures).toMatchObject([{ status: 'failed' }]);
    expect(extractText(junit.replace('tests-b', 'tests-a')).failures).toMatchObject([{ status: 'flaked' }]);
  });

  test("Jest's location is the first frame outside node_modules", () => {
    const body = lines(
      'Error: no',
      '    at run (/ci/node_modules/x/run.js:1:2)',
      '    at Object.test (src/cart.test.ts:10:21)',
    );
    expect(extractText(suite(`<testcase name="pays"><failure>${body}</failure></testcase>`)).failures[0].location).toBe(
      'src/cart.test.ts:10',
    );
  });

  test("gotestsum's case for a Ginkgo suite gives the specs", () => {
    const log = sample('g2-default-it/build-log.txt');
    const junit = suite(
      `<testcase name="TestE2E" classname="a/b"><failure message="Failed">=== RUN   TestE2E\n${escaped(log)}</failure></testcase>`,
    );
    expect(extractText(junit).failures).toEqual(extractText(log).failures);
  });

  test('a subtest gets the panic that gotestsum filed under its parent', () => {
    const failed = (name, rest) =>
      `<testcase name="${name}" classname="a/b"><failure message="Failed">=== RUN   ${name}\n--- FAIL: ${name} (0.00s)\n${rest}</failure></testcase>`;
    const junit = suite(failed('TestA/x', '') + failed('TestA', 'panic: boom [recovered]\n\ngoroutine 1 [running]:\n'));
    expect(extractText(junit).failures).toMatchObject([{ name: 'TestA/x', message: 'panic: boom' }]);
  });
});

describe('steps are not tests', () => {
  const error = 'ERROR: failed to create cluster: no nodes';

  test.each([
    [
      'junit.xml',
      suite(
        `<testcase classname="e2e.go" name="Up"><failure>${error}</failure></testcase><testcase classname="e2e.go" name="Down"/>`,
      ),
    ],
    [
      'junit.xml',
      suite(`<testcase name="Run multi-stage test e2e"><failure>${error}</failure></testcase>`, 'step graph'),
    ],
    ['artifacts/junit_runner.xml', suite(`<testcase name="Up"><failure message="${error}"/></testcase>`)],
  ])('%s, case %#', async (name, junit) => {
    expect(await extractRun({ [name]: junit })).toMatchObject({
      failures: [],
      passed: [],
      jobError: { kind: 'cluster', message: error },
    });
  });
});

describe('openshift-tests', () => {
  const name = (text) => `[sig-shop] Cart ${text} [Suite:openshift/conformance/parallel]`;
  const started = (text) => `started: 0/1/3 "${name(text)}"`;
  const verdict = (word, text) => `${word}: (1m2s) 2026-05-22T10:00:00 "${name(text)}"`;
  const failure = [
    'fail [github.com/openshift/origin/test/cart.go:12]: declined',
    'twice',
    'Ginkgo exit error 1: exit with code 1',
    '',
  ];
  const nested = (text) => [
    '  Running Suite: OpenShift e2e suite - /',
    '  STEP: paying @ 05/22/26 09:59:00.1',
    '  • [FAILED] [1.0 seconds]',
    `  [sig-shop] Cart [It] ${text}`,
    '  /a/cart.go:10',
    '',
  ];
  const log = lines(
    ...['fails', 'flakes', 'passes', 'hangs'].map(started),
    ...['fails', 'flakes'].flatMap((text) => [...nested(text), ...failure, verdict('failed', text)]),
    verdict('passed', 'passes'),
    started('flakes'),
    verdict('passed', 'flakes'),
  );
  const details = { location: 'test/cart.go:12', message: 'declined\ntwice' };
  const expected = [
    { name: name('fails'), status: 'failed', ...details },
    { name: name('flakes'), status: 'flaked', warning: true, ...details },
  ];

  test('the log gives one result a test', () => {
    const result = extractText(log);
    expect(result).toMatchObject({
      failures: expected,
      passed: [{ name: name('passes') }],
      cutOff: [{ name: name('hangs') }],
    });
    expect(result.failures[0]).toMatchObject({ durationSeconds: 62, steps: [{ text: 'paying' }] });
  });

  test('in JUnit, a failing and a passing case of one name are a flake, and merge with the logs', async () => {
    const failed = (text) =>
      `<testcase name="${name(text)}"><failure message="">${failure.join('\n')}</failure></testcase>`;
    const junit = suite(`${failed('fails')}<testcase name="${name('flakes')}"/>${failed('flakes')}`, 'openshift-tests');
    expect(extractText(junit).failures).toMatchObject(expected);
    const run = await extractRun({
      'build-log.txt': log,
      'artifacts/e2e/test/build-log.txt': log,
      'junit_e2e.xml': junit,
    });
    expect(run).toMatchObject({ failures: expected, counts: { passed: 1, failed: 1, flaked: 1 } });
  });

  test('only there is a failure with a pass a warning', () => {
    const cases = '<testcase name="a b"><failure>slow</failure></testcase><testcase name="a b"/>';
    const marks = (xml) => extractText(xml).failures.map(({ warning }) => warning);
    expect(marks(suite(cases, 'openshift-tests-upgrade'))).toEqual([true]);
    expect(marks(suite(cases, 'e2e'))).toEqual([undefined]);
    expect(marks(log)).toEqual([undefined, true]);
  });

  test("a log's tail names the tests in its closing lists", () => {
    const tail = lines(
      'Flaky tests:',
      '',
      name('flakes'),
      '',
      'Blocking test failures:',
      '',
      `\t* ${name('fails')}`,
      '',
      'error: 1 blocking fail, 0 informing fail, 2 pass, 0 skip (1m)',
    );
    expect(extractText(tail).failures.map(({ status }) => status)).toEqual(['flaked', 'failed']);
  });

  test('a paste of one test does not count the suite inside it', () => {
    expect(
      names(
        extractText(
          lines(...nested('fails'), '  ------------------------------', ...failure, verdict('failed', 'fails')),
        ).failures,
      ),
    ).toEqual([name('fails')]);
  });
});

test.each([
  [
    'an indented body',
    '<failure>def test_pays():\n    E assert 0\n\n    tests/cart.py:25: AssertionError</failure>',
    /^assert 0$/,
  ],
  [
    'only an attribute',
    '<failure message="Traceback:&#10;  File &quot;tests/cart.py&quot;, line 25&#10;Oops"/>',
    /Oops$/,
  ],
])('a Python failure with %s', (_, problem, message) => {
  expect(extractText(suite(`<testcase name="test_pays">${problem}</testcase>`)).failures).toMatchObject([
    { location: 'tests/cart.py:25', message: expect.stringMatching(message) },
  ]);
});

test('skipped tests are named, unless another file shows that they ran', async () => {
  const skipped = (name) => `<testcase name="${name}"><skipped/></testcase>`;
  const run = await extractRun({ 'a.xml': suite(skipped('a') + skipped('b')), 'b.xml': suite('<testcase name="b"/>') });
  expect(run).toMatchObject({ skipped: [{ name: 'a' }], passed: [{ name: 'b' }], incomplete: false });
});

describe('a second case of one name', () => {
  const twice = (name, body) =>
    suite(
      `<testcase classname="shop" name="${name}"><failure>${body}</failure></testcase><testcase classname="shop" name="${name}"/>`,
    );

  test.each([
    ["Gradle's retry", twice('pays()', 'at shop.pays(Cart.java:3)'), 'flaked'],
    ["a row of TestNG's", twice('pays', 'at shop.pays(Cart.java:3)'), 'failed'],
    ["a row of Vitest's", twice('calls pay()', ' ❯ cart.test.js:3:1'), 'failed'],
  ])('is %s', (_, junit, status) => expect(extractText(junit).failures).toMatchObject([{ status }]));
});

test.each([
  ['a skip that only `result` tells', '<testcase name="a" status="run" result="skipped"/>', { skipped: 1 }],
  ['a failure that is allowed', '<testcase name="a"><skipped/><failure>no</failure></testcase>', { skipped: 1 }],
  [
    'a skip after a failure',
    '<testcase name="a" result="completed"><failure>no</failure><skipped/></testcase>',
    { failed: 1 },
  ],
  ['a teardown after a skip', '<testcase name="a"><skipped/><error>no</error></testcase>', { failed: 1 }],
])('%s', (_, testCase, counts) => expect(extractText(suite(testCase)).counts).toMatchObject({ passed: 0, ...counts }));

test("a failure that says nothing takes its own case's output, and no other's", () => {
  const silent = (name, rest = '') => `<testcase name="${name}"><failure message="Failed"/>${rest}</testcase>`;
  const cases = silent('TestA', '<system-out>error: no &lt;ink&gt;</system-out>') + silent('b') + silent('c');
  const { failures } = extractText(suite(`${cases}<system-out>error: of the whole suite</system-out>`));
  expect(failures.map(({ message }) => message)).toEqual(['error: no <ink>', 'Failed', 'Failed']);
});

test('a file in Latin-1 is read, with a warning', async () => {
  const junit = Buffer.from(suite('<testcase name="café"><failure>no</failure></testcase>'), 'latin1');
  expect(await extractRun({ 'junit.xml': junit })).toMatchObject({
    failures: [{ name: 'caf\ufffd' }],
    warnings: [expect.stringMatching(/^junit.xml has bytes that are not UTF-8.*save it as UTF-8/)],
  });
});
