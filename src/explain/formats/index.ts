import type { Instant } from '../../model/time.js';
import { consoleLine } from './console.js';
import { cri } from './cri.js';
import type { Format, Stamp } from './format.js';
import { journald } from './journald.js';
import { jsonLine } from './json.js';
import { klog } from './klog.js';
import { logfmt } from './logfmt.js';

const LOGGERS: Format[] = [klog, consoleLine, jsonLine, logfmt];

/** GitHub Actions dates each line, whoever wrote it. */
const actions: Format = (line, near) => (line.startsWith('Z ', 27) ? consoleLine(line, near) : null);

/** The time alone, which a container's line gives sooner. */
export const timeOf = (line: string, near: Instant): Instant | undefined =>
  (cri(line, near) ?? stampOf(line, near))?.time;

/** A line's time by the run's one clock, and the length of its prefixes. */
export function stampOf(line: string, near: Instant): Stamp | null {
  const runtime = cri(line, near);
  const outer = runtime ?? journald(line, near) ?? actions(line, near);
  const start = line.length - line.slice(outer?.length).trimStart().length;
  const rest = line.slice(start);
  for (const format of LOGGERS) {
    const inner = format(rest, near);
    // The runtime's time names its zone. The journal's may lack fractions.
    if (inner) return { time: (runtime ?? inner).time, length: start + inner.length };
  }
  return outer;
}
