import type { Source } from './sources.js';

/** Lines that matter whichever objects they name. */
export const PANIC = /Observed a panic|^panic: |^fatal error: |http: panic serving|panic: .*\[recovered\]/;
export const RACE = /WARNING: DATA RACE/;
export const LEASE_LOST = /ailed to renew lease|leader ?election lost|stopped leading/;
export const LEASE_WON = /uccessfully acquired lease|became leader/;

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
  return IN_A_PROCESS;
}
