import { type Format, stamp } from './format.js';

const TIME = /"(?:ts|time|timestamp)": ?(?:"([^"]{20,40})"|(\d[\d.e+]{8,24}))/;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;

/** An object on a line. zap writes a date or counts seconds, and klog counts milliseconds. */
export const jsonLine: Format = (line) => {
  const [, date, count] = (line.startsWith('{') && TIME.exec(line)) || [];
  if (date) return stamp(Date.parse(date), 0);
  return stamp(Math.floor(Number(count) * (Number(count) < LEAST_MILLISECONDS ? 1000 : 1)), 0);
};
