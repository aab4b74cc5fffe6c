import { expect, test } from 'vitest';
import { expected, failure, notSuccess, REFUSED, shape, timedOut } from './messages.js';

const OWN = timedOut(expected('<bool>: false', 'to be true'));
const many = (count: number, message: string) => Array<string>(count).fill(message);
const unlike = (count: number) =>
  Array.from({ length: count }, (_, index) => timedOut(`The ${'a'.repeat(index + 1)}z is late`));

function run(build: string, messages: string[], more = (_index: number) => ({})) {
  return messages.map((message, index) =>
    failure(`Spec ${build}${index} works`, message, { job: 'e2e', build, ...more(index) }),
  );
}

test('a dead cluster is one flake in every run, however its connections fail and however few specs are left', () => {
  const reset = notSuccess('read tcp 10.0.0.1:5->10.0.0.2:6443: read: connection reset by peer');
  expect(shape([...run('a', many(12, REFUSED)), ...run('b', many(6, reset)), ...run('c', [REFUSED])])).toBe(
    'a'.repeat(19),
  );
});

test('many specs that fail at one bare assertion in one run are one flake, and a few are not', () => {
  expect(shape([...run('a', many(5, OWN)), ...run('b', many(7, OWN))])).toBe('a'.repeat(12));
  expect(shape(run('a', many(4, OWN)))).toBe('abcd');
});

test('many specs that each fail in their own way are one flake', () => {
  expect(shape([...run('a', unlike(10)), ...run('b', unlike(14))])).toBe('a'.repeat(24));
  expect(shape(run('a', unlike(4)))).toBe('abcd');
});

test('a flake before or amid an outage stays its own, but a crowd of bystanders does not', () => {
  expect(shape(run('a', [OWN, ...many(5, REFUSED), OWN, ...many(5, REFUSED)]))).toBe('abbbbbcbbbbb');
  expect(shape(run('a', [OWN, ...many(8, REFUSED), ...unlike(3)]))).toBe('abbbbbbbbbbb');
});

test('the spec that was waiting when the cluster died is part of the outage', () => {
  const timed = (gap: number) => (index: number) => ({
    details: { startedAt: index * gap, failedAt: index * gap + 900 },
  });
  expect(shape(run('a', [OWN, ...many(10, REFUSED)], timed(1000)))).toBe('a'.repeat(11));
  expect(shape(run('a', [OWN, ...many(10, REFUSED)], timed(60_000)))).toBe(`a${'b'.repeat(10)}`);
});

test('specs that passed on a retry, and those of other suites, make no mass failure', () => {
  expect(shape(run('a', many(5, OWN), () => ({ status: 'flaked' })))).toBe('abcde');
  expect(shape(run('a', many(6, OWN), (index) => ({ suite: index < 5 ? 'Cart Suite' : 'Search Suite' })))).toBe(
    'aaaaab',
  );
});

test('the cases of two Go tables are two flakes', () => {
  const table = (name: string, build: string) =>
    run(build, many(5, 'got 1, want 2'), (index) => ({ name: `${name}/${index}` }));
  expect(shape([...table('TestAdd', 'a'), ...table('TestClear', 'b')])).toBe('aaaaabbbbb');
});
