import type { Finding } from '../../model/explanation.js';
import { SECOND } from '../../model/time.js';
import type { Excerpt } from '../collect.js';
import { byTime, type Entry } from '../entry.js';
import { beforeFailure, type Evidence, finding, servesSpec } from '../evidence.js';
import { workloadOf } from '../names.js';
import { quote } from '../quoting.js';
import { LEASE_LOST, LEASE_WON } from '../signals.js';
import { LOOK_BACK } from '../target.js';

/** From the most telling to the least. */
const CHANGES = {
  probe: 'was killed after failing its liveness probe',
  lost: 'lost its leader lease',
  exit: 'exited',
  restart: 'was restarted',
  rollout: 'began a rollout',
  won: 'took over as leader',
  kubelet: 'was restarted',
} as const;

type Change = { what: keyof typeof CHANGES; who: string; entry: Entry; also?: Entry | null };

/** Replicas that start together are this close, and a new leader has settled after this long. */
const START_UP = 30 * SECOND;

/** Something that the spec depends on restarted, was rolled out or changed its leader, in its window or just before. */
export function restart(evidence: Evidence): Finding | null {
  const { start, failedAt, excerpts } = evidence;
  const all = excerpts
    .flatMap((excerpt) => changesIn(evidence, excerpt))
    .filter(({ who, what }) => what === 'kubelet' || servesSpec(evidence, who))
    .sort((a, b) => byTime(a.entry, b.entry));
  const order = Object.keys(CHANGES);
  const [main] = all
    .filter(({ entry }) => entry.time >= start - LOOK_BACK && entry.time <= failedAt)
    .sort((a, b) => order.indexOf(a.what) - order.indexOf(b.what));
  if (!main) return null;
  const related = all.filter(
    ({ who, entry }) => workloadOf(who) === workloadOf(main.who) && entry.time >= start - LOOK_BACK,
  );
  const isOver = related.every(({ entry }) => entry.time < start - START_UP || entry.time > failedAt);
  if (isOver && related.some(({ what, entry }) => what === 'won' && entry.time < start)) return null;
  const leader = related.find(({ what, entry }) => what === 'won' && entry.time > main.entry.time);
  const next = !leader || leader.entry.time <= failedAt ? '' : ', and the next leader came only after it';
  const oneOfEach = order.flatMap((what) => related.find((change) => change.what === what) ?? []);
  return finding('restart', {
    gist: main.what === 'kubelet' ? 'A kubelet was restarted' : `A controller ${CHANGES[main.what]}`,
    text: `${main.what === 'kubelet' ? 'The kubelet of ' : ''}${quote(main.who)} ${CHANGES[main.what]} ${beforeFailure(evidence, main.entry)}${next}.`,
    lines: [main.entry, ...oneOfEach.map(({ entry }) => entry), main.also, ...related.map(({ entry }) => entry)],
    focus: /failed liveness|exitCode/,
  });
}

function changesIn(evidence: Evidence, { source, signals, first }: Excerpt): Change[] {
  const { excerpts, specs, start } = evidence;
  const suiteStart = Math.min(
    start,
    ...specs.filter(({ name }) => !name.startsWith('[')).flatMap((spec) => spec.start || []),
  );
  /** A first start looks like a rollout, but comes before any spec and follows no older replica. */
  const isAgain = (who: string, { time }: Entry): boolean =>
    time > suiteStart ||
    excerpts.some(
      (other) =>
        workloadOf(other.source.pod ?? '') === workloadOf(who) &&
        (other.first?.time ?? time) < time - START_UP &&
        other.source.id !== source.id,
    );
  const changes: Change[] = [];
  const { pod, container, restarts = 0 } = source;
  if (pod && first) {
    const before = excerpts.find(
      ({ source: other }) => other.pod === pod && other.container === container && other.restarts === restarts - 1,
    );
    // A log whose older parts were rotated away also begins late, but not with a start.
    const isStart = before !== undefined || /start|initializ|setup|version|flag/i.test(first.says);
    if (isStart && restarts > 0) changes.push({ what: 'restart', who: pod, entry: first, also: before?.last });
    else if (isStart && isAgain(pod, first)) changes.push({ what: 'rollout', who: pod, entry: first });
  }
  for (const entry of signals) {
    const { says } = entry;
    const uid = /podID="([\w-]+)"/.exec(says)?.[1];
    const named = /(?:pod="|object="|pods=\["?)([\w.-]+\/[\w.-]+)/.exec(says)?.[1];
    const holder = /message="([\w.-]+)_\S+ (?:became leader|stopped leading)/.exec(says)?.[1];
    const who = (holder && named?.replace(/\/.*/, `/${holder}`)) ?? pod ?? named ?? (uid && podWith(excerpts, uid));
    if (says.includes('Started kubelet')) {
      if (entry.time > suiteStart) changes.push({ what: 'kubelet', who: source.node ?? '', entry });
    } else if (!who) continue;
    else if (says.includes('failed liveness')) changes.push({ what: 'probe', who, entry });
    else if (LEASE_LOST.test(says)) changes.push({ what: 'lost', who, entry });
    else if (/container finished.*exitCode=[1-9]/.test(says)) changes.push({ what: 'exit', who, entry });
    else if (LEASE_WON.test(says) && isAgain(who, entry)) changes.push({ what: 'won', who, entry });
    else if (says.includes('SyncLoop DELETE') || (/SyncLoop ADD|ScalingReplicaSet/.test(says) && isAgain(who, entry))) {
      changes.push({ what: 'rollout', who, entry });
    }
  }
  return changes;
}

function podWith(excerpts: Excerpt[], uid: string): string | undefined {
  const told = excerpts
    .flatMap(({ signals }) => signals)
    .find(({ says }) => says.includes(uid) && says.includes('pod="'));
  return excerpts.find(({ source }) => source.uid === uid)?.source.pod ?? /pod="([^"]+)"/.exec(told?.says ?? '')?.[1];
}
