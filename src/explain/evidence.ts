import type { Finding, FindingKind } from '../model/explanation.js';
import { SECOND } from '../model/time.js';
import type { Excerpt } from './collect.js';
import { type Baseline, type Comparison, compare } from './compare/comparison.js';
import { byTime, type Entry } from './entry.js';
import { DELETION, isSystemNamespace, workloadOf } from './names.js';
import { type Pod, podsOf } from './pods.js';
import { cite } from './quoting.js';
import { recordOf } from './record.js';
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
  comparison: Comparison;
};

export const MAX_CITED = 5;

export function evidenceOf(target: Target, specs: SpecRun[], excerpts: Excerpt[], baselines: Baseline[]): Evidence {
  const { spec, failedAt, namespaces } = target;
  const controllers = excerpts.filter(({ source: { role, pod } }) =>
    pod ? !namespaces.includes(namespaceOf(pod)) && !isControlPlane(pod) : role === 'output' || role === 'other',
  );
  const pods = podsOf(target, excerpts);
  const deletions = [
    ...[...(spec?.steps ?? []), ...controllers.flatMap(({ own }) => own)].filter(({ says }) =>
      DELETION.test(recordOf(says).message),
    ),
    ...pods.flatMap(({ reached }) => reached.deleted ?? []),
  ];
  const [cleanUp = null] = [...deletions, ...(spec?.teardowns ?? [])]
    .filter(({ time }) => time >= failedAt)
    .sort(byTime);
  const comparison = compare(target.trace, failedAt, baselines);
  return { ...target, specs, excerpts, controllers, pods, cleanUp, comparison };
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
