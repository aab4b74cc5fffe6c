/** Milliseconds since the Unix epoch. */
export type Instant = number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');
