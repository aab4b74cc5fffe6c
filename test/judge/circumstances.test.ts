import { describe, expect, test } from 'vitest';
import { judged, ruling } from './story.js';

/** The words for PRs `from` to `to`, with `#` for each number. */
const each = (from: number, to: number, words: string) =>
  Array.from({ length: to - from + 1 }, (_, index) => words.replaceAll('#', String(from + index))).join(' ');
const expectVerdict = (_: string, text: string, verdict: string) => expect(judged(text).verdict).toBe(verdict);

describe('a branch that is tested by itself', () => {
  test.each([
    ['stale branches are no breakage and no flake', `${each(1, 6, 'F#^push:push P#')} +2d`, 'suspect'],
    ['a re-run of one still proves a flake', 'R1^push:push', 'flaky'],
    ['its passes end no breakage', `F9^push:push P F*4 ${each(1, 3, 'P#^push:push P#^push')}`, 'broken'],
    ['a pass of the merge is no retest of an unknown checkout', 'F1@unknown P1', 'suspect'],
    ['nor the other way round', 'F1 P1@unknown', 'suspect'],
  ])('%s', expectVerdict);

  test('suffers from a breakage only while that lasts', () => {
    const { failures } = ruling('P F*4 F1^push:push P P F2^push:push');
    expect(failures.slice(-2).map(({ attribution }) => attribution)).toEqual(['breakage', 'unproven']);
  });
});

describe('failures on every fork', () => {
  const forks = (base: string, from = 1) => each(from, from + 5, `F#^fork@${base}`);
  test.each([
    ['are for lack of secrets where their base passed', `P@a ${forks('a')} +2d`, 'suspect'],
    ['or where others pass meanwhile', `${each(1, 6, 'F#^fork@b# P1#@b#')} +2d`, 'suspect'],
    ['also with no bases to go by', `${each(1, 6, 'F#^fork@unknown P1#@unknown')} +2d`, 'suspect'],
    ['also if forks passed before it needed them', `P20^fork@a P@b ${forks('b')} +2d`, 'suspect'],
    ['and after it has learned to do without', `P@a ${forks('a')} +2d P@b P20^fork@b P21^fork@b`, 'suspect'],
    ['are a breakage if only an earlier base passed', `P@a ${forks('b')}`, 'broken'],
    ['or if nothing has secrets', forks('a'), 'broken'],
    ['or if merged code fails too', `P@a F@b ${forks('b')}`, 'broken'],
    ['which the pass of its fix does not explain away', `P@a ${forks('b')} P30@b ${forks('b', 7)}`, 'broken'],
    ['nor its end', `P@a ${forks('b')} P@c F1^fork@b P@d P@e`, 'resolved'],
    ['a flake passes on some forks', `${each(1, 6, 'F#^fork P1#^fork P2#')} +2d`, 'flaky'],
  ])('%s', expectVerdict);
});

describe('the merge queue', () => {
  test.each([
    ['is broken when PRs fail there one after another', `P ${each(1, 8, 'F#^queue')}`, 'broken'],
    [
      'but not by one PR that others are queued behind',
      'P F1^queue F2^queue@1a F3^queue@2a F4^queue@3a F5^queue@4a +2d',
      'suspect',
    ],
    ['nor by one author', `P ${each(1, 8, 'F#~eve^queue')}`, 'suspect'],
    ['shows no flake in what authors mend', `${each(1, 6, 'F#a^queue P#b^queue')} +2d`, 'suspect'],
  ])('%s', expectVerdict);
});

describe('one author', () => {
  test.each([
    ['who can push is a witness with each PR', 'R#~ada^maintainer', 3],
    ['who cannot is one witness', 'R#~eve', 1],
  ])('%s', (_, words, witnesses) => {
    expect(judged(each(1, 3, words))).toMatchObject({ independentFailures: witnesses, hasSoleAuthor: witnesses === 1 });
  });

  test.each([
    ['several PRs, while others pass unnamed', `G ${each(1, 4, 'F#~eve G#~eve')}`, null],
    ['one PR', 'G F1~eve G1~eve', 1],
    ['several PRs, while others lack the test', `A ${each(1, 4, 'F#~eve G#~eve')}`, 1],
  ])('has a test of its own, by failures on %s', (_, text, pull) => {
    expect(judged(text).onlyInPull).toBe(pull);
  });
});
