import { type Instant, SECOND } from '../model/time.js';
import { hexOf, roll } from './dice.js';

/** One run of a spec. `failedAt` is null if it passed. */
export type Scene = { namespace: string; suffix: string; start: Instant; lastStep: Instant; failedAt: Instant | null };
/** A file of kind's export, by its path in the run's folder. */
export type ClusterLog = [path: string, content: string];

const NODE = 'artifacts/tugboat-worker';
const iso = (at: Instant): string => new Date(at).toISOString();
const uidOf = (name: string): string => hexOf(name).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

function klog(at: Instant, caller: string, says: string): string {
  return `I${iso(at).slice(5, 10).replace('-', '')} ${iso(at).slice(11, 23)}000     228 ${caller}] ${says}`;
}

function journal(at: Instant, caller: string, says: string): string {
  const [, day, month] = new Date(at).toUTCString().split(' ');
  return `${month} ${day} ${iso(at).slice(11, 19)} tugboat-worker kubelet[228]: ${klog(at, caller, says)}\n`;
}

const container = (at: Instant, line: string): string => `${iso(at)} stderr F ${line}\n`;

function zap(at: Instant, message: string, fields: object = {}): string {
  return container(at, [iso(at), 'INFO', 'controller/backup.go:131', message, JSON.stringify(fields)].join('\t'));
}

function managerLog(suffix: string, restarts: number, lines: string[]): ClusterLog {
  const pod = `tugboat-system_tugboat-manager-7c9d5f8b6d-${suffix}`;
  return [`${NODE}/pods/${pod}_${uidOf(pod)}/manager/${restarts}.log`, lines.join('')];
}

/** Binding a claim to its snapshot usually takes a moment. Now and then it outlasts the spec, and holds up the reader pod. */
export function slowSnapshot({ namespace, suffix, start, lastStep, failedAt }: Scene): ClusterLog[] {
  const pod = `${namespace}/reader-${suffix}`;
  const restore = { name: 'restore', namespace };
  const reconcile = { restore, reconcileID: uidOf(pod) };
  const bound = failedAt
    ? failedAt + Math.round((1 + 7 * roll(pod)) * SECOND)
    : lastStep + 400 + Math.round(600 * roll(pod));
  const manager = managerLog(suffix, 0, [
    zap(start - 600 * SECOND, 'Starting manager'),
    zap(lastStep - SECOND, 'Restore create event', { restore }),
    zap(lastStep + 200, 'Binding the claim to its snapshot', reconcile),
    zap(bound, 'Claim is bound', reconcile),
    zap(bound + 3 * SECOND, 'Restore delete event', { restore }),
  ]);
  if (!failedAt) return [manager];
  const kubelet = [
    journal(lastStep, 'kubelet.go:2593', `"SyncLoop ADD" source="api" pods=["${pod}"]`),
    journal(
      bound + SECOND,
      'event.go:389',
      `"Event occurred" object="${pod}" kind="Pod" reason="Started" message="Container started"`,
    ),
  ];
  return [[`${NODE}/kubelet.log`, kubelet.join('')], manager];
}

/** The manager loses its lease in the middle of an upload. */
export function lostLease({ namespace, suffix, start, lastStep, failedAt }: Scene): ClusterLog[] {
  const backup = { name: `large-${suffix}`, namespace };
  const begun = [zap(start - 600 * SECOND, 'Starting manager'), zap(start + SECOND, 'Upload started', { backup })];
  const ended = (at: Instant, to: string): string => zap(at, 'Backup phase changed', { backup, to });
  if (!failedAt) return [managerLog(suffix, 0, [...begun, ended(lastStep + 30 * SECOND, 'Completed')])];
  const lost = start + Math.round((failedAt - start) * (0.3 + 0.2 * roll(suffix)));
  const lease = (at: Instant, says: string): string =>
    container(at, klog(at, 'leaderelection.go:299', `${says} lock="tugboat-system/manager"`));
  return [
    managerLog(suffix, 0, [...begun, lease(lost, '"Failed to renew lease" err="context deadline exceeded"')]),
    managerLog(suffix, 1, [
      zap(lost + 2 * SECOND, 'Starting manager'),
      lease(lost + 17 * SECOND, '"Successfully acquired lease"'),
      ended(lost + 18 * SECOND, 'Failed'),
      zap(failedAt + SECOND, 'Backup delete event', { backup }),
    ]),
  ];
}
