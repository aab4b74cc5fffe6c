import type { Occurrence, Proof } from '../model/judgement.js';
import { failingEveryTime, mendedByPush } from './blame.js';
import { findBreakages, type Streak } from './breakages.js';
import { byTime, type Execution, seriesOf, seriesWhereShown, showed } from './execution.js';
import { prover } from './proofs.js';

/** One flake's runs, weighed. Every list is oldest first. */
export type Evidence = {
  /** The runs that executed its tests. */
  executions: Execution[];
  /** The green runs that lacked its tests. */
  absences: Execution[];
  breakages: Streak[];
  occurrences: Map<Execution, Occurrence>;
};

/** Whether a proof holds without trusting that a change of base made no difference. */
export function isFirm(proof: Proof | null): boolean {
  return proof !== null && (proof.kind !== 'retest' || proof.sameBase);
}

/** Once a job is known to lack the test, its green runs are no longer presumed to pass it, retests apart. */
function dropUnlikelyPasses(sorted: readonly Execution[]): Execution[] {
  const retested = new Set(sorted.filter((each) => showed(each) && each.run.pulls.length > 0).map(seriesOf));
  const jobsLacking = new Set<string>();
  return sorted.filter((execution) => {
    const { outcome, run } = execution;
    if (outcome === 'presumed') return !jobsLacking.has(run.job) || retested.has(seriesOf(execution));
    if (outcome === 'absent') jobsLacking.add(run.job);
    else jobsLacking.delete(run.job);
    return outcome !== 'absent';
  });
}

export function weigh(runs: readonly Execution[]): Evidence {
  const sorted = runs.toSorted(byTime);
  const executions = dropUnlikelyPasses(sorted);
  const failures = executions.filter(showed);
  const absences = sorted.filter(({ outcome }) => outcome === 'absent');

  const mended = mendedByPush(executions);
  const breakages = findBreakages({ executions, mended });
  const inBreakage = new Set(breakages.flatMap((breakage) => breakage.failures));
  const series = seriesWhereShown(executions);
  const prove = prover(breakages);
  const findings = failures.map((failure) => ({ failure, ...prove(failure, series.get(seriesOf(failure)) ?? []) }));

  const hopeless = failingEveryTime(executions.filter((execution) => !inBreakage.has(execution)));
  // A real flake also vanishes with a push, so that counts against a PR only while the flake itself is in doubt.
  const inDoubt = !findings.some(({ proof }) => isFirm(proof));
  const occurrences = findings.map(({ failure, ...finding }): [Execution, Occurrence] => [
    failure,
    {
      run: failure.run,
      status: failure.outcome === 'flaked' ? 'flaked' : 'failed',
      ...finding,
      inBreakage: inBreakage.has(failure),
      blamedOnPull: !inBreakage.has(failure) && (hopeless.has(failure) || (inDoubt && mended.has(failure))),
    },
  ]);
  return { executions, absences, breakages, occurrences: new Map(occurrences) };
}

/** Whether a run bears on the flake as a flake: it is no part of a breakage, and no PR's own failure. */
export function isOrdinary({ occurrences }: Evidence, execution: Execution): boolean {
  const occurrence = occurrences.get(execution);
  return !occurrence?.inBreakage && !occurrence?.blamedOnPull;
}
