import { expect, test } from 'vitest';
import { classify } from '../../src/advice/classify.js';
import { plainText } from '../../src/advice/document.js';
import { MINUTE } from '../../src/model/time.js';
import { judged, ruling, START, stoppedFor } from '../judge/story.js';

const FLAKE = 'P F P*9 F P*9';
const FILE = { branch: null, mainBranch: 'main', job: null, hasMessage: true };
const ON_ARM = `P:arm ${'F:arm P P P '.repeat(5)}`;

/** PR 7's last failure, as its run shows it, and as a file of that run does. */
function standingsOf(text: string, history = {}) {
  const failure = ruling(text, history).failures.findLast(({ run }) => run.pulls[0]?.number === 7);
  const flake = judged(text, history);
  return [classify(flake, failure), classify(flake, { ...FILE, branch: failure.run.branch })].map(
    ({ standing }) => standing,
  );
}

test.each([
  ['a known flake', `${FLAKE} F7`, 'flaky', 'flaky'],
  ['a first failure', 'P F7', 'new', 'new'],
  ['a failure that other PRs had, with no proof', 'P F1 P F7', 'new', 'new'],
  ['a flaky test that only this PR has', 'P7 F7', 'new', 'new'],
  ['a known flake too often in a row', `${FLAKE} F7*4`, 'repeated', 'flaky'],
  ['a breakage', 'P F*4 F7', 'broken', 'broken'],
  ['a breakage that has since ended', 'P F*4 F7 P P', 'flaky', 'unknown'],
  ['the same failure after it ended', 'P F*4 P P F7', 'new', 'unknown'],
  ['another branch’s breakage', 'P/old F/old*4 P F7', 'new', 'new'],
  ['a flake that is broken on another branch', `${FLAKE} P/old F/old*9 F7`, 'flaky', 'flaky'],
  ['a flake that has broken here since', `${FLAKE} F7 P F*9`, 'broken', 'broken'],
  ['a breakage on each of two branches', 'P/old F/old*4 F7/old P F*4', 'broken', 'broken'],
  ['a breakage of another job', `${ON_ARM} F7 P`, 'new', 'unknown'],
  ['a breakage whose test was deleted', 'P F*4 F7 A A +2d', 'new', 'unknown'],
  ['a flake that has been resolved since', `${FLAKE} F7 P*200`, 'flaky', 'unknown'],
  ['a failure after the flake was resolved', `${FLAKE} P*200 F7`, 'new', 'new'],
])('%s', (_, text, ofRun, ofFile) => {
  expect(standingsOf(text)).toEqual([ofRun, ofFile]);
});

test('a breakage is no excuse if unread runs may have passed among its failures', () => {
  const unread = [{ job: 'e2e', branch: null, startedAt: START + 25 * MINUTE, unsampled: false }];
  expect(standingsOf('P F*4 F7', { unread })).toEqual(['unknown', 'unknown']);
});

test('nor is a job’s error that names no cause', () => {
  expect(standingsOf(`${FLAKE} F7`, { jobError: { namesNoCause: true } })).toEqual(['unknown', 'unknown']);
});

test('a failure that has not been judged is not excused', () => {
  const [{ run }] = ruling(FLAKE).failures;
  expect(classify(judged(FLAKE), { run, attribution: null }).standing).toBe('unknown');
});

test.each([
  ['a breakage of the main branch', 'P F*4', {}, 'broken', 'on main'],
  ['a breakage of a release branch', 'P/old F/old*4', {}, 'unknown', 'on old'],
  ['the same, from that branch', 'P/old F/old*4', { branch: 'old' }, 'broken', 'on old'],
  ['the same, from the main one', 'P/old F/old*4', { branch: 'main' }, 'new', 'of old'],
  ['a breakage of one job', ON_ARM, {}, 'unknown', 'on arm'],
  ['the same, from that job', ON_ARM, { job: 'arm' }, 'broken', 'on main'],
  ['the same, from another', ON_ARM, { job: 'e2e' }, 'new', 'no excuse'],
  ['a flaky test’s name with no message', FLAKE, { hasMessage: false }, 'unknown', 'a name alone'],
])('a file with %s', (_, text, origin, standing, why) => {
  const found = classify(judged(text), { ...FILE, ...origin });
  expect([found.standing, plainText(found.why)]).toEqual([standing, expect.stringContaining(why)]);
});

test('a breakage that may have ended unseen excuses no file', () => {
  const text = 'P F*4 +3d';
  expect(classify(judged(text, stoppedFor(2, text)), FILE).standing).toBe('unknown');
});

test('what no flake has is new, unless a rule ignores it', () => {
  expect([classify(null, FILE).standing, classify('ignored', FILE).standing]).toEqual(['new', 'ignored']);
});
