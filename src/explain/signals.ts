import type { Source } from './sources.js';

/** Lines that matter whichever objects they name. */
export const PANIC = /Observed a panic|^panic: |^fatal error: |http: panic serving|panic: .*\[recovered\]/;
export const RACE = /WARNING: DATA RACE/;
export const LEASE_LOST = /ailed to renew lease|leader ?election lost|stopped leading/;
export const LEASE_WON = /uccessfully acquired lease|became leader/;
export const DOWNLOAD =
  /curl: \(\d+\)|wget: |ERROR [45]\d\d: |(?:[Ff]ailed|[Uu]nable) to (?:download|fetch|pull|read URL)|Error response from daemon: .*(?:pull|manifest|Get |Head |HTTP)|toomanyrequests|(?:go: |\.go:\d+:\d+: )\S+@v\S+: .*(?:reading|Get|read) "?https?:|fatal: unable to access/;

const IN_A_PROCESS = ['panic', 'fatal error: ', 'DATA RACE', 'renew lease', 'election lost', 'acquired lease'];
const ON_A_NODE = [
  'container finished',
  'ContainerDied',
  'failed liveness',
  'SyncLoop (?:ADD|DELETE)',
  'Started kubelet',
];

/** Patterns that find every signal that such a log can hold, and little else. */
export function signalsOf(role: Source['role']): string[] {
  if (role === 'node') return ON_A_NODE;
  if (role === 'runtime') return [];
  if (role === 'events') return ['failed liveness', 'ScalingReplicaSet', 'became leader', 'stopped leading'];
  return role === 'output' ? [...IN_A_PROCESS, DOWNLOAD.source] : IN_A_PROCESS;
}
