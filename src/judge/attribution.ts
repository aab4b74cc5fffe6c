import type { Attribution, Occurrence } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { failingEveryTime, mendedByPush } from './blame.js';
import { findBreakages } from './breakages.js';
import type { Evidence } from './evidence.js';
import { isFirm } from './evidence.js';
import {
  byTime,
  type Execution,
  failed,
  onMergedCode,
  type Runs,
  seriesOf,
  seriesWhereShown,
  showed,
} from './execution.js';
import { passedAsItIs, prover } from './proofs.js';
import { doubtPresumedPasses } from './skips.js';
import { proveBySpread } from './spread.js';
import { stretchesOf } from './stretches.js';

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
      attribution: occurrence.proof ? 'unproven' : occurrence.attribution,
      proof: null,
      missing: 'It is only a warning, and has turned no run red.',
    });
  }
}

/** Decides what each of a flake's failures is put down to. `unread` are the runs of its jobs that were not read. */
export function attribute(runs: readonly Execution[], unread: Runs['unread'], at: Instant): Evidence {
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
  const prove = prover({ executions, unread }, breakages, stretches);
  const proofs = failures.map((failure) => ({ failure, ...prove(failure, ownSeries(failure)) }));

  const proven = new Set(proofs.flatMap(({ failure, proof }) => (proof ? failure : [])));
  const hopeless = failingEveryTime(
    executions.filter((execution) => !inBreakage.has(execution)),
    proven,
    unread.length,
  );
  // A real flake also vanishes with a push, so that counts against a PR only while the flake itself is in doubt.
  const inDoubt = !proofs.some(({ failure, proof }) => isFirm(proof) && !failure.isWarning);
  const attributionOf = (failure: Execution): Attribution => {
    if (inBreakage.has(failure)) return 'breakage';
    if (proven.has(failure)) return 'proven';
    return hopeless.has(failure) || (inDoubt && mended.has(failure)) ? 'own' : 'unproven';
  };
  const occurrences = new Map(
    proofs.map(({ failure, proof, missing }): [Execution, Occurrence] => {
      const status = failed(failure) ? 'failed' : 'flaked';
      return [failure, { run: failure.run, status, attribution: attributionOf(failure), proof, missing }];
    }),
  );
  discountWarnings(occurrences);
  return proveBySpread({ runs: sorted, executions, absences, breakages, stretches, occurrences }, at);
}
