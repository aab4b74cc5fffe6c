import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judge } from '../../src/judge/judge.js';
import { wilson } from '../../src/judge/rates.js';
import { judged, ruling, story } from './story.js';

const repeat = (times: number, word: (index: number) => string) =>
  Array.from({ length: times }, (_, index) => word(index + 1)).join(' ');

describe('rates', () => {
  test('the Wilson interval', () => {
    expect(wilson(2, 400)).toMatchObject({
      rate: 0.005,
      low: expect.closeTo(0.00137, 5),
      high: expect.closeTo(0.01805, 5),
    });
    expect(wilson(0, 0)).toMatchObject({ rate: 0, low: 0, high: 1 });
    expect(wilson(4, 4)).toMatchObject({ low: expect.closeTo(0.51, 2), high: 1 });
  });

  test('are given by branch, job and day, within the window', () => {
    const { rate, byBranch, byJob, byDay } = judged('F1 P1 +15d F2 P2 P3:unit +1d P/old*3');
    expect(rate).toMatchObject({ failures: 1, executions: 6 });
    expect(byBranch).toMatchObject([
      { branch: 'main', failures: 1, executions: 3 },
      { branch: 'old', failures: 0, executions: 3 },
    ]);
    expect(byJob).toMatchObject([
      { job: 'e2e', failures: 1, executions: 5 },
      { job: 'unit', failures: 0, executions: 1 },
    ]);
    expect(byDay).toHaveLength(14);
    expect(byDay.slice(-2)).toEqual([
      { day: '2026-05-16', failures: 1, executions: 3 },
      { day: '2026-05-17', failures: 0, executions: 3 },
    ]);
  });

  test.each([
    ['fifty reruns that often fail', repeat(25, () => 'F9 P9'), 5, 108],
    ['fifty reruns that pass', 'P9*50', 2, 112],
    ['fifty reruns with one failure', 'F9 P9*49', 3, 112],
    ['a PR’s own bug with the same error', 'F9*50', 2, 102],
    ['a breakage that has ended', 'F*20 P P', 2, 104],
  ])('%s cannot dominate', (_, extra, failures, executions) => {
    expect(judged(`P*49 F P*49 F P P ${extra}`).rate).toMatchObject({ failures, executions });
  });
});

test.each([
  ['two PRs', 'F1 P1 F2 P2', 2],
  ['a proven and an unproven failure', 'F1 P1 F2a P2b', 2],
  ['many failures of one PR', 'F1a P1a F1b P1b R1c', 1],
  ['a PR and its batch', 'F1 P1 F1+2 P1+2', 1],
  ['a batch of other PRs', 'F1 P1 F2+3 P2+3', 2],
  ['two PRs and their batch', 'F1+2 P1+2 F1 P1 F2 P2', 2],
  ['separate failures of merged code', 'P F P F P', 2],
  ['a bad commit that two jobs saw', 'P@a P@a:b F@b F@b:b P@c P@c:b', 1],
  ['a commit that failed twice and then passed', 'P@a F@a F@a P@a', 2],
  ['a PR that fails every time', 'P*50 F1 P1 F2*4', 1],
  ['a mistake mended by a push, beside a doubtful proof', 'F1@a P1@b F2a@b P2b@b', 1],
  ['a breakage', 'P F*6 P P F1 P1', 1],
])('independent failures: %s', (_, text, count) => {
  expect(judged(text).independentFailures).toBe(count);
});

test.each([
  ['in one PR', 'F1 P1 A2 G3', 1],
  ['in one PR and its batches', 'F1 P1 P1+2', 1],
  ['in a stack, while other PRs go without', 'A7 F1 P1 A8 F2 P2 A9', 1],
  ['in the next PR of a stack, on a base that lacks it', 'A7 F1 P1 A8 A9 F2 P2', 1],
  ['in another PR', 'F1 P1 P2', null],
  ['in another PR, on another job', 'F1 P1 P2:unit', null],
  ['on merged code', 'A7 A8 F1 P1 A9 P', null],
  ['in a new PR after it merged', 'A7 A8 F1 P1 A9 F2@new P2@new', null],
  ['in two PRs before it was removed', 'F1 P1 F2 P2 A7 A8 A9', null],
  ['in many PRs, though not in all', `F1 P1 ${repeat(6, (n) => `A2${n} P1${n}`)} A30`, null],
])('a test that ran %s', (_, text, pull) => {
  expect(judged(text).onlyInPull).toBe(pull);
});

describe('cost', () => {
  test('counts each PR once, and every red run', () => {
    expect(judged('F1 F1 P1 R2 F3+4 P3+4 P F P F5 P5')).toMatchObject({ prsBlocked: 2, minutesLost: 40 });
  });

  test('leaves out a PR’s own failures', () => {
    expect(judged('P*50 F1 P1 F2*4')).toMatchObject({ prsBlocked: 1, minutesLost: 8 });
    expect(judged('F1*3')).toMatchObject({ prsBlocked: 0, minutesLost: 0 });
  });

  test('ranks by verdict, then by recent harm to distinct PRs', () => {
    const worstFirst = [
      'F*4',
      'F1 P1 F2 P2 F3 P3',
      'F1 P1 F2 P2',
      repeat(20, () => 'F1 P1'),
      'F1 P1 F2 P2 +10d',
      'R1 R2',
      'F1 F2',
      'P F*4 P P',
    ];
    const ranks = worstFirst.map((text) => judged(text).rank);
    expect(ranks).toEqual([...new Set(ranks)].sort((a, b) => b - a));
  });
});

describe('only on', () => {
  const rounds = (times: number, failing: string[], passing: string[]) =>
    repeat(times, (n) => [...failing.map((job) => `R${n}:${job}`), ...passing.map((job) => `P${n}:${job}`)].join(' '));

  test.each([
    [
      'a version',
      rounds(8, ['pull-e2e-1-35', 'periodic-e2e-1-35'], ['pull-e2e-1-34', 'pull-e2e-1-33', 'ci-e2e']),
      '1.35',
    ],
    ['a platform', rounds(8, ['e2e-openshift'], ['e2e-kind']), 'openshift'],
    ['jobs with no name in common', rounds(12, ['e2e-a'], ['e2e-a-b']), null],
  ])('%s', (_, text, label) => {
    expect(judged(text).confinedTo?.label).toBe(label);
  });

  test.each([
    ['too few failures', rounds(3, ['e2e-openshift'], ['e2e-kind'])],
    ['one PR’s reruns', 'R1:e2e-openshift*20 P2:e2e-kind*50'],
    ['the only job that runs it', rounds(20, ['e2e'], [])],
    ['a failure here and there among many jobs', `R1:a R2:b R3:c ${repeat(40, (n) => `P:job${n}`)}`],
  ])('not for %s', (_, text) => {
    expect(judged(text).confinedTo).toBeNull();
  });
});

test('keeps the newest occurrences and each branch’s proof when there are too many', () => {
  const { occurrences } = judged(`R1/old ${repeat(60, (n) => `R${n} F${n}b`)} R70`);
  expect(occurrences).toHaveLength(30);
  expect(occurrences.slice(0, 2).map(({ status }) => status)).toEqual(['flaked', 'failed']);
  expect(occurrences.at(-1)?.run.branch).toBe('old');
});

test('watches the jobs whose next pass matters', () => {
  expect(ruling('F1:a F2:b F3:a F:c').watchedJobs).toEqual(['a', 'b', 'c']);
  expect(ruling('P*300 F1:a P1:a F').watchedJobs).toEqual(['e2e']);
  expect(ruling('P*300 F P').watchedJobs).toEqual([]);
});

test('the order of the runs and their ids change nothing, even when they start at once', () => {
  const word = fc
    .tuple(
      fc.constantFrom('F', 'F', 'F', 'P', 'P', 'R', 'G', 'A', 'S'),
      fc.constantFrom('', '', '1', '1b', '2', '3', '1+2'),
      fc.constantFrom('', '@a', '@b'),
      fc.constantFrom('', '', ':b'),
      fc.constantFrom('', '', '', '/old'),
    )
    .map((parts) => parts.join(''));
  const withoutIds = (value: unknown) => JSON.stringify(value, (key, each) => (key === 'id' ? undefined : each));
  const shuffled = fc
    .array(word, { maxLength: 40, size: 'max' })
    .map((words) => story([...words, 'F', ...words.slice(0, 3)].join(' ')))
    .chain((told) =>
      fc.tuple(fc.constant(told), fc.shuffledSubarray(told.executions, { minLength: told.executions.length })),
    );
  fc.assert(
    fc.property(shuffled, ([{ now, ...history }, order]) => {
      const hourly = (executions: typeof order) =>
        executions.map((each, id) => ({
          ...each,
          run: { ...each.run, id, startedAt: each.run.startedAt - (each.run.startedAt % 3_600_000) },
        }));
      const [first, second] = [history.executions, order].map((executions) =>
        judge({ ...history, executions: hourly(executions) }, now),
      );
      expect(withoutIds(second)).toBe(withoutIds(first));
      expect(JSON.parse(JSON.stringify(first))).toEqual(first);
    }),
    { seed: 4, numRuns: 300 },
  );
});
