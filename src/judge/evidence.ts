import type { Occurrence, Proof } from '../model/judgement.js';
import { failingEveryTime, mendedByPush } from './blame.js';
import { findBreakages, type Streak } from './breakages.js';
import { byTime, type Execution, failed, onMergedCode, seriesOf, seriesWhereShown, showed } from './execution.js';
import { passedAsItIs, prover } from './proofs.js';
import { doubtPresumedPasses } from './skips.js';
import { type Stretch, stretchesOf } from './stretches.js';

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

const isLacking = ({ outcome }: Execution): boolean => outcome === 'absent' || outcome === 'skipped';

/** Once a job is known to lack the test, its green runs are no longer presumed to pass it, retests apart. */
function dropUnlikelyPasses(sorted: readonly Execution[]): Execution[] {
  const retested = new Set(sorted.filter((each) => showed(each) && each.run.pulls.length > 0).map(seriesOf));
  const jobsLacking = new Set<string>();
  return sorted.filter((execution) => {
    const { outcome, run } = execution;
    if (outcome === 'presumed') return !jobsLacking.has(run.job) || retested.has(seriesOf(execution));
    if (outcome === 'unread') return false;
    // Counts say of each run by itself whether it lacks the test.
    if (!isLacking(execution)) jobsLacking.delete(run.job);
    else if (!execution.size) jobsLacking.add(run.job);
    return !isLacking(execution);
  });
}

/** A monitor's warnings bear on a flake only once it has turned a run red, through no fault of a PR. */
function discountWarnings(occurrences: Map<Execution, Occurrence>): void {
  const all = [...occurrences];
  if (all.some(([failure, { proof }]) => failed(failure) && (proof || onMergedCode(failure)))) return;
  for (const [failure, occurrence] of all) {
    if (!failure.isWarning) continue;
    occurrences.set(failure, {
      ...occurrence,
      proof: null,
      missing: 'It is only a warning, and has turned no run red.',
    });
  }
}

export function weigh(runs: readonly Execution[]): Evidence {
  const sorted = doubtPresumedPasses(runs.toSorted(byTime));
  const executions = dropUnlikelyPasses(sorted);
  const failures = executions.filter(showed);
  const absences = sorted.filter(({ outcome }) => outcome === 'absent');

  const mended = mendedByPush(executions);
  const breakages = findBreakages({ executions, mended });
  const inBreakage = new Set(breakages.flatMap((breakage) => breakage.failures));
  const series = seriesWhereShown(executions);
  const ownSeries = (failure: Execution): Execution[] => series.get(seriesOf(failure)) ?? [];
  const stretches = stretchesOf(executions, (failure) => passedAsItIs(failure, ownSeries(failure)));
  const prove = prover(breakages, stretches);
  const findings = failures.map((failure) => ({ failure, ...prove(failure, ownSeries(failure)) }));

  const hopeless = failingEveryTime(executions.filter((execution) => !inBreakage.has(execution)));
  // A real flake also vanishes with a push, so that counts against a PR only while the flake itself is in doubt.
  const inDoubt = !findings.some(({ failure, proof }) => isFirm(proof) && !failure.isWarning);
  const occurrences = new Map(
    findings.map(({ failure, ...finding }): [Execution, Occurrence] => [
      failure,
      {
        run: failure.run,
        status: failure.outcome === 'flaked' ? 'flaked' : 'failed',
        ...finding,
        inBreakage: inBreakage.has(failure),
        blamedOnPull: !inBreakage.has(failure) && (hopeless.has(failure) || (inDoubt && mended.has(failure))),
      },
    ]),
  );
  discountWarnings(occurrences);
  return { runs: sorted, executions, absences, breakages, stretches, occurrences };
}

/** Whether a run bears on the flake as a flake: it is no part of a breakage, and no PR's own failure. */
export function isOrdinary({ occurrences }: Evidence, execution: Execution): boolean {
  const occurrence = occurrences.get(execution);
  return !occurrence?.inBreakage && !occurrence?.blamedOnPull;
}
