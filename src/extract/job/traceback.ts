import { relativeLocation } from '../location.js';
import type { Line } from '../log/lines.js';

const PYTHON_FRAME = /^File "([^"]{1,500})", line \d+, in (\S{1,200})/;

/** `end` is the line of the exception that began it, and `last` that of the one which ended the program. */
export type Traceback = { start: number; end: number; last: number; place: string };

/** Python indents its frames, and ends with the exception. Of a chain it prints the cause first. */
export function lastTraceback(lines: Line[], before = lines.length): Traceback | null {
  const start = lines.findLastIndex(
    ({ text }, at) => at < before && text.endsWith('Traceback (most recent call last):'),
  );
  const margin = lines[start]?.indent ?? 0;
  const isException = ({ text, indent }: Line): boolean => indent <= margin && /^[\w.]{1,200}(?::|$)/.test(text);
  const end = lines.findIndex((line, index) => start >= 0 && index > start && isException(line));
  if (end < 0) return null;
  const cause = lines[start - 1]?.text.includes('was the direct cause') && lastTraceback(lines, start);
  if (cause) return { ...cause, last: end };
  const frames = lines.slice(start, end).flatMap(({ text }) => (PYTHON_FRAME.test(text) ? text : []));
  const own = frames.findLast((frame) => !/-packages\/|\/lib\/python/.test(frame)) ?? frames.at(-1);
  const [, file, name] = PYTHON_FRAME.exec(own ?? '') ?? [];
  return { start, end, last: end, place: file ? `in ${name} (${relativeLocation(file)})` : '' };
}
