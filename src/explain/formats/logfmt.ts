import { type Format, stamp } from './format.js';

const TIME = /^time="?(\d{4}-\d\d-\d\d[T ][\d:.]{8,18}(?:Z|[+-]\d\d:\d\d))"? /;

/** containerd and CRI-O: `time="2026-02-17T17:30:08.388577799Z" `. */
export const logfmt: Format = (line) => {
  const [prefix, time] = TIME.exec(line) ?? [];
  return prefix && time ? stamp(Date.parse(time), prefix.length) : null;
};
