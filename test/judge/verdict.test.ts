import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/model/time.js';
import { judged, START, story } from './story.js';

describe('proofs', () => {
  test.each([
    ['a retry in the same run', 'R1', { kind: 'retry' }],
    ['a retest of the same code', 'F1 P1', { kind: 'retest', sameBase: true, pass: { build: '2' } }],
    ['an earlier pass of the same code', 'P1 F1', { kind: 'retest', sameBase: true, pass: { build: '1' } }],
    ['a later pass on a newer base', 'F1@a P1@b', { kind: 'retest', sameBase: false }],
    ['the same code rather than a newer base', 'P1@a F1@a P1@b', { kind: 'retest', sameBase: true }],
    ['a green retest that names no passes', 'F1 G1', { kind: 'retest' }],
    ['a green retest, though other PRs lack the test', 'F1 A2 G1', { kind: 'retest' }],
    ['a retest of a batch', 'F1+2 P2+1', { kind: 'retest' }],
    ['merged code between passes', 'P P F P P', { kind: 'merged', before: { build: '2' }, after: { build: '4' } }],
    ['green runs of the same merged commit', 'G@a F@a G@a', { kind: 'merged' }],
    ['a rerun of the same merged commit', 'F@a P@a', { kind: 'retest', sameBase: true }],
  ])('proven by %s', (_, text, proof) => {
    expect(judged(text)).toMatchObject({ verdict: 'flaky', occurrences: [{ proof, missing: null }] });
  });

  test.each([
    ['a pass after a new push', 'F1a P1b', 'not seen to pass'],
    ['a pass of another PR', 'F1 P2', 'not seen to pass'],
    ['a pass on another job', 'F1 P1:unit', 'not seen to pass'],
    ['a pass on another branch', 'F1 P1/release', 'not seen to pass'],
    ['a retest that skipped the test', 'F1 A1', 'not seen to pass'],
    ['a retest that failed in its tests', 'F1 S1', 'not seen to pass'],
    ['passes of a batch’s PRs alone', 'P1 P2 F1+2 P1 P2', 'not seen to pass'],
    ['failing on many PRs', 'F1 P1b F2 P2b F3 P3b F4 P4b', 'not seen to pass'],
    ['an earlier pass on an older base', 'P1@a F1@b', 'only earlier'],
    ['commits that needed a newer base', 'F1@a F1@b P1@c', 'failed repeatedly'],
    ['merged code with no pass since', 'P@a F@a', 'since'],
    ['merged code with no pass before', 'F P', 'before'],
    ['green runs of other merged commits', 'G F G', 'since'],
    ['PRs that pass around merged code', 'P1 F P2', 'since'],
  ])('not proven by %s', (_, text, missing) => {
    const { verdict, occurrences } = judged(text);
    expect(verdict).toBe('suspect');
    for (const occurrence of occurrences) {
      expect(occurrence).toMatchObject({ proof: null, missing: expect.stringContaining(missing) });
    }
  });
});

describe('breakages', () => {
  test.each([
    ['four failures of merged code', 'P F*4', 'broken'],
    ['three are too few', 'P F*3', 'suspect'],
    ['four failures across three PRs', 'P9 F1 F2 F3 F1', 'broken'],
    ['two PRs are too few', 'P9 F1*3 F2*3', 'suspect'],
    ['a batch counts as no PR', 'P9 F1 F2 F3+4 F3+4+5', 'suspect'],
    ['one failure of merged code does not make one PR’s bug a breakage', 'P F1*5 F', 'suspect'],
    ['the streak runs across jobs', 'F1:a F2:b F:c F3:a', 'broken'],
    ['a job that it never affects does not interrupt it', 'F P:b F P:b F P:b F P:b', 'broken'],
    ['nor does a job where it is only flaky', 'P:b*20 F1:b P1:b F P:b F P:b F P:b F P:b', 'broken'],
    ['nor does another branch', 'F/old P F/old P F/old P F/old P', 'broken'],
    ['branches do not add up', 'F F/old F F/old', 'suspect'],
    ['a green run interrupts it', 'F F G F F', 'suspect'],
    ['a run that got as far as its tests interrupts a job’s', 'F F S F F', 'suspect'],
    ['a pass on an older base does not', 'P@a F@b F@c P@a F@d F@e', 'broken'],
    ['a frequent flake explains a streak', 'P F P F P F P F P F*5', 'flaky'],
    ['but not a long one', 'P F P F P F P F P F*10', 'broken'],
    ['a rare flake does not', 'P*50 F P*50 F*4', 'broken'],
    ['a common mistake explains several PRs in a row', `${'F1 P1b*9 F2 P2b*9 P3*9 P4*9'} F5 F6 F7 F7`, 'suspect'],
    ['an earlier breakage explains nothing', 'P F*20 P P F*4', 'broken'],
    ['the fix passes before it merges', 'P F1 F2 F3 F4 P9 P9', 'broken'],
    ['skipping the test ends nothing', 'P F*4 K G K*50 +2d', 'broken'],
    ['deleting it does, after a day', 'P F*4 A A +1d', 'resolved'],
    ['but not at once', 'P F*4 A G A*50', 'broken'],
    ['nor by one run that lacks it', 'P F*4 A +2d', 'broken'],
    ['nor on another branch', 'P F*4 A/old A/old +2d', 'broken'],
    ['nor if it has come back as skipped', 'P F*4 A A K +2d', 'broken'],
    ['two passes of merged code end it', 'P F*4 P P', 'resolved'],
    ['one may be luck', 'P F*4 P', 'broken'],
    ['and is, when it fails again', 'P F*4 P F P F', 'broken'],
    ['a failure on a base from before the fix says nothing against it', 'P F*3 F@x P@y F1@x P@z', 'resolved'],
    ['late passes on a base older than its newest failure end nothing', 'P F@a F@b F@c F@d P1@b P2@c', 'broken'],
    ['nor do passes of a job that it hardly touched', 'P F F1:b F F F P1@new:b P2@new:b P3@new:b', 'broken'],
    ['one author’s PRs are one witness', 'P9 F1~eve F2~eve F3~eve F4~eve F5~ann', 'suspect'],
    ['passes of two PRs end it', 'P F*4 P8 P9', 'resolved'],
    ['such a job does not prolong it either', 'P F F1:b F F F P P', 'resolved'],
    ['retests after the fix prove nothing', 'P9@a F1@b F2@b F3@b F1@b P1@c P2@c P3@c', 'resolved'],
    ['nor do they after the fix’s own pass', 'P*20 F1@b P9@b F2@b F3@b F4@b F5@b P9@b F6@b P1@c P6@c', 'resolved'],
    ['a failure with no proof does not revive it', 'P F*4 P P F1', 'resolved'],
    ['a proven one does', 'P F*4 P P F1 P1', 'flaky'],
    ['a flake of its own outlasts it', 'F1 P1 P*30 F2 P2 P*30 F*5 P P', 'flaky'],
    ['so does a flake on another branch', 'F1/old P1/old P*30 F*5 P P', 'flaky'],
  ])('%s', (_, text, verdict) => {
    expect(judged(text).verdict).toBe(verdict);
  });

  test('names the last good and the first bad base', () => {
    expect(judged('P@a P1@b P@x/old F2@c F@d F@e F@f').breakage).toMatchObject({
      length: 4,
      lastGood: { base: 'b' },
      firstBad: { base: 'c' },
      endedAt: null,
      unsupported: false,
    });
  });

  test('each branch has its own', () => {
    expect(judged('P@a P@x/old F*4 F/old*4').breakages).toMatchObject([
      { isOngoing: true, lastGood: { base: 'a' } },
      { isOngoing: true, lastGood: { base: 'x' } },
    ]);
  });

  const ARM = 'P F:arm P F:arm P F:arm P F:arm';
  const since = (time: number) => ({ watches: story(ARM).watches.map((watch) => ({ ...watch, since: time })) });
  test.each([
    ['the record begins with its first failure', ARM, since(START), false],
    ['the record begins two days before the job', ARM, since(START - 2 * DAY), true],
    ['earlier runs may have been pruned', ARM, { keptSince: START }, false],
    ['only events bring the job in', ARM, { watches: [] }, false],
    ['it passes nowhere', 'F*4', {}, false],
    ['the job ran without the test before', 'A F*4', { watches: [] }, true],
    ['the job skipped the test before', 'K F*4 P:unit', {}, false],
  ])('whether it is known never to have passed when %s', (_, text, changes, unsupported) => {
    expect(judged(text, changes).breakage).toMatchObject({ lastGood: null, unsupported });
  });

  test('a job where it never passed is unsupported', () => {
    const { breakage, summary } = judged('P F:arm P F:arm P F:arm P F:arm');
    expect(breakage).toMatchObject({ jobs: ['arm'], lastGood: null, unsupported: true });
    expect(summary).toBe('It failed all 4 runs on one job, and has never passed there.');
  });
});

describe('witnesses', () => {
  test.each([
    ['two authors’ retests', 'F1~ann P1~ann F2~bob P2~bob', 'flaky', 2],
    ['one author’s retests', 'F1~eve P1~eve F2~eve P2~eve', 'flaky', 1],
    ['one author’s retries', 'R1~eve R2~eve', 'flaky', 1],
    ['two PRs on a bad base that pass after its revert', 'P9@a F1@b F2@b P1@c P2@c', 'suspect', 1],
    ['though the revert passed on it', 'P9@a F1@b F2@b P8@b P1@c P2@c', 'suspect', 1],
    ['on two bad bases in a row', 'P9@a F1@b F2@c P1@d P2@d', 'suspect', 1],
    ['a periodic and a PR on its base', 'P@a F@b F1@b P@c P1@c', 'suspect', 1],
    ['two PRs on a base that has passed', 'P9@b F1@b F2@b P1@c P2@c', 'flaky', 2],
    ['two PRs with a pass between their bases', 'F1@a P1@b F2@c P2@d', 'flaky', 2],
    ['three periodics over two branches', 'F P +1d F +1d F/old', 'flaky', 3],
    ['or on jobs that seldom run', 'F:a +4d F:b +4d F/old', 'flaky', 3],
    ['but not at one time', 'F:a F:b F/old', 'suspect', 2],
    ['five PRs that nobody retested', 'F1 P11 F2 P12 F3 P13 F4 P14 F5 P15 +1d', 'flaky', 5],
    ['before their authors have had time to push', 'F1 P11 F2 P12 F3 P13 F4 P14 F5 P15', 'suspect', 5],
    ['five that a push mended', 'F1 P1b F2 P2b F3 P3b F4 P4b F5 P5b +1d', 'suspect', 0],
    ['a monitor that only ever warns', 'W P W1 P W2 W', 'suspect', 0],
    ['one that has also turned a run red', 'W P F P W1', 'flaky', 3],
  ])('%s', (_, text, verdict, independentFailures) => {
    expect(judged(text)).toMatchObject({ verdict, independentFailures });
  });

  test('a test that has run in one author’s PRs alone is not merged', () => {
    expect(judged('R1~eve R2~eve P3~eve').onlyInPull).toBe(1);
    expect(judged('R1~eve P3~ann').onlyInPull).toBeNull();
  });
});

describe('resolution', () => {
  // 5 failures in 11 runs: the lower bound is 0.213, and 0.787^20 is the first power under 0.01.
  const FLAKE = 'P F P F P F P F P P F';

  test('takes the passes in which the old rate would have shown', () => {
    expect(judged(`${FLAKE} P*19`).verdict).toBe('flaky');
    expect(judged(`${FLAKE} P*20`).resolution).toEqual({ kind: 'passes', passesSince: 20, passesNeeded: 20 });
  });

  test.each([
    ['the old rate outlives the window', `${FLAKE} P +20d P*19`, 'resolved'],
    ['being skipped is not passing', `${FLAKE} P A*100`, 'flaky'],
    ['nor is a green run that names no passes', `${FLAKE} P G*100`, 'flaky'],
    ['one PR’s reruns are not enough', `${FLAKE} P P1*100`, 'flaky'],
    ['nor are passes where it never failed', `${FLAKE} P P:unit*100`, 'flaky'],
    ['nor are passes on a branch that has the fix, for one that lacks it', `P/old F/old P/old ${FLAKE} P*60`, 'flaky'],
    ['a PR’s own bug does not revive it', `${FLAKE} P*20 F1*6`, 'resolved'],
    ['an old proof does not vouch for a new failure', `${FLAKE} P*20 F1`, 'suspect'],
    ['a new proof revives it', `${FLAKE} P*20 F1 P1`, 'flaky'],
    ['passes of other PRs do not resolve a suspect', 'F1 F2 P*200', 'suspect'],
    ['a red run that was not read may have been it', `${FLAKE} P U P*40`, 'flaky'],
    ['so may one from before its last failure, which would change its rate', `U ${FLAKE} P*40`, 'flaky'],
    ['29 quiet days are too few', 'F1 P1 +29d', 'flaky'],
  ])('%s', (_, text, verdict) => {
    expect(judged(text).verdict).toBe(verdict);
  });

  test.each(['F1 P1', 'F1', 'F*5'])('%s goes quiet after 30 days, which claims no proof', (text) => {
    expect(judged(`${text} +30d`)).toMatchObject({
      verdict: 'resolved',
      resolution: { kind: 'quiet', days: 30 },
      summary: expect.stringContaining('does not prove'),
    });
  });
});

test.each([
  ['on the day that it stopped may be from before, and do not retire it', 0.5, 'broken'],
  ['on a later day retire it', 1.5, 'resolved'],
])('passes in other jobs than a broken one %s', (_, days, verdict) => {
  const lastAt = START + days * DAY;
  const passes = [{ job: 'unit', branch: 'main', passes: 12, weight: 12, lastAt, onMergedCode: true, someAuthors: [] }];
  expect(judged('P F*4 +2d', { elsewhere: { failures: [], passes } }).verdict).toBe(verdict);
});
