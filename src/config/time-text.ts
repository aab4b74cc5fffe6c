import { z } from 'zod';
import { DAY, HOUR, type Instant, MINUTE, MONTH_NAMES } from '../model/time.js';

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const AGE = /^(\d{1,4}) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$/;
const NAMED_DATE = /^(?:(\d\d?) ([a-z]{3,9})|([a-z]{3,9}) (\d\d?)),?(?: (\d{4}),?)?( \d\d:\d\d(?::\d\d)?)?$/i;
/** A date with no year is in the past, but the end of a period may lie a little ahead. */
const MAX_AHEAD = 31 * DAY;

const isoTime = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

function readIsoTime(text: string): Instant | null {
  // People put a space for the T, and a URL turns an offset's plus into one.
  const spelled = text.replace(/^([\d-]{10}) /, '$1T').replace(/ (?=\d\d:\d\d$)/, '+');
  const zoned = /T[\d:.]+$/.test(spelled) ? `${spelled}Z` : spelled;
  return isoTime.safeParse(zoned).success ? Date.parse(zoned) : null;
}

/** `22 May`, `May 22, 2026` or `22 May 10:13`. */
function readNamedDate(text: string, now: Instant): Instant | null {
  const [, dayFirst, monthLast, monthFirst, dayLast, year, clock = ''] = NAMED_DATE.exec(text) ?? [];
  const [day, name] = [dayFirst ?? dayLast, (monthLast ?? monthFirst)?.toLowerCase()];
  if (!day || !name) return null;
  const month = MONTH_NAMES.findIndex((each) => each.toLowerCase().startsWith(name)) + 1;
  const inYear = (each: number): Instant | null =>
    readIsoTime(`${each}-${String(month).padStart(2, '0')}-${day.padStart(2, '0')}${clock}`);
  if (year) return inYear(Number(year));
  const latestYear = new Date(now + MAX_AHEAD).getUTCFullYear();
  return [latestYear, latestYear - 1].map(inYear).find((time) => time !== null && time <= now + MAX_AHEAD) ?? null;
}

/**
 * A time as ISO 8601 or our pages spell it, in UTC unless it says otherwise, or an age such as `14d` or `3 days ago`.
 * Null for anything else.
 */
export function readTime(text: string, now: Instant): Instant | null {
  const spelled = text.trim().replace(/\s+/g, ' ').replace(/ UTC$/i, '');
  const [, amount, unit] = AGE.exec(spelled) ?? [];
  if (unit) return now - Number(amount) * (UNITS[unit.charAt(0)] ?? 0);
  return readIsoTime(spelled) ?? readNamedDate(spelled, now);
}
