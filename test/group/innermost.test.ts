import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { headline } from '../../src/group/headline.js';
import { expected, failure, notSuccess, shape } from './messages.js';

const NAMES = ['Cart adds an item', 'Search finds a word', 'Refund goes through'];
const inTests = (...messages: string[]) => shape(messages.map((message, index) => failure(NAMES[index], message)));
const inOneTest = (...messages: string[]) => shape(messages.map((message) => failure(NAMES[0], message)));
const at = (...frames: string[]) => frames.map((frame) => `\n\tat org.port.${frame}(Port.java:12)`).join('');
const traceback = (name: string, error: string) =>
  `Traceback (most recent call last):\n  File "shop/cart.py", line 3, in ${name}\n    total()\n${error}`;
const DIRECT_CAUSE = 'The above exception was the direct cause of the following exception:';

describe.each([
  [
    'the JVM',
    (root: string, wrapper: string) =>
      `java.lang.AssertionError: ${wrapper}${at('Exit.check')}\nCaused by: org.port.ExitException: Failed to stop\nCaused by: java.lang.IllegalStateException: ${root}${at('Crane.stop')}\n\tSuppressed: java.io.IOException: closed\n\tCaused by: java.io.IOException: the pipe is closed`,
  ],
  [
    'Python',
    (root: string, wrapper: string) =>
      [traceback('total', `shop.Sealed: ${root}`), DIRECT_CAUSE, traceback('pay', `RuntimeError: ${wrapper}`)].join(
        '\n\n',
      ),
  ],
  [
    'Node',
    (root: string, wrapper: string) =>
      `Error: ${wrapper}\n    at pay (/src/pay.js:3:1) {\n  [cause]: RangeError: ${root}\n      at total (/src/cart.js:9:1)\n}`,
  ],
  ['.NET', (root: string, wrapper: string) => `System.Exception : ${wrapper}\n ---> Shop.SealedException: ${root}`],
  [
    'Rust',
    (root: string, wrapper: string) =>
      `thread 'pays' panicked at src/pay.rs:3:1:\n${wrapper}\n\nCaused by:\n    0: failed to total\n    1: ${root}`,
  ],
  [
    'Go',
    (root: string, wrapper: string) =>
      notSuccess(
        `${wrapper}: could not bring the basket of this customer up to date with every change of price: ${root}`,
      ),
  ],
])('a chain of errors in %s', (_, chain) => {
  const [SEALED, JAMMED] = ['the ledger is sealed', 'a till has jammed'];

  test('is one flake whatever wraps it', () => {
    expect(inTests(...['adding', 'cannot search', 'no refund'].map((wrapper) => chain(SEALED, wrapper)))).toBe('aaa');
  });

  test('is told from another in the same wrapper', () => {
    const messages = [SEALED, JAMMED].map((root) => chain(root, 'Unexpected exit'));
    expect([inOneTest(...messages), inTests(...messages)]).toEqual(['ab', 'ab']);
  });

  test('is headed by its end', () => {
    expect(headline(chain(SEALED, 'Unexpected exit'))).toContain(SEALED);
  });
});

test('one error that stops a Go test at two of its steps is one flake', () => {
  const steps = ['opening the till', 'failed to print a receipt'];
  expect(shape(steps.map((step) => failure('TestPay', `${step}: the ledger is sealed`)))).toBe('aa');
});

test('JUnit keeps what it takes to follow a chain', () => {
  const messageOf = (body: string) =>
    extractText(`<testsuite><testcase name="t" classname="c"><error>${body}</error></testcase></testsuite>`).failures[0]
      .message;
  const java = `java.io.IOException: failed${at('A.a', 'B.b', 'C.c', 'D.d')}\nCaused by: java.lang.NullPointerException${at('Crane.lift')}`;
  expect(headline(messageOf(java))).toBe('NullPointerException in Crane.lift');
  const pytest = `E   KeyError: 'tag'\n\ncart.py:3: KeyError\n\n${DIRECT_CAUSE}\n\nE   RuntimeError: cannot pay\n\npay.py:5: RuntimeError`;
  expect(headline(messageOf(pytest))).toBe("KeyError: 'tag'");
});

test.each([
  'RuntimeError: the fixture server could not be started, see the error above',
  notSuccess('the fixture server could not be started, see the logs above for details'),
  'Error: thrown: "Exceeded timeout of 500 ms for a test.\nAdd a timeout value to this test."',
  'Error: Timeout of 2000ms exceeded. For async tests and hooks, ensure "done()" is called',
  'Error: Test timed out in 5000ms.\nIf this is a long-running test, pass a timeout value',
  'Test timeout of 500ms exceeded.',
  'Failed: Timeout >10.0s from pytest-timeout',
  'TimeoutError: locator.click: Timeout 30000ms exceeded.',
  'AssertionError: False is not true',
  'AssertionError [ERR_ASSERTION]: The expression evaluated to a falsy value',
  'Assert.Equal() Failure: Values differ',
  'Value of: cart.empty()\n  Actual: false\nExpected: true',
  "thread 'a' panicked at src/a.rs:2:9:\nassertion `left == right` failed\n  left: 0\n right: 7",
  "thread 'a' panicked at src/a.rs:2:9:\ncalled `Option::unwrap()` on a `None` value",
])('%j joins no tests', (message) => {
  expect(inTests(message, message, message)).toBe('abc');
});

describe('an identifier', () => {
  test.each([
    "ModuleNotFoundError: No module named 'NAME'",
    "No module named 'NAME'",
    "AttributeError: 'Cart' object has no attribute 'NAME'",
    "AttributeError: 'NAME' object has no attribute 'close'",
    "Error: Cannot find module 'left-NAME'",
    "TypeError: total() got an unexpected keyword argument 'NAME'",
    'ReferenceError: NAME is not defined',
    'java.lang.NoClassDefFoundError: Could not initialize class org.port.NAME',
    notSuccess('strict decoding error: unknown field "spec.NAME"'),
  ])('is part of %j', (message) => {
    const errors = ['yaml', 'torch', 'numpy'].map((name) => message.replace('NAME', name));
    expect([inTests(...errors), inOneTest(...errors)]).toEqual(['abc', 'abc']);
    expect(inTests(errors[0], errors[0], errors[0])).toBe('aaa');
  });

  test('that was generated is not', () => {
    expect(
      inTests(...['orders_8f3a2', 'orders_77c10'].map((name) => `db.DatabaseError: there is no table "${name}"`)),
    ).toBe('aa');
  });
});

test('a missing value is told by the code that used it', () => {
  const inFunction = (name: string) => traceback(name, "AttributeError: 'NoneType' object has no attribute 'get'");
  expect(inTests(inFunction('total'), inFunction('total'), inFunction('refund'))).toBe('aab');
  expect(inOneTest(inFunction('total'), inFunction('refund'))).toBe('ab');
});

describe('variants', () => {
  const LATE = 'java.lang.AssertionError: expected:<13> but was:<12>';
  const java = (suite: string, name: string, message: string, location = 'Port.java:12') =>
    failure(name, message, { suite: `org.port.${suite}`, location });

  test('with other parameters are one flake if they fail alike', () => {
    const names = ['lifts', 'lifts[0]', 'lifts(String)[1]', 'lifts[a b]'];
    const alike = names.map((name) => java('CraneTest', name, LATE));
    expect(shape([...alike, java('CraneTest', 'lifts[2]', 'java.lang.AssertionError: the boom is stuck')])).toBe(
      'aaaab',
    );
  });

  test('that two classes inherit are one flake, and mere namesakes are two', () => {
    const hangs = (suite: string, ...frames: string[]) =>
      java(suite, 'lifts', `java.lang.Exception: test timed out after 30 seconds${at('Wait.until', ...frames)}`);
    expect(
      shape([hangs('TallTest', 'CraneTests.lifts'), hangs('WideTest', 'CraneTests.lifts', 'WideTest.lifts')]),
    ).toBe('aa');
    expect(shape([hangs('TallTest', 'TallTest.lifts'), hangs('WideTest', 'WideTest.lifts')])).toBe('ab');
  });

  test('that fail at one helper’s assertion are one flake within their class', () => {
    const inHelper = (suite: string, name: string) => java(suite, name, LATE + at('Checks.level', `${suite}.${name}`));
    expect(shape([inHelper('CraneTest', 'lifts'), inHelper('CraneTest', 'lowers'), inHelper('TugTest', 'pulls')])).toBe(
      'aab',
    );
  });

  test('that are rows of one table are one flake if they want the same', () => {
    const row = (name: string, message: string) => failure(name, message, { location: 'cart_test.go:9' });
    const bare = expected('<bool>: false', 'to be true');
    expect(shape([row('Cart holds 2 items', bare), row('Cart holds 30 items', bare)])).toBe('aa');
    const rows = [
      row('TestAdd/a', 'got 1, want 2'),
      row('TestAdd/b', 'got 0, want 2'),
      row('TestAdd/c', 'got 1, want 9'),
    ];
    expect(shape(rows)).toBe('aab');
  });
});

test('the steps of a Chainsaw test are two flakes, even with one error', () => {
  const row = (step: string, namespace: string) =>
    `| 10:20:01 | restock | set-up | TRY | BEGIN |\n| 10:20:32 | restock | ${step} | ASSERT | ERROR | v1/Pod @ ${namespace}/web\n=== ERROR\nactual resource not found`;
  expect(inOneTest(row('check-a', 'rare-liger'), row('check-a', 'full-llama'), row('check-b', 'big-heron'))).toBe(
    'aab',
  );
});
