import type { Finding } from '../../model/explanation.js';
import { MINUTE, SECOND } from '../../model/time.js';
import { byTime } from '../entry.js';
import { type Evidence, finding, span } from '../evidence.js';
import { quote } from '../quoting.js';

const PROMISE = /(?:after|delay|retryIn)"?[:=] ?"?(?:(\d+)m(?!s))?(?:([\d.]+)s)?/i;
/** How many times the promised delay a silence must last. */
const OVERDUE = 3;

/**
 * An object's last line asks for another look, and none came. Controllers act on events and are mostly quiet,
 * so any other silence says nothing: the object has usually finished.
 */
export function silence({ waited, failedAt, controllers, comparison, namespaces }: Evidence): Finding | null {
  const latestFirst = comparison.lines
    .filter(({ phase, namespace }) => phase <= comparison.phase && namespaces.includes(namespace))
    .sort((a, b) => byTime(b.last, a.last));
  for (const line of latestFirst) {
    const { object, namespace, last } = line;
    const [, minutes = 0, seconds = 0] = PROMISE.exec(last.says) ?? [];
    const [delay, quiet] = [Number(minutes) * MINUTE + Number(seconds) * SECOND, failedAt - last.time];
    if (waited === null || delay === 0 || quiet < Math.max(OVERDUE * delay, waited / 2)) continue;
    const hasLogEnded = controllers.every((log) => (log.last?.time ?? 0) <= last.time + delay);
    if (hasLogEnded || latestFirst.find((other) => other.object === object) !== line) continue;
    return finding('silence', {
      gist: 'An object was no longer logged',
      text: `${quote(`${namespace}/${object}`)} was not logged in the last ${span(quiet)} before the failure, though its last line asks for another look in ${span(delay)}.`,
      milliseconds: quiet,
      lines: [last],
    });
  }
  return null;
}
