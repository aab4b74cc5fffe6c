import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { groupFailures } from '../../src/group/group.js';
import { headline } from '../../src/group/headline.js';
import { anyFailures } from './arbitraries.js';
import { expected, failure, notSuccess, REFUSED, shape, testify, timedOut, webhookError } from './messages.js';

const CART = 'Cart when it holds two items should total them';
const CART_SIBLING = 'Cart when it holds two items should empty on checkout';
const SEARCH = 'Search should rank exact matches first';
const LOGIN = 'Login with a token should refresh it';

const count = (actual: number, wanted: number) => expected(`<int>: ${actual}`, 'to equal', `<int>: ${wanted}`);
const phase = (actual: string, wanted: string) =>
  expected(`<v1.Phase>: ${actual}`, 'to equal', `<v1.Phase>: ${wanted}`);
const panic = (where: string, closure = 1) =>
  `panic: runtime error: index out of range [${closure}] with length 0 [recovered]\n\ngoroutine 7${closure} [running]:\ntesting.tRunner.func1.2({0x10, 0xc0})\n\t/usr/local/go/src/testing/testing.go:1632 +0x230\nexample.test/widget/pkg/cart.${where}.func${closure}(0xc000${closure})\n\t/src/pkg/cart/cart.go:4${closure} +0x1d`;
const race = (first: string, second: string) =>
  `WARNING: DATA RACE\nWrite at 0x00c0001 by goroutine 8:\n  example.test/widget/cart.${first}()\n      /src/cart/a.go:10 +0x44\n\nPrevious read at 0x00c0001 by goroutine 9:\n  example.test/widget/cart.${second}()\n      /src/cart/b.go:20 +0x30\n\ntesting.go:1399: race detected during execution of test`;

describe('within one test', () => {
  test.each([
    [
      'the observed value, the timeout and the line',
      timedOut(phase('Pending', 'Done'), 5),
      timedOut(phase('Running', 'Done'), 45, 'test/e2e/moved/cart_test.go:90'),
    ],
    ['a Gomega that names no inner assertion', `Timed out after 5.000s.\n${count(0, 2)}`, timedOut(count(1, 2))],
    [
      'the API version of a type',
      expected('<v1beta1.State>: A', 'to equal', '<v1beta1.State>: B'),
      expected('<v1.State>: A', 'to equal', '<v1.State>: B'),
    ],
    [
      'generated names, addresses and times',
      'Mar  3 10:00:01.120: pod web-7f9c6-x2b4q in shop-1234 at 10.0.0.7:8080 crashed on Tue, 03 Mar 2026',
      'Nov 21 23:10:44.001: pod web-55d8b-aeiou in shop-98 at 10.4.1.19:9090 crashed on Sat, 21 Nov 2026',
    ],
    [
      'an object dump',
      timedOut(`Order did not ship\nmetadata:\n  name: a\n${count(0, 1)}`),
      'Timed out after 9.000s.\nOrder did not ship\n    <*v1.Order | 0xc01>: metadata:\n  uid: b',
    ],
    [
      'which inner assertion a described wait ended on',
      timedOut(`Order did not ship\n${count(0, 1)}`),
      timedOut(`Order did not ship\n${notSuccess('orders "o" not found')}`),
    ],
    [
      'a message cut before its matcher',
      expected('<[]v1.Pod | len:2, cap:2>: [\n{A},\n]', 'to be empty'),
      'Expected\n    <[]v1.Pod | len:3, cap:4>: [\n        {',
    ],
    ['lost line breaks', timedOut(phase('Pending', 'Done')), timedOut(phase('Pending', 'Done')).replace(/\s+/g, ' ')],
    ['colour and CRLF', count(1, 2), `\u001b[38;5;9m[FAILED] ${count(1, 2).replaceAll('\n', '\r\n')}\u001b[0m`],
    [
      'how Gomega prints an error',
      notSuccess('the till is jammed'),
      'Expected error:\n    <*errors.errorString | 0xc1>: {\n        s: "the till is jammed",\n    }\n    the till is jammed\nnot to have occurred',
    ],
    [
      'the number of errors in a list',
      '1 errors:\nitem a-1 was billed twice',
      '3 errors:\nitem a-4 was billed twice\nitem a-7 was billed twice\nitem a-9 was billed twice',
    ],
    ['what a Go test got', 'cart_test.go:9: got Pending, want Done', 'cart_test.go:14: got Running, want Done'],
    ['a plain name in a sentence', 'tenant east has no quota left', 'tenant west has no quota left'],
    ['how accents are encoded', 'caf\u00e9 closed', 'cafe\u0301 closed'],
    ['a state in a sentence', 'order is Pending', 'order is Cancelled'],
    ['a printed struct', 'bad order: {State:Open Items:[a b]}', 'bad order: {State:Held Reason:fraud check}'],
    [
      'the lines of a diff',
      'Wrong cart (-want,+got):\n  v1.Cart{\n- \tA: 1,\n  }',
      'Wrong cart (-want,+got):\n\u00a0\u00a0v1.Cart{\n+\u00a0\tOwner: "x",\n  }',
    ],
    [
      'logs before the failure',
      'log.go:3: I0102 10:00:00.1 failed to dial\ncart_test.go:9: total is off by 3',
      'cart_test.go:4: starting\ncart_test.go:9: total is off by 12\nlog.go:3: E0102 10:00:00.1 error closing',
    ],
    [
      "testify's actual value and trace",
      testify('Not equal: \nexpected: 3\nactual  : 2'),
      'Error: Not equal:\nexpected: 3\nactual  : 0',
    ],
    [
      "the list in testify's first line",
      testify('"[a b]" should have 3 item(s), but has 2'),
      testify('"[c]" should have 3 item(s), but has 1'),
    ],
  ])('%s changes nothing', (_what, a, b) => {
    expect(shape([failure(CART, a), failure(CART, b)])).toBe('aa');
  });

  test.each([
    ['the expected value', phase('Pending', 'Done'), phase('Pending', 'Running')],
    ['the expected count', count(0, 1), count(0, 3)],
    ['the matcher', expected('<bool>: false', 'to be true'), expected('<bool>: true', 'to be false')],
    ['the comparison', expected('<int>: 3', 'to be <', '<int>: 3'), expected('<int>: 3', 'to be >', '<int>: 3')],
    [
      'the type',
      expected('<[]v1.Pod | len:1>: [{}]', 'to be empty'),
      expected('<[]string | len:1>: ["a"]', 'to be empty'),
    ],
    ['the description', `Too few orders are paid\n${count(0, 1)}`, `Too few orders are shipped\n${count(0, 1)}`],
    ['a helper or the spec itself', timedOut(count(0, 1)), timedOut(count(0, 1), 10, 'test/util/util.go:7')],
    ['the error', notSuccess('orders "a" not found'), notSuccess('orders "a" already exists')],
    [
      'the step that ran out of time',
      'failed to open the till: context deadline exceeded',
      'failed to print a receipt: context deadline exceeded',
    ],
    ['the exit code', 'worker ended with exit code 2', 'worker ended with exit code 137'],
    ["testify's assertion", testify('Should be true'), testify('Condition never satisfied')],
    ["testify's message", testify('Should be true', 'leader elected'), testify('Should be true', 'member removed')],
  ])('%s tells two flakes apart', (_what, a, b) => {
    expect(shape([failure(CART, a), failure(CART, b)])).toBe('ab');
  });

  test('a failure with no message joins the only flake of its test, and never welds two', () => {
    expect(shape([failure(CART, ''), failure(CART, count(0, 1))])).toBe('aa');
    expect(shape([failure(CART, ''), failure(CART, count(0, 1)), failure(CART, count(0, 2))])).toBe('abc');
  });

  test('a spec stays the same across suites, versions and tags, but not across parameters or repos', () => {
    const at = (name: string, more = {}) => failure(name, count(0, 1), more);
    const same = [at(CART, { suite: 'E2E: v1.30.1' }), at(`[sig-shop] ${CART} [Slow]`, { suite: 'Extended' })];
    expect(shape([...same, at(`[Driver: nfs] ${CART}`), at(CART, { repo: 'other/repo' })])).toBe('aabc');
  });

  test('a package tells Go tests of one name apart; a suffix of it or an unknown one does not', () => {
    const inPackage = (suite: string | null) => failure('TestSync', 'got 1, want 2', { suite });
    expect(shape(['example.test/w/pkg/a', 'pkg/a', null].map(inPackage))).toBe('aaa');
    expect(shape(['example.test/w/pkg/a', 'example.test/w/pkg/b', null].map(inPackage))).toBe('abc');
  });
});

describe('across tests', () => {
  const inThree = (message: string) => shape([CART, SEARCH, LOGIN].map((name) => failure(name, message)));

  test.each([
    timedOut(count(0, 1), 10, 'test/util/util.go:7'),
    timedOut(`Some orders of the default shop have not been shipped in good time\n${count(0, 1)}`),
    timedOut(notSuccess('order shop-x/o-1 not paid or shipped')),
    notSuccess('timed out waiting for the condition'),
    notSuccess(
      'error waiting for pod p to be running and ready in its own namespace: timed out waiting for the condition',
    ),
    notSuccess('client rate limiter Wait returned an error: context deadline exceeded'),
    notSuccess(
      'Operation cannot be fulfilled on orders.shop.example.test "o": the object has been modified; please apply your changes to the latest version and try again',
    ),
    notSuccess('orders.shop.example.test "o" not found'),
    notSuccess('command terminated with exit code 1'),
    expected('<string>: ok', 'to contain substring', '<string>: no space left on device'),
    'Test Panicked\nruntime error: invalid memory address or nil pointer dereference',
    'race detected during execution of test',
    '',
  ])('%j joins nothing', (message) => {
    expect(inThree(message)).toBe('abc');
  });

  test.each([
    [
      'a webhook that does not answer',
      webhookError('morder', 'dial tcp 10.0.0.1:9443: connect: connection refused'),
      timedOut(webhookError('vcart', 'write: connection reset by peer')),
    ],
    [
      'an API server that does not answer',
      REFUSED,
      notSuccess('Get "https://10.1.1.1:6443/apis/apps/v1/deployments": net/http: TLS handshake timeout'),
    ],
    ['a full disk', notSuccess('write /tmp/a: no space left on device'), 'mkdir /var/lib/x: no space left on device'],
    [
      'a restarted container',
      'Told to stop trying after 0.1s.\n"till" in "till-5f9-x" has restarted 2 times',
      '"till" in "till-77c-z" has restarted 1 times',
    ],
    ['a panic in one function', panic('(*Cart).Total', 1), panic('(*Cart).Total', 2)],
    ['a race between two functions', race('Add', 'Total'), race('Total', 'Add')],
    [
      'a long error of no known kind',
      notSuccess('the ledger rejected entry e-1: journal segment 12 is sealed by another writer'),
      notSuccess('the ledger rejected entry f-9: journal segment 7 is sealed by another writer'),
    ],
  ])('%s is one flake', (_what, a, b) => {
    expect(shape([failure(CART, a), failure(SEARCH, b)])).toBe('aa');
  });

  test.each([
    [
      'two troubles of one webhook',
      webhookError('m', 'connection refused'),
      webhookError('m', 'x509: certificate has expired'),
    ],
    [
      'the webhooks of two servers',
      webhookError('m', 'connection refused'),
      webhookError('m', 'connection refused', 'other-hooks'),
    ],
    [
      'a webhook that is slow and one that hangs up',
      webhookError('morder', 'context deadline exceeded'),
      webhookError('vcart', 'EOF'),
    ],
    [
      'two webhooks of suites that serve their own',
      ...['morder', 'vcart'].map((name) =>
        notSuccess(`failed calling webhook "${name}.kb.io": Post "https://127.0.0.1:40123/mutate?timeout=10s": EOF`),
      ),
    ],
    [
      'the outages of two registries',
      'Failed to pull image "quay.example/shop/till:1": i/o timeout',
      'Failed to pull image "busybox:1": i/o timeout',
    ],
    ['panics in two functions', panic('(*Cart).Total'), panic('(*Cart).Add')],
    ['two races', race('Add', 'Total'), race('Add', 'Clear')],
  ])('%s are two', (_what, a, b) => {
    expect(shape([failure(CART, a), failure(CART, b)])).toBe('ab');
  });

  test('a short error joins the specs of one container, and others only once three have met it', () => {
    const jammed = (name: string) => failure(name, notSuccess('the till is jammed'));
    expect(shape([CART, CART_SIBLING].map(jammed))).toBe('aa');
    expect(shape([CART, SEARCH].map(jammed))).toBe('ab');
    expect(shape([CART, SEARCH, LOGIN].map(jammed))).toBe('aaa');
    expect(shape(['TestTill/a', 'TestTill/b', 'TestTill/c'].map(jammed))).toBe('abc');
  });

  test("a refusal at a bare address may be each test's own server", () => {
    const refused = (name: string) => failure(name, notSuccess('dial tcp 10.0.0.4:80: connect: connection refused'));
    expect(shape([CART, SEARCH].map(refused))).toBe('ab');
  });

  test('an error is recognised under the words that each caller wraps it in', () => {
    const steps = ['adding an item', 'failed to run the query', 'could not log in: refreshing'];
    const wrapped = (name: string, index: number) => failure(name, notSuccess(`${steps[index]}: the ledger is sealed`));
    expect(shape([CART, SEARCH, LOGIN].map(wrapped))).toBe('aaa');
  });

  test("a test's own flake stays apart from an error that once hit it at the same place", () => {
    const described = (name: string, text: string) => failure(name, timedOut(`Order did not ship\n${text}`));
    const errors = [webhookError('m', 'connection refused'), notSuccess('the ledger is sealed')];
    for (const error of errors) {
      const others = [CART, SEARCH, LOGIN].map((name) => described(name, error));
      expect(shape([described(CART, count(0, 1)), described(SEARCH, count(0, 1)), ...others])).toBe('abccc');
    }
  });

  test('rows of one table that meet one error are one flake, and two unrelated specs are not', () => {
    const refused = (name: string) => failure(name, 'dial tcp 127.0.0.1:6443: connect: connection refused');
    expect(shape(['Shard 1 starts', 'Shard 2 starts', CART].map(refused))).toBe('aab');
  });

  test('setup nodes share an error across suites, but not a bare assertion', () => {
    const nodes = (message: string) => [
      failure('[BeforeSuite]', message, { suite: 'Cart Suite: v1.30.1' }),
      failure('[SynchronizedBeforeSuite]', message, { suite: 'Cart Suite: v1.31.0' }),
      failure('[BeforeSuite]', message, { suite: 'Search Suite' }),
    ];
    expect(shape(nodes(notSuccess('the ledger is sealed')))).toBe('aaa');
    expect(shape(nodes(timedOut(count(0, 2))))).toBe('aab');
  });

  test('a suite that runs out of time in one test after another is one flake', () => {
    expect(inThree('A suite timeout occurred')).toBe('aaa');
  });

  test("a Ginkgo panic is placed by its location, if that is in the product's code", () => {
    const at = (name: string, location: string) =>
      failure(name, 'Test Panicked\nassignment to entry in nil map', { location });
    const panics = [at(CART, 'pkg/cart/cart.go:4'), at(SEARCH, 'pkg/cart/cart.go:9'), at(LOGIN, 'test/e2e/login.go:9')];
    expect(shape(panics)).toBe('aab');
  });
});

describe('job failures', () => {
  const job = (message: string, name = 'pull-widget-e2e') => failure(null, message, { job: name });

  test('are grouped by their error across jobs, and never with a test', () => {
    const boot = (seconds: number) =>
      `ERROR: failed to start node kind-worker${seconds}: kubelet is not healthy after ${seconds}s`;
    const proxy = (path: string, reason: string) =>
      `go: ${path}@v1.2.3: Get "https://proxy.example.test/${path}/@v/v1.2.3.zip": ${reason}`;
    expect(
      shape([
        job(boot(2)),
        job(`+ make e2e\n${boot(3)}\nmake: *** [Makefile:9: e2e] Error 1`, 'periodic-widget-e2e'),
        job(proxy('a.test/x', 'net/http: TLS handshake timeout')),
        job(proxy('b.test/y', 'read: connection reset by peer'), 'pull-widget-unit'),
        job('ERROR: generated files are stale'),
        job('write /a: no space left on device'),
        failure(CART, 'write /a: no space left on device'),
      ]),
    ).toBe('aabbcde');
  });

  test('that show no error are grouped by make target, or else by job', () => {
    const targets = ['Makefile:1: test-e2e', 'Makefile:70: test-e2e', 'Makefile:1: test-unit'];
    expect(shape(targets.map((target) => job(`make: *** [${target}] Error 2`)))).toBe('aab');
    expect(shape([job('', 'e2e-1-34'), job('exit status 1', 'e2e-1-35'), job('', 'verify')])).toBe('aab');
  });
});

describe('rules', () => {
  const failures = [
    failure(CART, REFUSED, {
      job: 'pull-widget-e2e',
      run: { branch: null, base: null, pulls: [{ number: 7, sha: 'a' }] },
    }),
    failure(SEARCH, REFUSED, { job: 'periodic-widget-arm' }),
    failure(LOGIN, count(0, 1), { job: 'periodic-widget-arm' }),
  ];

  test.each([
    ['ignore a PR', [{ action: 'ignore', pr: 7 }], '-ab'],
    ['keep a job apart', [{ action: 'apart', job: /arm/ }], 'abc'],
    ['give two causes to one issue', [{ action: 'issue', issue: 5, name: /Search|Login/ }], 'abb'],
    ['need all their patterns to match', [{ action: 'ignore', job: /arm/, message: /refused/ }], 'a-b'],
    [
      'apply in order',
      [
        { action: 'apart', name: /Login/ },
        { action: 'ignore', job: /arm/ },
      ],
      'a-b',
    ],
    ['keep all apart from the rest, and so together', [{ action: 'apart', name: /./ }], 'aab'],
    [
      'leave room for a split of what they keep apart',
      [
        { action: 'apart', name: /./ },
        { action: 'split', name: /Cart/ },
      ],
      'abc',
    ],
  ])('%s', (_what, rules, want) => {
    expect(shape(failures, rules)).toBe(want);
  });
});

test('the order of the failures changes no group and no id', () => {
  const shuffled = anyFailures.chain((all) =>
    fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
  );
  fc.assert(
    fc.property(shuffled, ([all, reordered]) => {
      const groups = groupFailures(reordered);
      expect(all.map((each) => groups[reordered.indexOf(each)])).toEqual(groupFailures(all));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('empty, enormous and binary messages get a group and a headline of one line', () => {
  const enormous = ['a', ' ', '\n', '[', '"', 'Expected <', 'x.go:1: ', 'panic: '].map((piece) =>
    piece.repeat(500_000),
  );
  const check = (message: string) => {
    for (const grouped of groupFailures([
      failure(CART, message),
      failure(null, message),
      failure(message || 'x', ''),
    ])) {
      expect(grouped?.group).toMatch(/^[\da-f]{16}$/);
    }
    expect(headline(message)).toMatch(/^[^\p{Cc}]{0,200}$/u);
  };
  for (const message of ['', ...enormous]) check(message);
  fc.assert(fc.property(fc.string({ unit: 'binary' }), check), { seed: 1 });
});

test.each([
  [timedOut(phase('Pending', 'Done')), 'Expected Pending to equal Done'],
  [timedOut(`Order did not ship\nmetadata:\n  name: a\n${count(0, 1)}`), 'Order did not ship'],
  [`opening the till\n${notSuccess('it is jammed')}`, 'opening the till: it is jammed'],
  [expected('<[]v1.Pod | len:1>: [\n    {},\n]', 'to be empty'), 'Expected []v1.Pod to be empty'],
  [testify('Not equal: \nexpected: 3\nactual  : 2'), 'Not equal: expected 3, got 2'],
  [panic('(*Cart).Total'), 'panic: runtime error: index out of range [1] with length 0 in cart.(*Cart).Total'],
  ['+ make e2e\nCreating nodes\nERROR: no nodes\nmake: *** [e2e] Error 1', 'ERROR: no nodes'],
  ['Timed out after 3.000s.', 'Timed out after 3.000s.'],
])('the headline of %j is %j', (message, want) => {
  expect(headline(message)).toBe(want);
});
