import { expect, test } from 'vitest';
import { progressOnPull } from '../../src/judge/pull-progress.js';
import { judged, story } from './story.js';

/** It takes 20 passes to rule out luck. */
const FLAKE = 'P1 F1 P1 F2 P2 F3 P3 F4 P4 P5 F5';
const NIGHTLY = 'P:n F:n P:n F:n P:n F:n P:n F:n P:n P:n F:n P:n';

function onPull(before: string, ofPull: string, gaps = []) {
  // A story keeps only the runs of the jobs that have failed.
  const everywhere = 'F:e2e F:other F:unit';
  const executions = story(`${before} ${ofPull} ${everywhere}`).executions.slice(0, -3);
  return progressOnPull(judged(before), executions, { number: 7, head: '7a', gaps });
}

test.each([
  [
    'too few passes',
    FLAKE,
    'P7*3',
    { state: 'waiting', passes: 3, failures: 0, needed: 20, missing: 17, skipped: false },
  ],
  ['enough, beyond what a rate takes of one PR', FLAKE, 'P7*20', { state: 'proven', passes: 20 }],
  ['a failure and a green retest', FLAKE, 'F7 P7*20', { state: 'failed', failures: 1 }],
  ['a failure that a retry hid, on another job', FLAKE, 'R7:other P7', { state: 'failed', failures: 1 }],
  ['runs of an earlier push, of a batch and of another PR', FLAKE, 'F7b P7b P7+8 P8 P7', { passes: 1, failures: 0 }],
  ['a job that skips it', FLAKE, 'K7 K7', { state: 'skipped', skipped: true, skippedBy: ['e2e'], counting: [] }],
  ['one that no longer does', FLAKE, 'K7 P7', { state: 'waiting', skipped: false }],
  ['green runs that do not name it', FLAKE, 'G7 A7', { state: 'not-run', passes: 0 }],
  [
    'passes where it never failed',
    FLAKE,
    'P7:other*30',
    { state: 'not-run', otherPasses: 30, counting: [{ job: 'e2e' }] },
  ],
  ['a flake of a job that tests no PR', NIGHTLY, 'P7*2 K7:unit', { state: 'waiting', passes: 2, skippedBy: [] }],
  ['a breakage', 'P*9 F*5', 'G7 P7', { state: 'proven', needed: 2 }],
])('%s', (_, before, ofPull, want) => {
  expect(onPull(before, ofPull)).toMatchObject(want);
});

test('luck is not ruled out while a run is unread', () => {
  expect(onPull(FLAKE, 'P7*20', [{ kind: 'unread' }]).state).toBe('unknown');
});

test('the passes of a fix that has not merged do not resolve its flake', () => {
  const text = `${FLAKE} P7*10 P8*10`;
  expect(judged(text).verdict).toBe('resolved');
  expect(judged(text, { citingPulls: [7] })).toMatchObject({ verdict: 'flaky', progress: { passes: 10 } });
});
