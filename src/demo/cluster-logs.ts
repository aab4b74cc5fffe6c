import { type Instant, SECOND } from '../model/time.js';
import { hexOf, roll } from './dice.js';

/** One failure of a spec. */
export type Scene = { namespace: string; suffix: string; start: Instant; failedAt: Instant };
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

/** The reader pod waits for its snapshot, and starts a few seconds after the spec has given up. */
export function slowSnapshot({ namespace, suffix, start, failedAt }: Scene): ClusterLog[] {
  const pod = `${namespace}/reader-${suffix}`;
  const restore = { name: 'restore', namespace };
  const added = Math.max(start + SECOND, failedAt - 119 * SECOND);
  const started = failedAt + Math.round((2 + 7 * roll(pod)) * SECOND);
  const event = (reason: string, message: string): string =>
    `"Event occurred" object="${pod}" kind="Pod" reason="${reason}" message="${message}"`;
  const kubelet = [
    journal(added, 'kubelet.go:2593', `"SyncLoop ADD" source="api" pods=["${pod}"]`),
    journal(started - 900, 'event.go:389', event('Pulled', 'Container image is already present on machine')),
    journal(started, 'event.go:389', event('Started', 'Container started')),
  ];
  const manager = [
    zap(start - 600 * SECOND, 'Starting manager'),
    zap(added - 400, 'Restore create event', { restore }),
    ...[1, 30, 60, 90].map((seconds) => zap(added + seconds * SECOND, 'Snapshot is not ready to use', { restore })),
    zap(failedAt - 1200, 'Created the claim from its snapshot', { restore }),
    zap(started + 2 * SECOND, 'Restore delete event', { restore }),
  ];
  return [[`${NODE}/kubelet.log`, kubelet.join('')], managerLog(suffix, 0, manager)];
}

/** The manager loses its lease in the middle of an upload. */
export function lostLease({ namespace, suffix, start, failedAt }: Scene): ClusterLog[] {
  const backup = { name: `large-${suffix}`, namespace };
  const lost = start + Math.round((failedAt - start) * (0.3 + 0.2 * roll(suffix)));
  const lease = (at: Instant, says: string): string =>
    container(at, klog(at, 'leaderelection.go:299', `${says} lock="tugboat-system/manager"`));
  return [
    managerLog(suffix, 0, [
      zap(start - 600 * SECOND, 'Starting manager'),
      zap(start + SECOND, 'Upload started', { backup }),
      lease(lost, '"Failed to renew lease" err="context deadline exceeded"'),
    ]),
    managerLog(suffix, 1, [
      zap(lost + 2 * SECOND, 'Starting manager'),
      lease(lost + 17 * SECOND, '"Successfully acquired lease"'),
      zap(lost + 18 * SECOND, 'Backup phase changed', { backup, to: 'Failed' }),
      zap(failedAt + SECOND, 'Backup delete event', { backup }),
    ]),
  ];
}
