import type { Finding, FindingKind } from '../model/explanation.js';
import { SECOND } from '../model/time.js';
import type { Excerpt } from './collect.js';
import { byTime, cite, type Entry, safe } from './entry.js';
import { isSystemNamespace, workloadOf } from './names.js';
import { type Pod, podsOf } from './pods.js';
import { isControlPlane, namespaceOf } from './sources.js';
import type { SpecRun } from './spec-runs.js';
import type { Target } from './target.js';

/** All that a run shows about one failure. Each kind of finding is a function of this. */
export type Evidence = Target & {
  specs: SpecRun[];
  excerpts: Excerpt[];
  /** Those of controllers: in pods of their own, or inside the test's process. */
  controllers: Excerpt[];
  pods: Pod[];
  /** The first sign, after the failure, that the spec's objects are being taken down. */
  cleanUp: Entry | null;
};

export const DELETION = /[Dd]elet(?:e|ing|ion)|DELETE|[Cc]lean(?:ing)?[ -]?up|Destroying|[Tt]ear(?:ing)? ?down/;
const MAX_CITED = 5;
const MAX_QUOTED = 140;

export function evidenceOf(target: Target, specs: SpecRun[], excerpts: Excerpt[]): Evidence {
  const { spec, failedAt, namespaces } = target;
  const controllers = excerpts.filter(({ source: { role, pod } }) =>
    pod ? !namespaces.includes(namespaceOf(pod)) && !isControlPlane(pod) : role === 'output' || role === 'other',
  );
  const pods = podsOf(target, excerpts);
  const deletions = [
    ...[...(spec?.steps ?? []), ...controllers.flatMap(({ own }) => own)].filter(({ says }) =>
      DELETION.test(headOf(says)),
    ),
    ...pods.flatMap(({ reached }) => reached.deleted ?? []),
  ];
  const [cleanUp = null] = [...deletions, ...(deletions.length > 0 ? [] : (spec?.teardowns ?? []))]
    .filter(({ time }) => time >= failedAt)
    .sort(byTime);
  return { ...target, specs, excerpts, controllers, pods, cleanUp };
}

/** A structured line's message, without its fields. */
export function headOf(says: string): string {
  return /"(?:msg|message)"[:=] ?"([^"]*)"/.exec(says)?.[1] ?? says.replace(/(?:\t\{| \w+=).*/s, '');
}

/** Whether the spec depends on the pod: it is of the control plane, handles the suite's objects, or is named by the error. */
export function servesSpec({ controllers, failure }: Evidence, pod: string): boolean {
  const namespace = namespaceOf(pod);
  if (isControlPlane(pod) || (isSystemNamespace(namespace) && failure.message.includes(`.${namespace}.svc`)))
    return true;
  if (/^(?!kube-|openshift-)[^/]*-system\/.*(?:controller|manager|operator|webhook)/.test(pod)) return true;
  return controllers.some(
    ({ source, own, others }) => own.length + others.length > 0 && workloadOf(source.pod ?? '') === workloadOf(pod),
  );
}

/** "0.35 s", "5.0 s", "300 s". */
export function span(milliseconds: number): string {
  const seconds = Math.abs(milliseconds) / SECOND;
  return `${seconds.toFixed(seconds < 0.995 ? 2 : seconds < 99.95 ? 1 : 0)} s`;
}

/** "3.1 s before the failure". */
export function beforeFailure({ failedAt }: Target, { time }: Entry): string {
  return time <= failedAt ? `${span(failedAt - time)} before the failure` : '';
}

/** Words from a log, as they stand in a finding's sentence. */
export const quote = (words: string): string => `\`${safe(words, MAX_QUOTED).replaceAll('`', "'")}\``;

type Statement = {
  gist: string;
  text: string;
  lines: (Entry | null | undefined)[];
  milliseconds?: number;
  /** The part of a long line to keep. */
  focus?: RegExp;
};

export function finding(kind: FindingKind, { gist, text, lines, milliseconds, focus }: Statement): Finding {
  const cited = new Map(lines.flatMap((entry) => (entry ? [[`${entry.file}:${entry.line}`, entry] as const] : [])));
  return {
    kind,
    gist,
    text,
    seconds: milliseconds === undefined ? null : Math.round(milliseconds / 10) / 100,
    lines: [...cited.values()].slice(0, MAX_CITED).map((entry) => cite(entry, focus)),
  };
}
