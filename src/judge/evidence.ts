import type { Occurrence, Proof } from '../model/judgement.js';
import type { Streak } from './breakages.js';
import type { Execution } from './execution.js';
import type { Stretch } from './stretches.js';

/** One flake's runs, weighed. Every list is oldest first. */
export type Evidence = {
  runs: Execution[];
  /** The runs that executed its tests. */
  executions: Execution[];
  /** The green runs that lacked its tests. */
  absences: Execution[];
  breakages: Streak[];
  stretches: Stretch[];
  occurrences: Map<Execution, Occurrence>;
};

/** Whether a proof holds without trusting that a change of base made no difference. */
export function isFirm(proof: Proof | null): boolean {
  return proof !== null && proof.kind !== 'spread' && (proof.kind !== 'retest' || proof.sameBase);
}

/** Whether a run bears on the flake as a flake: it is no part of a breakage, and no PR's own failure. */
export function isOrdinary({ occurrences }: Evidence, execution: Execution): boolean {
  const attribution = occurrences.get(execution)?.attribution;
  return attribution !== 'breakage' && attribution !== 'own';
}
