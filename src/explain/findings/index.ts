import type { Finding } from '../../model/explanation.js';
import type { Evidence } from '../evidence.js';
import { assertion } from './assertion.js';
import { excerpt } from './excerpt.js';
import { firstError } from './first-error.js';
import { late } from './late.js';
import { missingLine } from './missing-line.js';
import { neighbour } from './neighbour.js';
import { newError, newLine } from './new-lines.js';
import { pod } from './pod.js';
import { restart } from './restart.js';
import { silence } from './silence.js';
import { slow } from './slow.js';

/** Causes come before their symptoms, and an absence is usually only the symptom. */
const RULES = [firstError, restart, pod, slow, newError, late, neighbour, newLine, missingLine];

/** At most one of each kind, the best first. */
export function findingsOf(evidence: Evidence): Finding[] {
  const all = RULES.flatMap((rule) => rule(evidence) ?? []);
  // The other lines that an error brings with it add nothing.
  const found = all.filter(({ kind }) => kind !== 'new' || !all.some((other) => other.kind === 'error'));
  // Passing runs tell better what was due. And an object falls silent after a crash, or while its pod is stuck.
  const mayTellOfSilence = found.length === 0 && evidence.comparison.baselines.length === 0;
  const claims = mayTellOfSilence ? [silence(evidence) ?? []].flat() : found;
  const quoted = claims.every(({ kind }) => kind === 'missing') ? excerpt(evidence, claims.length > 0) : null;
  return [...claims, assertion(evidence), quoted].filter((each) => each !== null);
}
