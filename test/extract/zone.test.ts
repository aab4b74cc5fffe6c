import { expect, test } from 'vitest';
import { inZoneOfRun } from '../../src/extract/zone.js';
import { HOUR, MINUTE } from '../../src/model/time.js';

const START = Date.parse('2026-08-18T20:40:00Z');
const FAILED = START + 15 * MINUTE;

test.each([
  ['UTC stays', 0, 20, FAILED],
  ['UTC+9 is moved', 9, 20, FAILED],
  ['UTC-7 is moved', -7, 50, FAILED],
  ['UTC+5:30 is moved', 5.5, 20, FAILED],
  ['a run so long that two zones fit gives no time', 9, 120, null],
  ['another clock altogether stays as printed', 1000, 20, FAILED + 1000 * HOUR],
])('%s', (_, zone, minutes, want) => {
  const printed = FAILED + zone * HOUR;
  const failure = { startedAt: printed - 10 * MINUTE, failedAt: printed, steps: [{ text: 'waiting', at: printed }] };
  expect(inZoneOfRun([failure], { startedAt: START, finishedAt: START + minutes * MINUTE })).toEqual([
    { startedAt: want && want - 10 * MINUTE, failedAt: want, steps: [{ text: 'waiting', at: want }] },
  ]);
});
