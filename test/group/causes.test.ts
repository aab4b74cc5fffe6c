import { describe, expect, test } from 'vitest';
import { headline } from '../../src/group/headline.js';
import { expected, failure, notSuccess, REFUSED, shape, timedOut } from './messages.js';

const BARE = expected('<bool>: false', 'to be true');
const specs = (count: number, message: string, more = {}) =>
  Array.from({ length: count }, (_, index) => failure(`Spec ${'abcdefghijkl'[index]} works`, message, more));
const merged = (base: string) => ({ run: { branch: 'main', base, pulls: [] } });
const by = (author: string, number = 1) => ({
  run: { branch: 'main', base: 'a', pulls: [{ number, sha: `${number}`, author }] },
});

describe('many tests', () => {
  test('a dead cluster is one flake, however many specs are left', () => {
    expect(shape(specs(12, REFUSED))).toBe('a'.repeat(12));
  });

  test('a failure is the same flake whatever fails beside it', () => {
    const own = failure('Cart adds an item', BARE, { location: 'cart_test.go:9' });
    expect(shape([own, ...specs(11, REFUSED), own])).toBe(`a${'b'.repeat(11)}a`);
  });

  test('many that fail alike at one line are one flake, and a few are not', () => {
    expect(shape(specs(5, BARE, { location: 'e2e/suite_test.go:47' }))).toBe('aaaaa');
    expect(shape(specs(4, BARE, { location: 'e2e/suite_test.go:47' }))).toBe('abcd');
  });

  test('waits that end in one helper and say nothing are not', () => {
    expect(shape(specs(6, `Timed out after 5.000s.\n${BARE}`, { location: 'test/util/wait.go:47' }))).toBe('abcdef');
  });

  test('those that each fail in their own way are not', () => {
    const unlike = specs(12, '').map((each, index) => ({
      ...each,
      message: timedOut(`The ${'a'.repeat(index + 1)}z is late`),
    }));
    expect(shape(unlike)).toBe('abcdefghijkl');
  });

  test('the cases of two Go tables are two flakes', () => {
    const table = (name: string, line: number) =>
      [0, 1, 2, 3, 4].map((index) =>
        failure(`${name}/${index}`, 'got 1, want 2', { location: `cart_test.go:${line}` }),
      );
    expect(shape([...table('TestAdd', 10), ...table('TestClear', 60)])).toBe('aaaaabbbbb');
  });

  test('a described failure in a shared helper is one flake, and in a test’s own file it is not', () => {
    const message = `Timed out after 600.001s.\nTimed out waiting for 3 cranes to exist\n${expected('<int>: 1', 'to equal', '<int>: 3')}`;
    expect(shape(specs(2, message, { location: 'framework/crane_helpers.go:115' }))).toBe('aa');
    expect(shape(specs(2, message, { location: 'e2e/crane_test.go:115' }))).toBe('ab');
  });
});

describe('exceptions', () => {
  const thrown = (heading: string, frame = 'org.port.Crane.lift') => `${heading}\n\tat ${frame}(Crane.java:12)`;
  const java = (name: string, message: string, suite = `org.port.${name}Test`) => failure(name, message, { suite });
  const NO_BERTH = 'org.port.BerthException: Allocated 0 berths. Requested 2 berths';

  test.each([
    [
      'one exception in two tests, however wrapped',
      thrown(NO_BERTH),
      thrown(`java.lang.RuntimeException: FULL ${NO_BERTH}`),
      'aa',
    ],
    [
      'one with no message, thrown in one place',
      thrown('java.lang.NullPointerException'),
      thrown('java.lang.NullPointerException'),
      'aa',
    ],
    [
      'thrown in two',
      thrown('java.lang.NullPointerException'),
      thrown('java.lang.NullPointerException', 'org.port.Tug.pull'),
      'ab',
    ],
    [
      'assertions',
      thrown('java.lang.AssertionError: crane is idle again'),
      thrown('java.lang.AssertionError: crane is idle again'),
      'ab',
    ],
    [
      'time-outs',
      thrown('java.lang.Exception: test timed out after 30 seconds'),
      thrown('java.lang.Exception: test timed out after 30 seconds'),
      'ab',
    ],
    [
      'the platform’s stock words',
      thrown('java.net.ConnectException: Connection refused'),
      thrown('java.net.ConnectException: Connection refused'),
      'ab',
    ],
  ])('%s', (_, first, second, want) => {
    expect(shape([java('lifts', first), java('lowers', second)])).toBe(want);
  });

  test('two classes of exception in one test are two flakes', () => {
    expect(
      shape(['AssertionError', 'NullPointerException'].map((type) => java('lifts', thrown(`java.lang.${type}`)))),
    ).toBe('ab');
  });

  test('a headline names the innermost, without its package', () => {
    expect(headline(thrown(`java.lang.RuntimeException: ${NO_BERTH}`))).toBe(
      'BerthException: Allocated 0 berths. Requested 2 berths',
    );
    expect(headline(thrown('java.lang.NullPointerException'))).toBe('NullPointerException in Crane.lift');
  });
});

describe('stock wording', () => {
  const same = (...messages: string[]) => shape(messages.map((message) => failure('Crane scales up', message)));

  test('a prefix splits nothing', () => {
    expect(same('the boom is stuck', 'flake: the boom is stuck')).toBe('aa');
  });

  test.each([
    ['Pods not ready after scale up', 'Pods not deleted after scale up'],
    [
      'All of the worker pods should be ready after the scale up',
      'All of the worker pods should be deleted after the scale up',
    ],
  ])('%s is not %s', (first, second) => {
    expect(same(first, second)).toBe('ab');
  });

  test.each(['http', 'https'])('a unit test’s own %s server is not the API server', (scheme) => {
    const own = failure('TestClient', `Get "${scheme}://127.0.0.1:4321/api/v1/berths": EOF`);
    expect(shape([own, failure('Cart adds an item', REFUSED)])).toBe('ab');
  });

  test('a link to help is not the failing host', () => {
    const help = 'connection refused, see https://help.example.org/errors for more';
    expect(
      shape([
        failure('TestLedger', `ledger: ${help}`),
        failure('Crane lifts', notSuccess(`winch said ${help}`), { suite: 'Port' }),
      ]),
    ).toBe('ab');
  });

  test('a warning about an image is no failed pull', () => {
    const warned = failure(
      null,
      'WARNING: failed to pull image "cache", building it\nerror: the ledger does not balance',
    );
    expect(shape([warned, failure(null, 'Failed to pull image "crane": i/o timeout')])).toBe('ab');
  });

  test('monitors that open alike are told by their subjects', () => {
    const monitor = (subject: string) =>
      failure(
        `operator/${subject} should stay up`,
        `2 changes of state were recorded while the suite ran, each of which has a waiver:\n\nE operator/${subject} reason/Slow the rollout made no progress`,
      );
    expect(shape(['dns', 'ledger', 'portal', 'dns'].map(monitor))).toBe('abca');
  });
});

describe('bare assertions', () => {
  const at = (line: number, more: object) =>
    failure('Cart adds an item', BARE, { location: `cart_test.go:${line}`, ...more });

  test('a line that moves is one failure', () => {
    expect(shape([at(41, merged('a')), at(44, merged('b')), at(97, by('ann'))])).toBe('aaa');
  });

  test('two lines of one commit are two, and each takes the lines near it', () => {
    expect(shape([at(41, merged('a')), at(70, merged('a')), at(44, merged('b')), at(73, merged('c'))])).toBe('abab');
  });

  test('one PR cannot part lines that merged code has shown', () => {
    expect(shape([at(41, merged('a')), at(44, merged('b')), at(41, by('eve')), at(44, by('eve'))])).toBe('aaaa');
  });
});

describe('one author', () => {
  const ERROR = notSuccess('ledger rejected the entry');
  const two = ['Cart adds an item', 'Search finds a word'].map((name) => failure(name, ERROR, merged('a')));
  const third = (more: object) => failure('Refund goes through', ERROR, more);

  test('merges no two flakes with a new test, in any number of PRs', () => {
    expect(shape(two)).toBe('ab');
    expect(shape([...two, third(by('eve', 1)), third(by('eve', 2))]).slice(0, 2)).toBe('ab');
  });

  test('two authors do, as does merged code', () => {
    expect(shape([...two, third(by('eve', 1)), third(by('ann', 2))])).toBe('aaaa');
    expect(shape([...two, third(merged('b'))])).toBe('aaa');
  });

  test('merges no two flakes with a message that fits both', () => {
    const said = (text: string, more: object) =>
      failure('Cart adds an item', `The cart service answered ${text}`, more);
    const flakes = [said('with an empty basket', merged('a')), said('too late for checkout today', merged('b'))];
    expect(shape([...flakes, said('', by('eve'))]).slice(0, 2)).toBe('ab');
  });

  test('still sees many failures of one error as one flake', () => {
    expect(shape(specs(4, ERROR, by('eve')))).toBe('aaaa');
  });
});
