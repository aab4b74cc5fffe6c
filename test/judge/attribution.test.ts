import { expect, test } from 'vitest';
import { attribute } from '../../src/judge/attribution.js';
import { costlyAmong, costOf } from '../../src/judge/impact.js';
import { ruling, story } from './story.js';

/** One failure in ten, proven by a retest. */
const FLAKE = 'F1:a P1:a P2:a*4 P3:b*4';

function attributionsOf(text: string, { unreadRuns = 0, inOutage = false } = {}) {
  const { executions, now } = story(text);
  const { occurrences } = attribute(
    executions.map((each) => ({ ...each, inOutage })),
    [
      ...Array(unreadRuns).fill({ ...executions[0].run, pulls: [], startedAt: 0, unsampled: true }),
      ...executions.filter(({ outcome }) => outcome === 'unread').map(({ run }) => run),
    ],
    now,
  );
  return [...occurrences.values()].map(({ attribution }) => attribution).join(' ');
}

test.each([
  ['a retry proves', 'R1', 'proven'],
  ['a retest proves', 'F1 P1', 'proven'],
  ['passes around merged code prove', 'P F P', 'proven'],
  ['but not if an unread run between them may have failed too', 'P F U P', 'unproven'],
  ['nor does a retest on a later base then', 'P U F1@a P1@b', 'unproven'],
  ['one on the same base still does', 'P U F1@a P1@a', 'proven'],
  ['an unread run beyond those passes is no matter', 'U P F P U', 'proven'],
  ['many witnesses prove', 'F P +1d F +1d F/old', 'proven proven proven'],
  ['a warning that turned no run red proves nothing', 'W P W', 'unproven unproven'],
  ['a failure that nobody retested is open', 'F1 P2', 'unproven'],
  ['a streak is a breakage, on PRs too', 'P F F1 F2 F', 'breakage breakage breakage breakage'],
  ['it stays one when it has ended', 'P F*4 P P F1', 'breakage breakage breakage breakage unproven'],
  ['a push that mends it points at the PR', 'F1a P1b', 'own'],
  ['but not once the flake is proven', 'F2 P2 F1a P1b', 'proven unproven'],
  ['a head that always fails is at fault', 'P2 F1 F1', 'own own'],
  ['twice is chance for a frequent flake', `${FLAKE} F7:a F7:a`, 'proven unproven unproven'],
  ['so is once on each of two jobs', `${FLAKE} F7:a F7:b`, 'proven unproven unproven'],
  ['twice on each of two jobs is not', `${FLAKE} F7:a F7:b F7:a F7:b`, 'proven own own own own'],
  ['nor is once on each of four', `${FLAKE} F7:a F7:b F7:c F7:d`, 'proven own own own own'],
  [
    'a job that then passed does not count',
    `${FLAKE} F7:a F7:b F7:a F7:b P7:b`,
    'proven unproven proven unproven proven',
  ],
  ['nor does an earlier head', `${FLAKE} F7a:a F7a:b F7b:a F7b:b`, 'proven unproven unproven unproven unproven'],
  ['a pass on an older base does not excuse them', `${FLAKE} P7@old:a F7:a*4`, 'proven own own own own'],
])('%s', (_, text, want) => {
  expect(attributionsOf(text)).toBe(want);
});

test('an outage that fells four jobs at once is not the PR’s', () => {
  expect(attributionsOf(`${FLAKE} F7:a F7:b F7:c F7:d`, { inOutage: true })).not.toContain('own');
});

test('passes that were not read cannot make a flake frequent enough to excuse a head', () => {
  expect(attributionsOf('F1 P1 F7 F7')).toBe('proven unproven unproven');
  expect(attributionsOf('F1 P1 F7 F7', { unreadRuns: 40 })).toBe('proven own own');
});

test.each([
  ['a flake leaves out a breakage of more runs than are cited', 'F1 P1 P*30 F2 P2 P*30 F*60 P P', 2],
  ['and a PR’s own failures', 'F1 P1 P*60 F7*3', 1],
  ['a breakage costs its runs', 'P F*5', 5],
  ['a retry costs nothing', 'R1 R2', 0],
  ['nor does a suspect', 'F1 F2', 0],
])('%s', (_, text, runsLost) => {
  const { judgement, failures } = ruling(text);
  expect(judgement.minutesLost).toBe(8 * runsLost);
  expect(costOf(costlyAmong(judgement, failures)).minutesLost).toBe(8 * runsLost);
});

test('a run that two flakes failed is lost once', () => {
  const { failures } = ruling('F1 P1 P F P');
  expect(costOf([...failures, ...failures])).toEqual({ retests: 1, prsBlocked: 1, minutesLost: 16 });
});
