import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { extractRun } from './samples.js';

/** What pytest 9 printed for one small suite, under the options in each file's name. */
const FOLDER = new URL('./fixtures/pytest/', import.meta.url);
const read = (name: string) => readFileSync(new URL(name, FOLDER), 'utf8');
const junit = extractText(read('junit.xml'));
const told = ({ failures }) => failures.map(({ suite, name }) => `${suite} ${name}`).sort();

test.each(readdirSync(FOLDER).filter((name) => name.endsWith('.txt')))(
  '%s agrees with the JUnit file',
  async (name) => {
    const log = extractText(read(name));
    expect([told(log), log.counts.passed]).toEqual([told(junit), junit.counts.passed]);
    expect(log.failures.find((each) => each.name === 'test_total[a - b]')).toMatchObject({
      location: expect.stringMatching(/tests\/test_cart\.py:\d+$/),
      message: expect.stringContaining("assert 'a - b' == 'ok'"),
    });
    expect((await extractRun({ log: read(name), junit: read('junit.xml') })).counts).toEqual(junit.counts);
  },
);

test('a doctest and subtests fail under the name of their test, without the banner of a worker', () => {
  const log = [
    '=== FAILURES ===',
    '___ [doctest] t.total ___',
    '[gw0] linux -- Python 3.11.7 /usr/bin/python3',
    'Expected: 3',
    ...[1, 2].flatMap((i) => [`___ Cart.test_sum (i=${i}) ___`, `E   AssertionError: ${i} != 0`, 't.py:9: Error']),
    '=== short test summary info ===',
    'FAILED t.py::t.total',
    ...[1, 2].map((i) => `SUBFAILED(i=${i}) t.py::Cart::test_sum - AssertionError: ${i} != 0`),
  ];
  expect(extractText(log.join('\n')).failures).toMatchObject([
    { suite: 't', name: 't.total', message: 'Expected: 3' },
    { suite: 't.Cart', name: 'test_sum', message: 'AssertionError: 1 != 0' },
  ]);
});

test('a rerun that passes is a flake, and a test that never ends is cut off', () => {
  const log = [
    '=== test session starts ===',
    't.py::test_a RERUN [ 50%]',
    't.py::test_a PASSED [ 50%]',
    't.py::test_b ',
  ];
  expect(extractText(log.join('\n'))).toMatchObject({
    failures: [{ name: 'test_a', status: 'flaked' }],
    cutOff: [{ name: 'test_b' }],
  });
});
