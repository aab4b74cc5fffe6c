import { expect, test } from 'vitest';
import { decide, isOpenToAdoption } from '../../src/issues/lifecycle.js';
import { stoppedFor } from '../judge/story.js';
import { situation } from './situations.js';

const FLAKE = 'P F P F P';
const MENDED = 'P F*4 P P +2d';
const BACK = `${FLAKE} F@fix P`;
const ON_RELEASE = `${FLAKE} P@fix R@r/old`;
const standings = { 'old@r': 'unported' };
const THEIRS = { origin: 'matched', written: null };

test.each([
  ['files a flake', FLAKE, null, {}, { action: 'open', supersedes: null }],
  ['leaves a suspect', 'F1 P2', null, {}, { action: 'none' }],
  ['leaves a follower', FLAKE, null, { lead: { id: 'a', issue: 7 } }, { action: 'none' }],
  [
    'leaves a follower’s match to its lead',
    FLAKE,
    'open',
    { link: THEIRS, lead: { id: 'a', issue: 1 } },
    { action: 'none' },
  ],
  ['leaves an issue that is up to date', `${FLAKE} P P`, 'open', {}, { action: 'none' }],
  ['updates it at a new failure', BACK, 'open', {}, { action: 'update', from: null }],
  [
    'says when it has become a breakage',
    'P F*4',
    'open',
    { link: { written: { verdict: 'flaky' } } },
    { action: 'update', from: 'flaky' },
  ],
  ['leaves a locked issue', BACK, 'open', { issue: { locked: true } }, { action: 'none' }],
  ['adopts a person’s issue', FLAKE, 'open', { link: THEIRS }, { action: 'adopt' }],
  ['but not on one author’s word', 'R1~eve R2~eve', 'open', { link: THEIRS }, { action: 'none' }],
  ['closes its own issue once that is resolved', MENDED, 'open', {}, { action: 'close' }],
  ['but not a person’s', MENDED, 'open', { link: THEIRS }, { action: 'none' }],
  ['nor one that is assigned', MENDED, 'open', { issue: { assignees: ['someone'] } }, { action: 'none' }],
  ['nor while its jobs are not watched', MENDED, 'open', { history: stoppedFor(1, MENDED) }, { action: 'none' }],
  ['reopens at a failure with the fix', BACK, 'fixed', {}, { action: 'reopen', runs: [{ base: 'fix' }] }],
  ['replaces an issue that it may not reopen', BACK, 'fixed', { link: THEIRS }, { action: 'open', supersedes: 1 }],
  ['files anew after a deletion', BACK, 'deleted', {}, { action: 'open', supersedes: null }],
  ['stays silent after a refusal', `${BACK} ${FLAKE}`, 'not planned', {}, { action: 'none' }],
  ['asks for a backport', ON_RELEASE, 'fixed', { standings }, { action: 'backport', branch: 'old' }],
  ['but only once', ON_RELEASE, 'fixed', { standings, link: { backportsAsked: ['old'] } }, { action: 'none' }],
  ['posts a comment that it owes', FLAKE, 'open', { link: { owed: { state: 'open' } } }, { action: 'comment' }],
])('%s', (_, text, state, details, want) => {
  expect(decide(situation(text, state, details))).toMatchObject(want);
});

test.each([
  ['a flake with no issue', FLAKE, null, true],
  ['one that has just stopped', MENDED, null, true],
  ['one whose issue was closed', FLAKE, 'closed by hand', true],
  ['one whose issue is open', FLAKE, 'open', false],
  ['one that was refused', FLAKE, 'not planned', false],
  ['a suspect', 'F1 F2', null, false],
])('whether a person’s issue is looked for: %s', (_, text, state, want) => {
  expect(isOpenToAdoption(situation(text, state))).toBe(want);
});
