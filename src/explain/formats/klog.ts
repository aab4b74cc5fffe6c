import { type Format, stamp, withoutYear } from './format.js';

const HEADER = /^[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d{1,9}) +\d+ /;

/** `I0603 12:19:26.897448     228 `, before the caller. */
export const klog: Format = (line, near) => {
  const [header, month, day, clock = ''] = HEADER.exec(line) ?? [];
  return header ? stamp(withoutYear(Number(month), Number(day), clock, near), header.length) : null;
};
