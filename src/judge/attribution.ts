import type { Attribution, Occurrence } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { failingEveryTime, mendedByPush } from './blame.js';
import { findBreakages, type Streak } from './breakages.js';
import { explainedByCircumstances, isHeadAlone } from './circumstances.js';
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
  unsampledAmong,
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

/**
 * A green run whose reports were not read has failed nothing. So it interrupts a streak and lowers the rate that would
 * explain one, as its pass would have. It proves nothing, and ends no breakage.
 */
function unsampledPasses(sorted: readonly Execution[], unread: Runs['unread']): Execution[] {
  const green = new Set(unsampledAmong(unread));
  if (green.size === 0) return [];
  return dropUnlikelyPasses([...sorted, ...green].sort(byTime))
    .filter((each) => green.has(each))
    .map((each) => ({ ...each, outcome: 'spared' }));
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

function isDuring({ run }: Execution, { failures: [first], endedBy }: Streak): boolean {
  const until = endedBy?.run.startedAt ?? Infinity;
  return run.branch === first.run.branch && run.startedAt > first.run.startedAt && run.startedAt < until;
}

/** Decides what each of a flake's failures is put down to. `unread` are the runs of its jobs that were not read. */
export function attribute(runs: readonly Execution[], unread: Runs['unread'], at: Instant): Evidence {
  const sorted = doubtPresumedPasses(runs.toSorted(byTime));
  const executions = dropUnlikelyPasses(sorted);
  const failures = executions.filter(showed);
  const absences = sorted.filter(({ outcome }) => outcome === 'absent');

  const series = seriesWhereShown(executions);
  const ownSeries = (failure: Execution): Execution[] => series.get(seriesOf(failure)) ?? [];
  const hasPassed = (failure: Execution): boolean => passedAsItIs(failure, ownSeries(failure));
  const explained = explainedByCircumstances(executions, hasPassed);
  const telling = executions.filter((execution) => !explained.has(execution));

  const mended = mendedByPush(executions);
  const inLanes = [...telling, ...unsampledPasses(sorted, unread)].sort(byTime);
  // A branch by itself can suffer from a breakage, but shows neither its start nor its end.
  const breakages = findBreakages({ executions: inLanes.filter((each) => !isHeadAlone(each)), mended });
  const inBreakage = new Set([
    ...breakages.flatMap((breakage) => breakage.failures),
    ...[...explained.keys()].filter((failure) => breakages.some((breakage) => isDuring(failure, breakage))),
  ]);
  const stretches = stretchesOf(telling, hasPassed);
  const prove = prover({ executions, unread }, breakages, stretches);
  const proofs = failures.map((failure) => {
    const missing = explained.get(failure);
    return { failure, ...(missing ? { proof: null, missing } : prove(failure, ownSeries(failure))) };
  });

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
