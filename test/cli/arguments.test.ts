import { expect, test } from 'vitest';
import { parseTime, wholeNumber } from '../../src/cli/arguments.js';
import { DAY } from '../../src/model/time.js';

test.each([
  ['2026-05-22', '2026-05-22T00:00:00Z'],
  ['2026-05-22T10:13:05.250Z', '2026-05-22T10:13:05.250Z'],
  ['2026-05-22T12:13:00+02:00', '2026-05-22T10:13:00Z'],
  ['2026-05-22T12:13:00 02:00', '2026-05-22T10:13:00Z'],
  ['2026-05-22 10:13', '2026-05-22T10:13:00Z'],
  ['2026-05-22T10:13Z', '2026-05-22T10:13:00Z'],
])('%s is %s', (text, instant) => {
  expect(parseTime(text)).toBe(Date.parse(instant));
});

test('an age counts back from now', () => {
  expect(Math.round((Date.now() - parseTime('2w')) / DAY)).toBe(14);
});

test.each(['yesterday', '01/02/2026', '2026-02-30', '14', ''])('"%s" is no time', (text) => {
  expect(() => parseTime(text)).toThrow('Give a time like');
});

test.each(['-1', '1.5', '11', 'x'])('"%s" is no whole number up to 10', (text) => {
  expect(() => wholeNumber(0, 10)(text)).toThrow('from 0 to 10');
});
