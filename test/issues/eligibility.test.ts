import { expect, test } from 'vitest';
import { whyHeld } from '../../src/issues/caps.js';
import { whyNotFiled } from '../../src/issues/eligibility.js';
import { judged } from '../judge/story.js';

function whyNot(text: string, min_failures = 2) {
  const judgement = judged(text);
  return whyNotFiled(judgement, { min_failures }, judgement.judgedAt);
}

test.each([
  ['a flake on two PRs', 'F1 P1 F2 P2', 2],
  ['a first proven failure, if one is enough', 'P2 F1 P1', 1],
  ['a breakage, whatever min_failures says', 'F*4', 10],
  ['a flake whose test still runs', 'F1 P1 F2 P2 +6d P3', 2],
])('files %s', (_, text, minFailures) => {
  expect(whyNot(text, minFailures)).toBeNull();
});

test.each([
  ['a suspect', 'F1 F2', 'nothing shows yet'],
  ['a PR’s own bug', 'P F1*3 P1b', 'their own fault'],
  ['a breakage that has ended', 'P F*4 P P', 'has ended'],
  ['a flake of one PR', 'P2 F1 P1 F1b P1b', 'only 1 of the 2'],
  ['a test that one PR brings', 'F1 P1', 'PR 1'],
  ['a test that no longer runs', 'F1 P1 F2 P2 +6d A3', 'not run for 6 days'],
  ['a breakage of a job that no longer runs', 'F*4 +6d', 'not run for 6 days'],
])('does not file %s', (_, text, reason) => {
  expect(whyNot(text)).toContain(reason);
});

const issue = (openedAs, fields = {}) => ({ isOpen: true, isRecent: false, hasFailures: true, openedAs, ...fields });
const today = (openedAs) => issue(openedAs, { isRecent: true });

test.each([
  ['flaky', [issue('flaky'), today('flaky')], null],
  ['flaky', [issue('flaky'), issue('flaky'), issue('broken')], 'max_open is 3'],
  ['flaky', [issue('flaky'), issue('flaky'), issue('flaky', { hasFailures: false })], null],
  ['flaky', [today('flaky'), today('flaky')], 'max_per_day is 2'],
  ['flaky', [today('broken'), today('broken')], null],
  ['broken', [issue('flaky'), today('flaky'), today('flaky')], null],
  ['broken', [today('broken'), today('broken')], 'for breakages too'],
])('flakes and breakages each have a daily allowance: %s, case %#', (verdict, opened, reason) => {
  expect(whyHeld(verdict, opened, { max_open: 3, max_per_day: 2 })).toEqual(reason && expect.stringContaining(reason));
});
