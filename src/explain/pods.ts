import { escapeRegex } from '../model/escape-regex.js';
import type { Excerpt } from './collect.js';
import { byTime, type Entry } from './entry.js';
import { isControlPlane } from './sources.js';
import type { Target } from './target.js';

/** The stages of a pod's life, each with the lines that show it and the words for it. */
export const STAGES = {
  scheduled: { shows: /Successfully bound pod|reason="Scheduled"/, words: 'being scheduled' },
  added: { shows: /SyncLoop ADD/, words: 'reaching its node' },
  pulling: { shows: /reason="Pulling"|Pulling image/, words: 'the start of its image pull' },
  pulled: { shows: /Successfully pulled image|Pulled image/, words: 'the end of its image pull' },
  started: {
    shows: /reason="Started"|StartContainer for .* returns successfully|updated successfully.*"phase":"Running"/,
    words: 'its start',
  },
  ready: {
    shows:
      /(?:updated successfully|Patch status).*(?:"type\\?":\\?"Ready\\?",(?:\\?"observedGeneration\\?":\d+,)?\\?"status\\?":\\?"True|"True\\?",\\?"type\\?":\\?"Ready\\?")|probe="readiness" status="ready"/,
    words: 'being marked Ready',
  },
  exited: { shows: /container finished|"Type":"ContainerDied"/, words: 'the kubelet seeing its container end' },
  succeeded: {
    shows: /(?:updated successfully|Patch status).*"phase\\?":\\?"Succeeded/,
    words: 'being marked Succeeded',
  },
  deleted: { shows: /SyncLoop DELETE/, words: 'its deletion' },
  removed: { shows: /fully terminated and removed|SyncLoop REMOVE/, words: 'its removal' },
} as const;

export type Stage = keyof typeof STAGES;

/** One of the spec's pods, as the cluster's logs tell of it. */
export type Pod = {
  /** Without the namespace. */
  name: string;
  uid: string | null;
  node: string | null;
  /** What the scheduler, the kubelet and the runtime say of it, in the order of time. */
  lines: Entry[];
  /** The logs of its containers. */
  logs: Excerpt[];
  /** The first line that shows each stage that it reached. */
  reached: Partial<Record<Stage, Entry>>;
};

const MAX_PODS = 50;
const IDS = /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f-]{22}|[0-9a-f]{64}/g;

export function podsOf({ namespaces }: Target, excerpts: Excerpt[]): Pod[] {
  if (namespaces.length === 0) return [];
  const within = `(?:${namespaces.map(escapeRegex).join('|')})`;
  const naming = new RegExp(
    `(?:pod="|"pod":"|pods=\\[(?:[^\\]]*[", ])?"?|object="(?=.*kind="Pod"))${within}/([\\w.-]+)|Name:([\\w.-]+),Uid:[\\w-]+,Namespace:${within}|"pods?":\\[?\\{"name":"([\\w.-]+)","namespace":"${within}"`,
  );
  const pods = new Map<string, Pod>();
  const byId = new Map<string, Pod>();
  const podNamed = (name: string): Pod => {
    const pod = pods.get(name) ?? { name, uid: null, node: null, lines: [], logs: [], reached: {} };
    if (pods.size < MAX_PODS) pods.set(name, pod);
    return pod;
  };
  const unnamed: Entry[] = [];
  for (const excerpt of excerpts) {
    const { role, pod: writer = '', node = null, uid } = excerpt.source;
    const [namespace = '', name = ''] = writer.split('/');
    if (namespaces.includes(namespace)) {
      const pod = Object.assign(podNamed(name), uid && { uid, node });
      pod.logs.push(excerpt);
      if (uid) byId.set(uid, pod);
    } else if (role === 'node' || role === 'runtime' || role === 'events' || isControlPlane(writer)) {
      for (const entry of excerpt.own) {
        const named = naming.exec(entry.says)?.slice(1).find(Boolean);
        if (!named) {
          unnamed.push(entry);
          continue;
        }
        const pod = podNamed(named);
        pod.lines.push(entry);
        if (role !== 'node' && role !== 'runtime') continue;
        pod.node ??= node;
        pod.uid ??= /(?:podUID="|"ID":"|Uid:)([0-9a-f-]{36})\b/.exec(entry.says)?.[1] ?? null;
        for (const id of entry.says.match(IDS) ?? []) if (!byId.has(id)) byId.set(id, pod);
      }
      // The kubelet may tell of a container's end before any line has tied the pod's UID to its name.
      unnamed.push(...excerpt.signals.filter(({ line }) => !excerpt.own.some((entry) => entry.line === line)));
    }
  }
  for (const entry of unnamed.sort(byTime)) {
    const ids = entry.says.match(IDS) ?? [];
    const pod = ids.map((id) => byId.get(id)).find(Boolean);
    pod?.lines.push(entry);
    for (const id of ids) if (pod && !byId.has(id)) byId.set(id, pod);
  }
  for (const { lines, reached } of pods.values()) {
    lines.sort(byTime);
    for (const stage of Object.keys(STAGES) as Stage[])
      reached[stage] = lines.find(({ says }) => STAGES[stage].shows.test(says));
  }
  return [...pods.values()];
}
