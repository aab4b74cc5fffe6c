import { expect, test } from 'vitest';
import { coverageOf } from '../../src/issues/coverage.js';
import { fixOutcome } from '../../src/issues/fix.js';
import { absorb, placeholder } from '../../src/issues/mirror.js';
import { quarantineOf } from '../../src/issues/quarantine.js';
import { stageOf } from '../../src/issues/stage.js';
import { START, stoppedFor, story } from '../judge/story.js';
import { situation } from './situations.js';

/** It takes 20 passes to rule out luck. */
const FLAKE = 'P F P F P F P F P P F P@old';
const ON_PULLS = 'P F1 P1 F2 P2 F3 P3 F4 P4 F5 P5 P@old';
const LABEL = { labelTimes: { 'flake/quarantined': { on: START, off: null } } };
const [ANY, NAMED_JOB] = [
  { name: /./, since: 1 },
  { name: /./, job: /e2e/, since: 1 },
];

function decided(text: string, state, issue = {}, quarantineRules = []) {
  const facts = { ...situation(text, state, { issue, standings: { 'main@old': 'predates' } }), quarantineRules };
  const found = quarantineOf(facts, coverageOf(facts));
  return found && `${found.by} ${found.ended?.why ?? 'in force'}`;
}

test.each([
  ['nobody has approved', FLAKE, 'open', {}, null],
  ['its text names the label', FLAKE, 'open', { body: 'flake/quarantined', labels: ['not-flake/quarantined'] }, null],
  ['it has the label', FLAKE, 'open', LABEL, 'label in force'],
  ['in another case, from before times were kept', FLAKE, 'open', { labels: ['Flake/Quarantined'] }, 'label in force'],
  ['it had the label', FLAKE, 'open', { labelTimes: { 'flake/quarantined': { on: 1, off: 2 } } }, 'label unlabelled'],
  ['its fix has merged', `${FLAKE} P@fix*5 +9d`, 'fixed', LABEL, 'label in force'],
  ['its fix has held', `${FLAKE} P@fix*20`, 'fixed', LABEL, 'label held'],
  ['it came back after that', `${FLAKE} P@fix*20 R@fix`, 'fixed', LABEL, 'label in force'],
  ['it stopped with no fix', `${FLAKE} P*20`, 'open', LABEL, 'label gone'],
  ['every job has skipped it for a month', `${FLAKE} K*3 +31d`, 'open', LABEL, 'label gone'],
  ['it has failed only PRs, and its fix is new', `${ON_PULLS} K6@fix +6d`, 'fixed', LABEL, 'label in force'],
  [
    'and other jobs have passed that fix enough',
    `${ON_PULLS} K6@fix +1d P@fix:nightly*40`,
    'fixed',
    LABEL,
    'label trial',
  ],
  ['and that fix is a week old', `${ON_PULLS} K6@fix +8d`, 'fixed', LABEL, 'label trial'],
])('when %s', (_, text, state, issue, want) => {
  expect(decided(text, state, issue)).toBe(want);
});

test.each([
  ['a flake', FLAKE, ANY, 'rule in force'],
  ['one that has stopped', `${FLAKE} P*20`, ANY, 'rule gone'],
  ['one that had stopped before the rule', `${FLAKE} P*20`, { ...ANY, since: START * 2 }, null],
  ['a regression', 'P*9 F*5', ANY, null],
  ['what one author’s PRs show', 'P F1~x P1~x F2~x P2~x', ANY, null],
  ['what a job cannot run, for good', 'P*9 F*5 +40d', NAMED_JOB, 'job-rule in force'],
])('a rule on %s', (_, text, rule, want) => {
  expect(decided(text, null, {}, [rule])).toBe(want);
});

test('a label’s time is that of the change that showed it, and later changes leave it', () => {
  let seen = placeholder(1, null, 0);
  for (const [updatedAt, labels] of [['a'], ['a', 'B'], ['B'], ['a', 'B'], ['a']].entries())
    seen = absorb(seen, { ...seen, labels, updatedAt }, 9);
  expect(seen.labelTimes).toEqual({ a: { on: 3, off: null }, b: { on: 1, off: 4 } });
});

test('the time at which a fix held stays as more runs pass', () => {
  const heldAt = (passes: number) => {
    const facts = situation(`${FLAKE} P@fix*${passes}`, 'fixed', { standings: { 'main@old': 'predates' } });
    return fixOutcome(facts.judgement, coverageOf(facts), facts.now).heldAt;
  };
  const enough = story(`${FLAKE} P@fix*19`).executions.at(-1).run.finishedAt;
  expect([18, 19, 20, 90].map(heldAt)).toEqual([null, enough, enough, enough]);
});

const OPEN = { state: 'open', assignees: [], openFixes: [], fix: null, recurredAt: null };
const MERGED = { ...OPEN, state: 'closed', assignees: ['someone'], fix: {} };

test.each([
  ['new', FLAKE, null],
  ['new', FLAKE, { ...MERGED, recurredAt: 1 }],
  ['assigned', FLAKE, { ...MERGED, state: 'open', recurredAt: 1 }],
  ['fix-open', FLAKE, { ...OPEN, assignees: ['someone'], openFixes: [7] }],
  ['awaiting-proof', FLAKE, MERGED],
  ['done', `${FLAKE} P*20`, OPEN],
  ['awaiting-proof', `${FLAKE} P*20 +3d`, OPEN, true],
])('the stage is %s', (want, text, issue, isUnwatched = false) => {
  const { judgement, now } = situation(text, null, { history: isUnwatched ? stoppedFor(2, text) : {} });
  expect(stageOf({ ...judgement, issue, fix: null }, now)).toBe(want);
});
