import { expect, test } from 'vitest';
import { applyCaps } from '../../src/issues/caps.js';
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

const candidates = Object.entries({ mild: 'R1 R2', broken: 'F*4', bad: 'F1 P1 F2 P2' }).map(([name, text]) => ({
  name,
  judgement: judged(text),
}));

test.each([
  [{ open: 0, openedToday: 0 }, ['open', 'open', 'open'], 'not to blame'],
  [{ open: 18, openedToday: 0 }, ['open', 'open', 'hold'], 'max_open is 20'],
  [{ open: 4, openedToday: 4 }, ['open', 'hold', 'hold'], 'max_per_day is 5'],
  [{ open: 25, openedToday: 9 }, ['open', 'hold', 'hold'], 'max_open is 20'],
])('with %o, the worst are opened first and a breakage is never held', (usage, actions, lastReason) => {
  const capped = applyCaps(candidates, usage, { max_open: 20, max_per_day: 5 });
  expect(capped.map(({ candidate }) => candidate.name)).toEqual(['broken', 'bad', 'mild']);
  expect(capped.map(({ action }) => action)).toEqual(actions);
  expect(capped[2].reason).toContain(lastReason);
});
