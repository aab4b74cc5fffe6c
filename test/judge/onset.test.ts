import { describe, expect, test } from 'vitest';
import { onsetToShow } from '../../src/explain/history/onset.js';
import { onsetOf, periodOfRates } from '../../src/judge/onset.js';
import { leadsWithInfrastructure, suspectCommits } from '../../src/judge/suspect-commits.js';
import { seededRandom } from '../support/prow-history.js';
import { judged, story } from './story.js';

/** 14 failures in 47 runs. */
const BOUT = `${'F P P '.repeat(9)} ${'F P P P '.repeat(4)} F P P P`;

describe('an onset', () => {
  test('is where the rate, the passes needed and the rank are measured from', () => {
    const [began, always] = [judged(`P*150 +11d ${BOUT}`), judged(`+11d ${BOUT}`)];
    expect(began.onset).toMatchObject({ firstFailure: { build: '151' }, passesBefore: 150, quietBase: 'commit150' });
    expect(began.rate).toMatchObject({ failures: 14, executions: 47 });
    expect(began.progress.needed).toBe(always.progress.needed);
    expect([periodOfRates(began), periodOfRates(always)]).toEqual(['since 2026-05-13', 'in 14 days']);
    const steady = judged('P*4 F P*5 +0.3d '.repeat(36));
    expect([steady.rate.rate, steady.onset]).toEqual([0.1, undefined]);
    expect(began.rank).toBeGreaterThan(steady.rank);
  });

  test.each([
    ['two passes are where the record began', `P P ${BOUT}`],
    ['two failures may share a mishap', 'P*2000 F P F P'],
    ['so may failures in a row', 'P*500 F F P F P'],
    ['or those of one PR', 'P*500 F1 P1 F1 P1 F1 P1 F2 P2'],
    ['one author steers nothing', 'P*500 F1~eve P1~eve F2~eve P2~eve F3~eve P3~eve F4~eve P4~eve'],
    ['the passes are of another job', `P:unit*500 ${BOUT} F:unit`],
    ['or of another branch', `P/old*500 ${BOUT}`],
    ['or are one PR’s reruns', 'P1*500 F P P F P P F P'],
    ['or may not have had the test', `G*500 ${BOUT}`],
    ['it has hidden for as long before', `F P*150 ${BOUT}`],
    ['a breakage has its own start', 'P*150 F P F P F P F*30'],
  ])('there is none if %s', (_, text) => {
    expect(judged(text).onset).toBeUndefined();
  });

  test('passes before a run that was not read show nothing', () => {
    const text = `P*150 ${BOUT}`;
    expect(judged(text, { unread: [{ ...story(text).executions[147].run, unsampled: false }] }).onset).toBeUndefined();
  });

  test('outlasts the passes after a fix, and an unproven failure then revives nothing', () => {
    expect(judged(`P*150 ${BOUT} P*900`)).toMatchObject({ verdict: 'resolved', onset: { passesBefore: 150 } });
    expect(judged(`P*150 ${BOUT} P*25 F1`).verdict).toBe('suspect');
  });

  test('is hardly ever seen in a flake that was there all along', () => {
    const random = seededRandom(7);
    const { executions } = story('P*120');
    const found = Array.from({ length: 1500 }, () => {
      const rate = 0.02 + random() * 0.1;
      return onsetOf(
        executions.map((each) => (random() < rate ? { ...each, outcome: 'failed' } : each)),
        [],
      );
    });
    expect(found.filter(Boolean).length).toBeLessThanOrEqual(4);
  });
});

describe('suspected commits', () => {
  test.each([
    ['write /var/lib/kubelet/pods: No space left on device', '', true],
    ['Timed out after 90.000s.', 'The kubelet logged `No space left on device`.', true],
    ['failed calling webhook "vpod.kb.io": connection refused', '', false],
    ['Timed out after 90.000s.', 'The controller logged `bad spec`.', false],
  ])('whether the infrastructure is at fault for %s %s', (message, text, want) => {
    expect(leadsWithInfrastructure({}, message, [{ findings: text ? [{ text }] : [] }])).toBe(want);
  });

  test('are those of a breakage or an onset, unless it is', () => {
    const [broken, began] = [judged('P@aaaaaaa F@bbbbbbb F*3'), judged(`P*150 P@aaaaaaa F@bbbbbbb P ${BOUT}`)];
    const range = { from: 'aaaaaaa', to: 'bbbbbbb' };
    expect([suspectCommits(broken, broken.breakage), suspectCommits(began)]).toEqual([range, range]);
    expect(suspectCommits({ ...broken, pointsToInfrastructure: true }, broken.breakage)).toBeNull();
    const background = { onset: { ...began.onset, commits: { total: 2, latest: [] } } };
    expect(onsetToShow(began, background)).toMatchObject({ range, commits: { total: 2 } });
    expect(onsetToShow({ ...began, pointsToInfrastructure: true }, background)).toMatchObject({
      range: null,
      commits: null,
    });
    expect(onsetToShow(judged(BOUT), background)).toBeNull();
  });
});
