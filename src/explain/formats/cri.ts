import { type Format, stamp } from './format.js';

const PREFIX = /^(\d{4}-\S{15,31}) std(?:out|err) [FP](?: |$)/;
const FRAGMENT = /^\S{20,36} std(?:out|err) P /;

/** A container runtime's prefix: `2026-06-11T09:01:28.493063744Z stderr F `. */
export const cri: Format = (line) => {
  const [prefix, time] = PREFIX.exec(line) ?? [];
  return prefix && time ? stamp(Date.parse(time), prefix.length) : null;
};

/** The runtime splits a line of over 16 KiB, and marks all parts but the last. */
export const isFragment = (line: string): boolean => FRAGMENT.test(line);

export const withoutCriPrefix = (line: string): string => line.replace(PREFIX, '');
