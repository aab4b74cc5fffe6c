import { z } from 'zod';
import { DAY, HOUR, type Instant, MINUTE } from '../model/time.js';

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const isoTime = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

/** An ISO date or time, in UTC unless it says otherwise, or an age such as `14d`. Null for anything else. */
export function readTime(text: string, now: Instant): Instant | null {
  const [, amount, unit] = /^(\d{1,4})([mhdw])$/.exec(text) ?? [];
  if (unit) return now - Number(amount) * (UNITS[unit] ?? 0);
  // People put a space for the T, and a URL turns an offset's plus into one.
  const spelled = text
    .trim()
    .replace(/^([\d-]{10}) /, '$1T')
    .replace(/ (?=\d\d:\d\d$)/, '+');
  const zoned = /T[\d:.]+$/.test(spelled) ? `${spelled}Z` : spelled;
  return isoTime.safeParse(zoned).success ? Date.parse(zoned) : null;
}
