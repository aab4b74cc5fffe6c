import type { Finding, TimelineEntry } from '../model/explanation.js';
import { SECOND } from '../model/time.js';
import { meaningOf } from './compare/meaning.js';
import { byTime, type Entry } from './entry.js';
import type { Evidence } from './evidence.js';
import { objectIn } from './names.js';
import { cite } from './quoting.js';

export const MAX_TIMELINE = 80;
const MAX_STEPS = 20;
/** A spec's first step comes a moment after its objects were made. */
const SET_UP = 5 * SECOND;
const TROUBLE = /^ERROR|"level":"error"|level=(?:error|warn)|\berr="|type="Warning"/;
const CHANGE = /event|chang|updated|admit|evict|preempt|creat|delet|finish|bound|SyncLoop/i;
const OF_A_NODE =
  /SyncLoop|Event occurred|updated successfully|container finished|Killing|Probe failed|[Ee]vict|removed/;
const FOCUS = /\\?"phase\\?":\\?"\w+/;

/** The spec's steps and its objects' lines on one clock. Of lines that say the same, the first and last stay. */
export function timelineOf(evidence: Evidence, findings: Finding[]): TimelineEntry[] {
  const { spec, mark, cleanUp, excerpts, pods, start, failedAt } = evidence;
  const chosen = new Map<string, { entry: Entry; mark: TimelineEntry['mark'] }>();
  const add = (entries: (Entry | null | undefined)[], as: TimelineEntry['mark']): void => {
    for (const entry of entries) {
      // Two exports of a cluster hold the same lines.
      const key = `${entry?.time} ${entry?.text}`;
      if (entry?.time && chosen.size < MAX_TIMELINE && !chosen.has(key)) chosen.set(key, { entry, mark: as });
    }
  };
  const claims = findings.filter(({ kind }) => kind !== 'excerpt');
  const cited = new Set(
    claims.flatMap(({ lines }) => lines.flatMap(({ file, line, baseline }) => (baseline ? [] : `${file}:${line}`))),
  );
  const kept = excerpts
    .flatMap(({ own, others, signals, tail, first }) => [own, others, signals, tail, first ?? []].flat())
    .concat(evidence.comparison.window.flatMap(({ first, last }) => (first.isStamped ? [first, last] : [])));
  // A verbose kubelet has dozens of routine lines for each pod.
  const told = excerpts.flatMap(({ source, own }) =>
    source.role === 'node' ? own.filter(({ says }) => TROUBLE.test(says) || OF_A_NODE.test(says)) : own,
  );
  const steps = spec?.steps ?? [];
  add([mark], 'failure');
  add([cleanUp], 'clean-up');
  add(steps.filter(({ time }) => time <= failedAt).slice(-MAX_STEPS), 'step');
  add(steps.filter(({ time }) => time > failedAt).slice(0, 3), 'step');
  add(
    kept.filter(({ file, line, time }) => cited.has(`${file}:${line}`) && time > start - 3600 * SECOND),
    'finding',
  );
  add(
    pods.slice(0, 3).flatMap(({ reached }) => Object.values(reached)),
    null,
  );
  add(
    distinct(
      evidence,
      told.filter(({ time }) => time >= start - SET_UP),
    ),
    null,
  );
  return [...chosen.values()]
    .sort((a, b) => byTime(a.entry, b.entry))
    .map(({ entry, mark }) => ({ ...cite(entry, FOCUS), time: entry.time, mark }));
}

/** The most telling first: what precedes the clean-up, is about an object, and tells of trouble or of a change. */
function distinct({ namespaces, failedAt, cleanUp }: Evidence, entries: Entry[]): Entry[] {
  const groups = new Map<string, { first: Entry; last: Entry; worth: number }>();
  for (const entry of entries.sort(byTime)) {
    const { time, says } = entry;
    const object = namespaces.map((name) => objectIn(says, name)).find(Boolean);
    const isCleanUp = time > (cleanUp?.time ?? Number.POSITIVE_INFINITY);
    const { shape, outcome } = meaningOf(entry);
    const key = `${time > failedAt} ${object} ${shape} ${outcome} ${FOCUS.exec(says)}`;
    const worth =
      (isCleanUp ? 0 : 4) + (object ? 2 : 0) + (TROUBLE.test(says) || CHANGE.test(says.slice(0, 150)) ? 3 : 0);
    groups.set(key, { first: groups.get(key)?.first ?? entry, last: entry, worth });
  }
  const ranked = [...groups.values()].flatMap(({ first, last, worth }) => [
    { entry: first, worth },
    { entry: last, worth: worth - 2.5 },
  ]);
  const distance = ({ time }: Entry): number => Math.abs(time - failedAt);
  return ranked
    .filter(({ worth }) => worth > 2)
    .sort((a, b) => b.worth - a.worth || distance(a.entry) - distance(b.entry))
    .map(({ entry }) => entry);
}
