import { expect, test } from 'vitest';
import { fixOutcome } from '../../src/advice/fix-outcome.js';
import type { IssueLink } from '../../src/model/issue.js';
import type { Judgement } from '../../src/model/judgement.js';
import { DAY } from '../../src/model/time.js';

const FIXED_AT = Date.parse('2026-05-20T12:00:00Z');
const byDay = ['2026-05-20', '2026-05-21', '2026-05-22'].map((day) => ({ day, failures: 0, executions: 10 }));
const passes = { verdict: 'resolved', resolution: { kind: 'passes', passesSince: 80, passesNeeded: 60 } };

test.each([
  ['too few passes', {}, {}, /^The fix holds so far: No failure in 20 executions/],
  ['enough passes', {}, passes, /^The fix worked: .* 80 times/],
  ['mere silence is no proof', {}, { verdict: 'resolved', resolution: { kind: 'quiet', days: 30 } }, /holds so far/],
  ['a later failure that proves nothing', {}, { lastSeen: FIXED_AT + DAY }, /^Not known yet/],
  ['a recurrence', { recurredAt: FIXED_AT + DAY }, {}, /^The fix did not hold: It has failed on code that has the fix/],
  ['a recurrence before this fix', { recurredAt: FIXED_AT - DAY }, passes, /^The fix worked/],
  ['a recurrence that ended', { recurredAt: FIXED_AT + DAY }, passes, /^It came back, then went quiet/],
  ['a release branch without it', { needsBackport: ['release-1'] }, {}, /needs a backport: .* release-1/],
])('%s', (_, issue, judgement, expected) => {
  const { title, detail } = fixOutcome(
    FIXED_AT,
    { recurredAt: null, needsBackport: [], ...issue } as IssueLink,
    { verdict: 'flaky', lastSeen: FIXED_AT - DAY, resolution: null, byDay, ...judgement } as Judgement,
  );
  expect(`${title}: ${detail}`).toMatch(expected);
});
