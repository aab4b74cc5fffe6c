import { expect, test } from 'vitest';
import { coverageOf } from '../../src/issues/coverage.js';
import { fixOutcome } from '../../src/issues/fix.js';
import { stoppedFor } from '../judge/story.js';
import { situation } from './situations.js';

/** It takes 20 passes to rule out luck. */
const FLAKE = 'P F P F P F P F P P F P@old';
const OLD = { 'main@old': 'predates', 'old@r': 'unported' };

function outcomeOf(text: string, history = {}) {
  const facts = situation(text, 'fixed', { standings: OLD, history });
  const { title, detail } = fixOutcome(facts.judgement, coverageOf(facts), facts.now);
  return `${title}: ${detail}`;
}

test.each([
  ['too few passes', `${FLAKE} P@fix*5 +1d`, /^The fix holds so far: .*: 5 of 20; about four more days\.$/],
  ['enough passes', `${FLAKE} P@fix*20`, /^The fix worked: In all, it has passed 20 runs with the fix/],
  ['green runs that did not run the test', `${FLAKE} A@fix G`, /: 0 of 20\.$/],
  ['a failure on an old base', `${FLAKE} P@fix*3 R1@old`, /^The fix holds so far.*: 3 of/],
  ['enough passes, and then one on an old base', `${FLAKE} P@fix*90 R1@old`, /^The fix worked: It has passed 90 runs/],
  ['a failure that may be its PR’s', `${FLAKE} P@fix*3 F5@fix`, /^Not known yet.*: 0 of/],
  ['a failure that was not compared', `${FLAKE} P@fix*3 R@x`, /^Not known yet/],
  ['a red run that was not read', `${FLAKE} P@fix U P*30`, /^Not known yet.*have not been read/],
  ['a failure with the fix', `${FLAKE} P@fix R@fix`, /^The fix did not hold/],
  ['a return that has ended', `${FLAKE} P@fix R@fix P*60`, /^It came back, then went quiet/],
  ['a failure on a release branch', `${FLAKE} P@fix R@r/old`, /needs a backport: .* old/],
  ['a breakage that has passed once', 'P F*9 P@fix', /^The fix holds so far: .*1 of 2/],
  ['a breakage that has ended', 'P*50 F*4 P@fix P', /^The fix worked: [^;]*$/],
  ['a month of silence', `${FLAKE} P@fix +30d`, /^It has stopped, but the fix is not proven: [^;]*$/],
])('%s', (_, text, expected) => {
  expect(outcomeOf(text)).toMatch(expected);
});

test.each([
  ['too few passes', `${FLAKE} P@fix*5 +3d`],
  ['enough passes', `${FLAKE} P@fix*20 +3d`],
  ['a breakage that has ended', 'P*50 F*4 P@fix P +3d'],
])('after %s, a fix is not said to hold while its jobs are not watched', (_, text) => {
  expect(outcomeOf(text, stoppedFor(2, text))).toMatch(/^Not known yet/);
});
