import { type Format, stamp, withoutYear } from './format.js';

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const PREFIX = /^([A-Z][a-z]{2}) ([ \d]\d) (\d\d:\d\d:\d\d(?:\.\d{1,9})?) \S{1,253} [^\s:]{1,100}: /;

/** `Jun 03 12:19:26 kind-worker kubelet[228]: `. */
export const journald: Format = (line, near) => {
  const [prefix, month = '', day, clock = ''] = PREFIX.exec(line) ?? [];
  if (!prefix || !MONTHS.includes(month)) return null;
  return stamp(withoutYear(MONTHS.indexOf(month) / 3 + 1, Number(day), clock, near), prefix.length);
};
