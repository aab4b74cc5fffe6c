import type { RunFile } from '../model/source.js';
import { isSystemNamespace } from './names.js';

/** What wrote a log. */
export type Source = {
  role: 'output' | 'report' | 'race' | 'container' | 'node' | 'runtime' | 'events' | 'other';
  /** The same for a log and the parts that were rotated out of it. */
  id: string;
  /** `namespace/name`. */
  pod?: string;
  uid?: string;
  node?: string;
  container?: string;
  /** How many runs of the container came before this one, as far as the file's name tells. */
  restarts?: number;
};

export type LogFile = RunFile & { source: Source };

const KIND_POD = /(?:([^/]+)\/)?pods\/([^/_]+)_([^/_]+)_([^/_]+)\/([^/]+)\/(\d+)\.log$/;
const GATHERED_POD = /\/pods\/([^/_]+)_([^/_]+)_([^/_]+)(_previous)?\.log$/;
const KIND_COPY = /^(.*\/)?containers\/([^/_]+)_([^/_]+)_([^/_]+)-[0-9a-f]{12,}\.log$/;
const NODE_LOG = /(?:^|\/)([^/]+)\/(?:kubelet\.log|journal(?:\.log)?|(containerd|crio)\.log)$/;
const REPORT = /(?:^|\/)(?:ginkgo[^/]*|(?:[^/]*[-_])?(?:report|e2e|integration))\.json$/;
/** Boot messages, lists of images, `kubectl describe` and audit records: long, and not logs of the kinds read here. */
const UNTELLING = /(?:^|\/)(?:serial|images)\.log$|-pods\.log$|\/audit[^/]*(?:\/|\.log$)/;
const CONTROL_PLANE =
  /\/(?:kube-(?:apiserver|scheduler|controller-manager)|openshift-kube-scheduler|etcd)-(?!.*(?:guard|operator))/;

export const isControlPlane = (pod: string): boolean => CONTROL_PLANE.test(pod);
export const namespaceOf = (pod: string): string => pod.slice(0, pod.indexOf('/'));

function sourceOf(name: string, all: Set<string>, folders: Set<string>): Source | null {
  if (/kubeconfig/i.test(name) || UNTELLING.test(name)) return null;
  const id = name.replace(/\.gz$/, '').replace(/(?<=\.log)\.\d{8}-\d{6}$/, '');
  if (/(?:^|[/-])build-log\.txt$/.test(id)) return { role: 'output', id };
  if (REPORT.test(id)) return { role: 'report', id };
  if (/(?:^|\/)events\.json$/.test(id)) return { role: 'events', id };

  const [, node, namespace, pod, uid, container, restarts] = KIND_POD.exec(id) ?? [];
  if (pod)
    return { role: 'container', id, pod: `${namespace}/${pod}`, uid, node, container, restarts: Number(restarts) };
  const gathered = GATHERED_POD.exec(id);
  if (gathered) {
    const restarts = !gathered[4] && all.has(id.replace(/\.log$/, '_previous.log')) ? 1 : 0;
    return { role: 'container', id, pod: `${gathered[1]}/${gathered[2]}`, container: gathered[3], restarts };
  }
  const copy = KIND_COPY.exec(id);
  if (copy) {
    if (folders.has(`${copy[1] ?? ''}pods/`)) return null;
    return { role: 'container', id, pod: `${copy[3]}/${copy[2]}`, container: copy[4], restarts: 0 };
  }
  const [nodeLog, host, runtime] = NODE_LOG.exec(id) ?? [];
  if (id.endsWith('/journal.log') && all.has(id.replace(/journal\.log$/, 'kubelet.log'))) return null;
  if (nodeLog) return { role: runtime ? 'runtime' : 'node', id, node: host };
  // `GORACE=log_path=…` appends the process id.
  if (/(?:^|[/_.-])race[^/]*\.(?:\d+|log|txt)$/.test(id)) return { role: 'race', id };
  return id.endsWith('.log') ? { role: 'other', id } : null;
}

/** The files worth opening. A kubeconfig is never among them, nor a log that another includes. */
export function logFilesOf(files: RunFile[]): LogFile[] {
  const all = new Set(files.map(({ name }) => name.replace(/\.gz$/, '')));
  const folders = new Set(files.flatMap(({ name }) => /^(?:.*?\/)?pods\//.exec(name) ?? []));
  return files.flatMap((file) => {
    const source = file.size > 0 && sourceOf(file.name, all, folders);
    return source ? [{ ...file, source }] : [];
  });
}

/** Lower is read sooner, so that a budget runs out on the logs that tell least. */
export function priorityOf({ role, pod = '' }: Source, ownNamespaces: string[]): number {
  if (role !== 'container') return { output: 0, report: 0, race: 1, node: 4, events: 5, runtime: 7, other: 8 }[role];
  const namespace = namespaceOf(pod);
  if (ownNamespaces.includes(namespace)) return 2;
  if (isControlPlane(pod)) return 6;
  return isSystemNamespace(namespace) && !/^(?:kube|openshift)-/.test(namespace) ? 3 : 9;
}
