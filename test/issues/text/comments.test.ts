import { expect, test } from 'vitest';
import { renderAdoptionComment, renderStateComment } from '../../../src/issues/text/index.js';
import { breakage, options, report, run, SPEC, sample, sha } from './reports.js';

const fix = { commit: sha('f'), pull: 77 };
const say = (change, judged = {}, samples?) =>
  renderStateComment(change, report(samples, judged), options()).replace(/\[([^[\]\n]*)\]\(https:[^)]*\)/g, '$1');

test('an adoption gives the evidence, and claims nothing of the issue', () => {
  const comment = renderAdoptionComment(report(), options());
  for (const part of [SPEC, '**2 of 400**', 'Workload did not finish', 'never edits or closes']) {
    expect(comment).toContain(part);
  }
  expect(comment).not.toContain('<!--');
});

test('a reopening names the fix, and shows only the runs that came back', () => {
  const samples = [sample(4, { message: 'on an old base' }), sample(2, { message: 'after the fix' })];
  const comment = say({ kind: 'reopen', runs: [run(2)], fix }, {}, samples);
  expect(comment).toContain('failed again in 1 run whose base contains the fix, PR 77 (`fffffff`).');
  expect(comment).toMatch(/PR 102.*after the fix/s);
  expect(comment).not.toMatch(/PR 104|on an old base/);
});

test.each([
  {
    change: { kind: 'reopen', runs: [run(2), run(0)], fix: null },
    want: '2 runs that started after this issue was closed',
  },
  {
    change: { kind: 'backport', branch: 'release-1', run: run(2), fix },
    want: 'still fails on `release-1`, where no backport of PR 77 (`fffffff`) was found',
  },
  {
    change: { kind: 'close' },
    judged: { resolution: { kind: 'passes', passesSince: 1500, passesNeeded: 1400 } },
    want: 'passed 1,500 times since its last failure on 2026-05-22. At its earlier rate, 1,400 runs would have shown it',
  },
  { change: { kind: 'close' }, judged: { resolution: { kind: 'quiet', days: 30 } }, want: 'does not prove it fixed' },
  {
    change: { kind: 'close' },
    judged: { resolution: { kind: 'breakage-ended', passesSince: 3 } },
    want: 'the breakage has ended. It has passed 3 times since.',
  },
  {
    change: { kind: 'verdict', from: 'flaky' },
    judged: { verdict: 'broken', breakage: breakage() },
    want: '5 failures in a row since 2026-05-22 10:00 UTC',
  },
  { change: { kind: 'verdict', from: 'broken' }, want: 'no longer fails every time' },
  { change: { kind: 'duplicate', of: 12 }, want: 'Duplicate of #12' },
])('$change.kind: $want', ({ change, judged, want }) => {
  expect(say(change, judged)).toContain(want);
});
