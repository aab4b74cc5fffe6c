import { groupBy } from '../model/group-by.js';
import type { Judgement, Rate } from '../model/judgement.js';
import { WINDOW_DAYS } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import { compareText, type DayOfPasses, type Execution, pullOf, showed } from './execution.js';

const Z_95 = 1.96;
/** On one job, a PR counts as at most this many runs and failures. Ordinary PRs stay below both, and count exactly. */
export const MAX_RUNS_A_PULL = 10;
const MAX_FAILURES_A_PULL = 3;
const MAX_LISTED = 100;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function wilson(failures: number, executions: number): Rate {
  if (executions === 0) return { failures, executions, rate: 0, low: 0, high: 1 };
  const centre = failures + Z_95 ** 2 / 2;
  const spread = Z_95 * Math.sqrt((failures * (executions - failures)) / executions + Z_95 ** 2 / 4);
  const scale = executions + Z_95 ** 2;
  return {
    failures,
    executions,
    rate: failures / executions,
    low: failures === 0 ? 0 : (centre - spread) / scale,
    high: failures === executions ? 1 : (centre + spread) / scale,
  };
}

/** A PR over either limit is scaled down to it, keeping its own share of failures. */
export function rateOf(executions: readonly Execution[], tallies: readonly DayOfPasses[] = []): Rate {
  const total = { failures: 0, executions: Math.round(sum(tallies.map(({ weight }) => weight))) };
  for (const [pull, ofPull] of groupBy(executions, pullOf)) {
    for (const runs of groupBy(ofPull, ({ run }) => run.job).values()) {
      const failures = runs.filter(showed).length;
      const weight = pull === null ? 1 : Math.min(1, MAX_RUNS_A_PULL / runs.length, MAX_FAILURES_A_PULL / failures);
      total.failures += Math.max(Math.round(failures * weight), Math.sign(failures));
      total.executions += Math.round(runs.length * weight);
    }
  }
  return wilson(total.failures, total.executions);
}

/** Most failures first. */
function ratesBy(
  executions: readonly Execution[],
  tallies: readonly DayOfPasses[],
  nameOf: (place: { job: string; branch: string | null }) => string,
): [string, Rate][] {
  const [runs, passes] = [groupBy(executions, ({ run }) => nameOf(run)), groupBy(tallies, nameOf)];
  return [...new Set([...runs.keys(), ...passes.keys()])]
    .map((name): [string, Rate] => [name, rateOf(runs.get(name) ?? [], passes.get(name))])
    .sort(([a, first], [b, second]) => second.failures - first.failures || compareText(a, b))
    .slice(0, MAX_LISTED);
}

export function ratesOf(
  executions: readonly Execution[],
  tallies: readonly DayOfPasses[],
): Pick<Judgement, 'rate' | 'byBranch' | 'byJob'> {
  const byBranch = ratesBy(executions, tallies, ({ branch }) => branch ?? 'unknown');
  return {
    rate: rateOf(executions, tallies),
    byBranch: byBranch.map(([branch, rate]) => ({ branch, ...rate })),
    byJob: ratesBy(executions, tallies, ({ job }) => job).map(([job, rate]) => ({ job, ...rate })),
  };
}

/** Plain counts, ending with the day of `at`. */
export function countByDay(
  executions: readonly Execution[],
  tallies: readonly DayOfPasses[],
  at: Instant,
): Judgement['byDay'] {
  const dayOf = (time: Instant): number => Math.floor(time / DAY);
  const runsByDay = groupBy(executions, ({ run }) => dayOf(run.startedAt));
  const talliesByDay = groupBy(tallies, ({ lastAt }) => dayOf(lastAt));
  return Array.from({ length: WINDOW_DAYS }, (_, index) => {
    const day = dayOf(at) - WINDOW_DAYS + 1 + index;
    const runs = runsByDay.get(day) ?? [];
    return {
      day: new Date(day * DAY).toISOString().slice(0, 10),
      failures: runs.filter(showed).length,
      executions: runs.length + sum((talliesByDay.get(day) ?? []).map(({ passes }) => passes)),
    };
  });
}
