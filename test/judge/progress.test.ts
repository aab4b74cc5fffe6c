import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasGoneQuiet, holdsFix, progressOf } from '../../src/judge/progress.js';
import { fixIn, judged, START, stoppedFor, story } from './story.js';

// 5 failures in 11 runs: the lower bound is 0.213, and 0.787^20 is the first power under 0.01.
const FLAKE = 'P F P F P F P F P P F';

test.each([
  ['passes since the last failure count', `${FLAKE} P*6`, { passes: 6, needed: 20, missing: 14 }],
  ['more than enough leave none missing', `${FLAKE} P*25`, { passes: 25, missing: 0 }],
  ['the chance goes by the old rate', 'P F P P', { chance: 0.25 }],
  ['a green run that names no passes does not count', `${FLAKE} G*6`, { passes: 0, chance: 1 }],
  ['nor does a job that it never failed', `${FLAKE} P:unit*6`, { passes: 0 }],
  ['nor one that it has not failed lately', `F:unit +15d ${FLAKE} P:unit*6`, { passes: 0 }],
  ['one PR counts as ten runs at most', `${FLAKE} P1*30`, { passes: 10 }],
  ['each branch that failed needs the passes', `F/old P/old ${FLAKE} P*40`, { passes: 40, missing: 17 }],
  ['failures from before the window give no rate', `F*9 +15d ${FLAKE} P`, { needed: 20 }],
  ['with no failure there is nothing to show', 'P P', { lastFailedAt: null, needed: null }],
])('%s', (_, text, want) => {
  const { executions } = story(text);
  const all = executions.length > 0 ? executions : story(`F ${text}`).executions.slice(1);
  expect(progressOf(all)).toMatchObject(want);
});

test('runs that were not read lower the old rate, so that more passes are needed', () => {
  const { executions } = story(FLAKE);
  const unread = (job: string) => Array(11).fill({ job, startedAt: START });
  // 5 failures in 22 runs have a lower bound of 0.101.
  expect(progressOf(executions, { unread: unread('e2e') }).needed).toBe(44);
  expect(progressOf(executions, { unread: unread('unit') }).needed).toBe(20);
});

test.each([
  ['a breakage needs two passes', 'P F*4 P', { passes: 1, needed: 2, missing: 1, chance: 1 }],
  ['and then none', 'P F*4 P G P', { passes: 3, missing: 0, chance: 0 }],
  ['of its own branch', 'P F*4 P/old P P', { passes: 2 }],
  ['a PR’s own failure starts no new count', `${FLAKE} P*5 F1*12`, { passes: 5 }],
  ['a run that was not read is a gap', `${FLAKE} P U P`, { hasGap: true }],
])('%s', (_, text, want) => {
  expect(judged(text).progress).toMatchObject(want);
});

test.each([
  ['passes on the fix and later bases count', 'P@old P@fix P@new P@newer', {}, 3],
  ['not those on a base from before it', 'P@old P@fix P1@old P2@old', {}, 1],
  ['nor on one that is known to lack it', 'P@fix P1@stale P@new', { 'main@stale': 'predates' }, 2],
  ['nor on a branch that it has not reached', 'P@fix P/old P/old', {}, 1],
  ['a failure without the fix starts no new count', 'P@old P@fix P@new F1@old', {}, 2],
  ['one with the fix does', 'P@fix P@new F1@new P@newer', {}, 1],
])('with a fix, %s', (_, after, standings, passes) => {
  const text = `${FLAKE} ${after}`;
  expect(judged(text, { testedFix: fixIn(text, standings) }).progress.withFix).toMatchObject({ passes });
});

test('a fix that came after the last failure never has more passes than there are since that failure', () => {
  const runs = fc.array(fc.constantFrom('P', 'P', 'G', 'K', 'P1*12', 'P:unit', 'P/old'), { maxLength: 8 });
  const property = fc.property(runs, runs, (before, after) => {
    const text = [FLAKE, ...before, 'P@fix', ...after].join(' ');
    const { passes, withFix } = judged(text, { testedFix: fixIn(text) }).progress;
    expect(withFix?.passes).toBeLessThanOrEqual(passes);
  });
  fc.assert(property, { seed: 1 });
});

test('whatever the order of bases, one that was tested before the fix, or is known to lack it, never holds it', () => {
  const property = fc.property(fc.array(fc.constantFrom('old', 'fix', 'stale'), { maxLength: 12 }), (bases) => {
    const text = ['F@old P@fix', ...bases.map((base) => `P@${base}`)].join(' ');
    const { executions } = story(text);
    const holding = executions.filter(holdsFix(fixIn(text, { 'main@stale': 'predates' }), executions));
    expect(holding).toEqual(executions.filter(({ run }) => run.base === 'fix'));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['it would most likely have failed again', `${FLAKE} P*4 +2d`, 0, 'yes'],
  ['it has passed too seldom', `${FLAKE} P*3 +2d`, 0, 'no'],
  ['it failed this morning', `${FLAKE} P*10`, 0, 'no'],
  ['it is resolved', `${FLAKE} P*20`, 0, 'yes'],
  ['it is broken', 'P F*4 P +3d', 0, 'no'],
  ['a red run was not read', `${FLAKE} P*4 U +2d`, 0, 'unknown'],
  ['its jobs are no longer watched', `${FLAKE} P*4 +2d`, 1, 'unknown'],
  ['it is resolved, as far as they were watched', `${FLAKE} P*20 +2d`, 1, 'unknown'],
  ['it has passed too seldom, watched or not', `${FLAKE} P*3 +2d`, 1, 'no'],
])('whether it has gone quiet when %s', (_, text, daysStopped, want) => {
  expect(hasGoneQuiet(judged(text, stoppedFor(daysStopped, text)), story(text).now)).toBe(want);
});
