import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTime } from '../../src/config/time-text.js';
import { ago, date, dateAndTime } from '../../src/http/pages/format.js';
import { day, minute } from '../../src/model/phrases.js';
import { DAY, MINUTE } from '../../src/model/time.js';

const NOW = Date.parse('2026-01-10T12:00:00Z');

test.each([
  ['22 Dec', '2025-12-22T00:00Z'],
  ['12 jan', '2026-01-12T00:00Z'],
  ['May 22, 2024', '2024-05-22T00:00Z'],
  ['2 September 2025 10:13', '2025-09-02T10:13Z'],
  ['2025-05-22 10:13+02:00', '2025-05-22T08:13Z'],
  [ago(NOW - 3 * DAY, NOW), '2026-01-07T12:00Z'],
  [ago(NOW - DAY, NOW), '2026-01-09T12:00Z'],
  [ago(NOW - 5 * MINUTE, NOW), '2026-01-10T11:55Z'],
])('%s', (text, time) => {
  expect(readTime(text, NOW)).toBe(Date.parse(time));
});

test.each(['31 Feb', '22 Mai', '22', 'May', '5/6/2026', '3 months', '22 May 25:00', ''])('%j is no time', (text) => {
  expect(readTime(text, NOW)).toBeNull();
});

test('whatever a page prints of the last ten months reads back', () => {
  const times = fc.integer({ min: 0, max: 300 * 24 * 60 }).map((minutes) => NOW - minutes * MINUTE);
  const readsBack = (at: number) => {
    const printed = [dateAndTime(at), `${minute(at)} UTC`, date(at), day(at)];
    expect(printed.map((text) => readTime(text, NOW))).toEqual([at, at, at - (at % DAY), at - (at % DAY)]);
  };
  fc.assert(fc.property(times, readsBack), { seed: 1 });
});
