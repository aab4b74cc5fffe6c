import { expect, test } from 'vitest';
import { coverageOf, filingCaseOf } from '../../src/issues/coverage.js';
import { stoppedFor } from '../judge/story.js';
import { situation } from './situations.js';

const FLAKE = 'P F P F P';
const UNPORTED = { standings: { 'old@r': 'unported' } };
const THEIRS = { link: { origin: 'matched' } };

test.each([
  ['a flake with no issue', FLAKE, null, {}, 'issue', 'not to blame'],
  ['a suspect', 'F1 P2', null, {}, null, 'nothing shows yet'],
  [
    'a flake whose jobs are not watched',
    `${FLAKE} +2d`,
    null,
    { history: stoppedFor(2, `${FLAKE} +2d`) },
    null,
    'not all been read',
  ],
  ['a follower', FLAKE, null, { lead: { id: 'a', issue: 7 } }, null, '#7 covers it'],
  ['an open issue', FLAKE, 'open', {}, null, '#1 covers it'],
  ['an issue that was refused', `${FLAKE} P@fix ${FLAKE}`, 'not planned', {}, null, 'not planned'],
  ['a closing of unknown cause', `${FLAKE} P@fix ${FLAKE}`, 'closed, we know not why', {}, null, 'not known yet why'],
  ['a deleted issue', FLAKE, 'deleted', {}, null, 'has not failed since'],
  ['a failure after the deletion', `${FLAKE} F@fix P`, 'deleted', {}, 'issue', 'not to blame'],
  ['one failure after a closing', `${FLAKE} P@fix F P`, 'closed by hand', {}, null, '1 of the 2'],
  ['two failures after a closing', `${FLAKE} P@fix ${FLAKE}`, 'closed by hand', {}, 'reopening', '2 proven failures'],
  ['two of one author', `${FLAKE} P@fix R1~eve R2~eve`, 'closed by hand', {}, null, 'only one author'],
  ['two that have passed off since', `${FLAKE} P@fix ${FLAKE} P*40`, 'closed by hand', {}, null, 'passes since'],
  ['a failure with the fix', `${FLAKE} F@fix P`, 'fixed', {}, 'reopening', 'contains the fix'],
  ['one that only a PR shows', `${FLAKE} R1@fix`, 'fixed', {}, null, 'only one author'],
  [
    'unless one author is trusted',
    `${FLAKE} R1@fix`,
    'fixed',
    { config: { min_failures: 1 } },
    'reopening',
    'contains the fix',
  ],
  ['one that nothing proves', `${FLAKE} F1@fix`, 'fixed', {}, null, 'not known yet whether'],
  [
    'one on a base from before',
    `${FLAKE} P@fix R1@a R2@a`,
    'fixed',
    { standings: { 'main@a': 'predates' } },
    null,
    'no failure has come',
  ],
  ['one under a person’s issue', `${FLAKE} F@fix P`, 'fixed', THEIRS, 'issue', 'not ours to reopen'],
  ['one under a locked issue', `${FLAKE} F@fix P`, 'fixed', { issue: { locked: true } }, 'issue', 'locked'],
])('%s', (_, text, state, details, wants, why) => {
  expect(coverageOf(situation(text, state, details))).toMatchObject({ wants, why: expect.stringContaining(why) });
});

test('it is back by a failure with the fix, though thirty later ones are all that the judgement cites', () => {
  const later = Array.from({ length: 35 }, (_, pr) => `R${pr + 1}@a`).join(' ');
  const coverage = coverageOf(situation(`${FLAKE} F@fix P ${later}`, 'fixed', { standings: { 'main@a': 'predates' } }));
  expect(coverage).toMatchObject({ wants: 'reopening', failuresSince: [{ base: 'fix' }] });
});

test('the failures with the fix come newest first, and it was back at the oldest', () => {
  const { failuresSince, recurredAt } = coverageOf(situation(`${FLAKE} R@fix R@fix`, 'fixed'));
  expect([failuresSince.map(({ id }) => id), recurredAt]).toEqual([[7, 6], failuresSince[1].startedAt]);
});

test.each([
  ['still fails without the fix', `${FLAKE} P@fix R@r/old`, UNPORTED, ['old']],
  ['failed only before the fix', `R@r/old ${FLAKE} P@fix`, UNPORTED, []],
  ['has it by now', `${FLAKE} P@fix R@r/old`, { standings: { 'old@r': 'unported', 'old@s': 'contains' } }, []],
  [
    'has a backport under way',
    `${FLAKE} P@fix R@r/old R@s/old`,
    { standings: { 'old@r': 'unported', 'old@s': 'predates' } },
    [],
  ],
  ['has gone quiet', `${FLAKE} P@fix R@r/old +30d`, UNPORTED, []],
])('a release branch that %s', (_, text, details, branches) => {
  expect(coverageOf(situation(text, 'fixed', details)).unported.map(({ branch }) => branch)).toEqual(branches);
});

test.each([
  [FLAKE, null, {}, null, 'deserved'],
  [FLAKE, null, {}, 'Held for another day.', 'held'],
  [FLAKE, null, { config: { mode: 'draft' } }, 'Held for another day.', 'deserved'],
  ['P F P', null, {}, null, 'premature'],
  ['F1 P2', null, {}, null, 'unproven'],
  ['P F*4 P P', null, {}, null, 'over'],
  [FLAKE, null, { lead: { id: 'a', issue: null } }, null, 'covered'],
  [FLAKE, 'deleted', {}, null, 'covered'],
])('a page offers to file only what the sync would: %s, %s, %j', (text, state, details, held, want) => {
  const facts = situation(text, state, details);
  expect(filingCaseOf(coverageOf(facts), facts, held).state).toBe(want);
});
