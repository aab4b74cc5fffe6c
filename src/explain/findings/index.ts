import type { Finding } from '../../model/explanation.js';
import type { Evidence } from '../evidence.js';
import { assertion } from './assertion.js';
import { firstError } from './first-error.js';
import { late } from './late.js';
import { neighbour } from './neighbour.js';
import { pod } from './pod.js';
import { restart } from './restart.js';
import { silence } from './silence.js';

/** At most one of each kind, with what happened first and is rarest at the top. */
export function findingsOf(evidence: Evidence): Finding[] {
  const events = [firstError, restart, pod, late, neighbour].flatMap((kind) => kind(evidence) ?? []);
  // An object falls silent after a crash, or while its pod is stuck. That adds nothing to the finding that says so.
  const quiet = events.length === 0 ? silence(evidence) : null;
  return [...events, quiet, assertion(evidence)].filter((found) => found !== null);
}
