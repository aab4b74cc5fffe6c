import fc from 'fast-check';
import { expect, test } from 'vitest';
import { aftermathOf, executionsWithFix, fixOutcome } from '../../src/advice/fix.js';
import { DAY, HOUR } from '../../src/model/time.js';

const FIXED_AT = Date.parse('2026-05-20T12:00:00Z');
let built = 0;

/** `hours` after the fix. */
function execution(hours: number, outcome: string, { base = hours < 0 ? 'old' : 'new', branch = 'main', pr = 0 } = {}) {
  const startedAt = FIXED_AT + hours * HOUR;
  const pulls = pr ? [{ number: pr, sha: 'head' }] : [];
  const run = {
    id: ++built,
    job: 'e2e',
    build: String(built),
    type: 'periodic',
    startedAt,
    finishedAt: startedAt,
    branch,
    base,
    pulls,
  };
  return { run, outcome, tests: [1] };
}
const passes = (times: number, from: number, where = {}) =>
  Array.from({ length: times }, (_, n) => execution(from + 4 * n, 'passed', where));

/** One failure in five. At the lower bound of that rate, 11.2%, it takes 39 passes. */
const before = Array.from({ length: 50 }, (_, n) => execution(n - 50, n % 5 === 4 ? 'failed' : 'passed'));
const STANDINGS = { 'main@old': 'predates', 'main@new': 'contains', 'release-1@r1': 'unported' };
const fixWith = (standings) => ({ commit: 'fix', pull: 9, repo: null, at: FIXED_AT, standings });
const fixed = (standings = {}) => ({
  fix: fixWith({ ...STANDINGS, ...standings }),
  closing: { kind: 'fixed' },
  closedAt: FIXED_AT,
  recurredAt: null,
});

function judged(after, verdict = 'flaky') {
  const failures = [...before, ...after].filter(({ outcome }) => outcome === 'failed').toReversed();
  const occurrences = failures.map(({ run }) => ({ run, proof: null, inBreakage: false, blamedOnPull: false }));
  return { verdict, occurrences, lastSeen: failures[0].run.startedAt } as never;
}

function around(executions) {
  const later = executions.map(({ run }) => run).filter(({ startedAt }) => startedAt >= FIXED_AT);
  return { executions, bases: later.sort((a, b) => a.startedAt - b.startedAt) };
}

function outcomeOf(after, standings = {}, verdict = 'flaky') {
  const judgement = judged(after, verdict);
  const aftermath = aftermathOf(judgement, [fixed(standings)] as never, 2);
  const { title, detail } = fixOutcome(
    judgement,
    aftermath as never,
    around([...before, ...after]),
    FIXED_AT + 2 * DAY,
  );
  return `${title}: ${detail}`;
}

const release = { branch: 'release-1', base: 'r1' };

test.each([
  ['too few passes', passes(12, 1), /^The fix holds so far: .*: 12 of 39; about five more days\.$/],
  ['enough passes', passes(39, 1), /^The fix worked: It has passed 39 runs/],
  ['passes on an old base', [...passes(2, 1), ...passes(50, 10, { base: 'old' })], /: 2 of 39/],
  ['passes on a branch without the fix', passes(50, 1, release), /: 0 of 39\.$/],
  ['green runs that did not run the test', [execution(1, 'absent'), execution(2, 'presumed')], /: 0 of 39\.$/],
  ['passes on bases after one with the fix', [...passes(1, 1), ...passes(3, 9, { base: 'newer' })], /: 4 of 39/],
  ['passes on a base of which nothing is known', passes(3, 1, { base: 'newer' }), /: 0 of 39/],
  ['a failure on an old base', [...passes(3, 1), execution(20, 'failed', { base: 'old' })], /holds so far.*: 3 of 39/],
  [
    "a failure that may be its PR's",
    [...passes(3, 1), execution(20, 'failed', { pr: 5 })],
    /^Not known yet.*: 0 of 39/,
  ],
  ['a failure that was not compared', [...passes(39, 1), execution(0.5, 'failed', { base: 'x' })], /^Not known yet/],
  ['a failure with the fix', [...passes(3, 1), execution(20, 'failed')], /^The fix did not hold/],
  ['a failure on a release branch', [execution(3, 'failed', release)], /needs a backport: .* release-1/],
])('%s', (_, after, expected) => {
  expect(outcomeOf(after)).toMatch(expected);
});

test('a backport is no longer missing once a base of the branch has it', () => {
  expect(outcomeOf([execution(3, 'failed', release)], { 'release-1@r2': 'contains' })).toMatch(/holds so far/);
});

test('a recurrence that ended is still told', () => {
  expect(outcomeOf([execution(3, 'failed')], {}, 'resolved')).toMatch(/^It came back, then went quiet/);
});

test('the last closing decides whether it is back', () => {
  const failures = [execution(3, 'failed'), execution(30, 'failed')];
  const closed = (hours, kind) => ({
    fix: null,
    closing: { kind },
    closedAt: FIXED_AT + hours * HOUR,
    recurredAt: null,
  });
  const isBack = (...endings) => aftermathOf(judged(failures), endings, 2).recurredAt !== null;
  const fixedAgain = { ...fixed(), fix: { ...fixWith({}), commit: 'second', at: FIXED_AT + 40 * HOUR } };
  expect(isBack(closed(0, 'other'))).toBe(true);
  expect(isBack(closed(10, 'other'))).toBe(false);
  expect(isBack(closed(0, 'not-planned'))).toBe(false);
  expect(isBack(fixed(), closed(40, 'other'))).toBe(false);
  expect(isBack({ ...fixed(), recurredAt: FIXED_AT + 5 * HOUR }, fixedAgain)).toBe(false);
});

test('whatever the order of bases, one that was tested before the fix, or is known to lack it, never counts', () => {
  const later = fc.array(fc.constantFrom('old', 'new', 'stale', 'unknown'), { maxLength: 12 });
  const property = fc.property(later, (bases) => {
    const runs = [execution(-1, 'passed'), ...bases.map((base, n) => execution(n, 'passed', { base }))];
    const counted = executionsWithFix(fixWith({ 'main@new': 'contains', 'main@stale': 'predates' }), around(runs));
    expect(counted.filter(({ run }) => run.base !== 'unknown')).toEqual(runs.filter(({ run }) => run.base === 'new'));
  });
  fc.assert(property, { seed: 1 });
});
