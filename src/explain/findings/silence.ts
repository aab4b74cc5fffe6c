import { bucketsOf } from '../../group/buckets.js';
import type { Finding } from '../../model/explanation.js';
import { type Instant, MINUTE, SECOND } from '../../model/time.js';
import { expectationOf } from '../awaited.js';
import type { Excerpt } from '../collect.js';
import { byTime, type Entry, templateOf } from '../entry.js';
import { DELETION, type Evidence, finding, headOf, quote, span } from '../evidence.js';
import { mentions, objectIn } from '../names.js';
import { namespacesIn } from '../spec-runs.js';

const LEAST_SILENCE = 5 * SECOND;
/** How many of its usual pauses a silence must last. */
const OVERDUE = 3;
/** Lines closer than this tell of one piece of work. */
const BURST = SECOND / 2;
const PROMISE = /(?:after|delay|retryIn)"?[:=] ?"?(?:(\d+)m(?!s))?(?:([\d.]+)s)?/i;
const SETTLED = /finished workload|complete|succeeded|no longer|gone|released/i;

/**
 * A controller, or one object in its log, went quiet for the rest of the wait. Controllers act on events and are
 * mostly quiet, so that counts only where the log itself shows that more was due.
 */
export function silence(evidence: Evidence): Finding | null {
  const { waited, controllers, failedAt } = evidence;
  if (waited === null) return null;
  const isLong = ({ time }: Entry): boolean => failedAt - time >= Math.max(LEAST_SILENCE, waited / 2);
  // A standby replica has little to say, and one that took over speaks for the one before.
  const heard = controllers.flatMap(({ own }) => own).filter(({ time }) => time <= failedAt);
  const leader = controllers.toSorted((a, b) => b.own.length - a.own.length || b.others.length - a.others.length)[0];
  const whole = leader && heard.every(isLong) ? ofController(evidence, leader, isLong) : null;
  return whole ?? controllers.map((log) => ofObject(evidence, log, heard, isLong)).find(Boolean) ?? null;
}

function pausesOf(lines: Entry[]): number[] {
  return lines.map(({ time }, index) => time - (lines[index - 1]?.time ?? time)).filter((pause) => pause >= BURST);
}

function ofController({ failedAt }: Evidence, log: Excerpt, isLong: (entry: Entry) => boolean): Finding | null {
  const { source, own, others } = log;
  const known = [...log.tail, ...own, ...others].filter(({ time }) => time <= failedAt).sort(byTime);
  const tail = known.filter(
    ({ time }) => time >= Math.min(log.tail[0]?.time ?? 0, (known.at(-1)?.time ?? 0) - LEAST_SILENCE),
  );
  const last = tail.at(-1);
  const pauses = pausesOf(tail);
  if (!last || !isLong(last) || own.length + others.length === 0 || pauses.length < OVERDUE) return null;
  if (failedAt - last.time < OVERDUE * Math.max(...pauses) || tail.some(({ says }) => says.includes('"follower"')))
    return null;
  return finding('silence', {
    gist: 'A controller stopped logging',
    text: `${source.pod ? quote(source.pod) : 'The controller'} logged nothing in the last ${span(failedAt - last.time)} before the failure, after pauses of at most ${span(Math.max(...pauses))}.`,
    milliseconds: failedAt - last.time,
    lines: [last, tail.findLast(({ line }) => line !== last.line), own.findLast(({ time }) => time <= failedAt)],
  });
}

function byObject(entries: Entry[], until: Instant): Map<string, Entry[]> {
  return bucketsOf(entries, (entry) => {
    const namespace = namespacesIn(entry.says)[0] ?? /"([a-z0-9-]+)\/[\w.-]+"/.exec(entry.says)?.[1];
    const name = entry.time <= until && namespace && objectIn(entry.says, namespace);
    return name ? `${namespace}/${name}` : null;
  });
}

function ofObject(evidence: Evidence, log: Excerpt, heard: Entry[], isLong: (entry: Entry) => boolean): Finding | null {
  const { failedAt } = evidence;
  const objects = byObject(log.own, failedAt);
  const everyHistory = [...objects.values(), ...byObject(log.others, failedAt).values()];
  for (const [object, lines] of objects) {
    const name = object.slice(object.indexOf('/') + 1);
    const last = lines.at(-1);
    if (!last || !isLong(last) || DELETION.test(headOf(last.says)) || SETTLED.test(headOf(last.says))) continue;
    // The log may simply have ended, or another replica may have gone on.
    if ((log.last?.time ?? 0) <= last.time + BURST) continue;
    if (heard.some(({ time, says }) => time > last.time + BURST && mentions(says, name))) continue;
    const quiet = failedAt - last.time;
    const isAlike = (entry: Entry): boolean => lines.slice(-2).some((line) => templateOf(line) === templateOf(entry));
    const sibling = [...objects].find(
      ([, other]) => pausesOf(other.filter((entry) => entry.time > last.time && isAlike(entry))).length >= OVERDUE,
    );
    const isNamed = mentions(expectationOf(evidence), name);
    const due =
      promised(last, quiet) ??
      regular(lines, quiet) ??
      (isNamed && sibling ? `${quote(sibling[0])} was logged throughout` : null) ??
      unfinished(last, everyHistory);
    if (!due) continue;
    return finding('silence', {
      gist: 'An object was no longer logged',
      text: `${quote(object)} was not logged in the last ${span(quiet)} before the failure, though ${due}.`,
      milliseconds: quiet,
      lines: [last, lines.at(-2)],
    });
  }
  return null;
}

function promised({ says }: Entry, quiet: number): string | null {
  const [, minutes = 0, seconds = 0] = PROMISE.exec(says) ?? [];
  const delay = Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return delay > 0 && quiet > OVERDUE * delay ? `its last line asks for another look in ${span(delay)}` : null;
}

/** Retries back off, and a quiet spell after them is no news. So the pauses must be alike. */
function regular(lines: Entry[], quiet: number): string | null {
  const pauses = pausesOf(lines)
    .slice(-5)
    .sort((a, b) => a - b);
  const [median = 0, longest = 0] = [pauses[Math.floor(pauses.length / 2)], pauses.at(-1)];
  const alike = pauses.filter((pause) => Math.abs(pause - median) < median / 4);
  if (
    PROMISE.exec(lines.at(-1)?.says ?? '')
      ?.slice(1)
      .some(Boolean)
  )
    return null;
  return alike.length >= OVERDUE && quiet > OVERDUE * longest ? `it had been every ${span(median)}` : null;
}

/** Work began and did not end: wherever else the log has such a line, another on the same object follows at once. */
function unfinished(last: Entry, histories: Entry[][]): string | null {
  const template = templateOf(last);
  const followed = histories.flatMap((lines) =>
    lines.flatMap((entry, index) =>
      entry !== last && templateOf(entry) === template
        ? [(lines[index + 1]?.time ?? Number.NaN) - entry.time < BURST]
        : [],
    ),
  );
  const isRule = followed.length >= OVERDUE && followed.every(Boolean);
  return isRule ? `more followed at once on the ${followed.length} other times that such a line was logged` : null;
}
