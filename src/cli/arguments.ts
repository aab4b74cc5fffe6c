import { InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { DAY, HOUR, type Instant, MINUTE } from '../model/time.js';

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const isoTime = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

/** An ISO date or time, in UTC unless it says otherwise, or an age such as `14d`. */
export function parseTime(text: string): Instant {
  const [, amount, unit] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(amount) * (UNITS[unit] ?? 0);
  const spelled = text.trim().replace(' ', 'T');
  const zoned = /T[\d:.]+$/.test(spelled) ? `${spelled}Z` : spelled;
  if (isoTime.safeParse(zoned).success) return Date.parse(zoned);
  throw new InvalidArgumentError('Give a time like 2026-05-22, 2026-05-22T10:00:00Z, 36h or 14d.');
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}
