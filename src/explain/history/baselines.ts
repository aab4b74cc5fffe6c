import type { PassedTest } from '../../model/explanation.js';
import type { RunAddress, RunRef } from '../../model/run.js';
import { RateLimitError, TransientError } from '../../model/source.js';
import { codeOf, isCorroborated } from '../../model/witness.js';
import { type Reading, summarizePassingRun } from '../compare/passing-run.js';
import { digestOf, SUMMARY_VERSION } from '../compare/summary.js';
import type { RunFolder } from '../folder.js';
import type { Passing } from '../index.js';

/** More are quieter, and each costs about as much as reading the failed run. */
export const MAX_BASELINES = 5;

type Tested = Pick<RunRef, 'startedAt' | 'branch' | 'base' | 'pulls'>;

/** A run in which the test passed. `stored` is its summary, if one was kept. */
export type PassingRun<Run> = { run: Run; stored?: PassedTest | null };

const headsOf = ({ pulls }: Tested): string => pulls.map(({ sha }) => sha).join();

/**
 * Of a job's passing runs, those to compare a failure with: a retest of the same commit, then those that need no
 * download, then the nearest in code and in time. None, if one outside author's runs are all that there is.
 */
export function chooseBaselines<Run extends Tested>(failed: Tested, passing: PassingRun<Run>[]): PassingRun<Run>[] {
  const nearness = ({ run, stored }: PassingRun<Run>): number =>
    [
      codeOf(run) !== null && codeOf(run) === codeOf(failed),
      Boolean(stored),
      failed.pulls.length > 0 && headsOf(run) === headsOf(failed),
      run.base !== null && run.base === failed.base,
      run.pulls.length === 0,
    ].reduce((sum, holds) => 2 * sum + Number(holds), 0);
  const apart = ({ run }: PassingRun<Run>): number => Math.abs(run.startedAt - failed.startedAt);
  const nearest = passing
    .filter(({ run }) => run.branch === failed.branch)
    .sort((a, b) => nearness(b) - nearness(a) || apart(a) - apart(b));
  const chosen = nearest.slice(0, MAX_BASELINES - 1);
  const isEnough = (runs: PassingRun<Run>[]): boolean => isCorroborated(runs.map(({ run }) => run));
  const last = nearest.slice(chosen.length).find((each) => isEnough([...chosen, each]));
  return last ? [...chosen, last] : isEnough(chosen) ? chosen : [];
}

type Store<Run> = {
  open(run: Run): Promise<RunFolder>;
  /** `index` is the test's, among those of the reading. */
  keep?(run: Run, index: number, test: PassedTest): Promise<void>;
};

/** Summaries of the runs chosen for each test. A run is read once for all its tests, and not at all if they are stored. */
export async function summarizeBaselines<Run extends RunAddress & Pick<Tested, 'pulls'>>(
  reading: Reading,
  chosen: PassingRun<Run>[][],
  { open, keep }: Store<Run>,
): Promise<Passing[][]> {
  const isCurrent = (test?: PassedTest | null): boolean =>
    test?.version === SUMMARY_VERSION && reading.writers.every((writer) => test.sought.includes(digestOf(writer)));
  const wanted = chosen.map((runs, index) =>
    runs.map(({ run, stored }) => ({
      run,
      index,
      test: (isCurrent(stored) && stored) || null,
    })),
  );
  const unread = wanted.flat().filter(({ test }) => !test);
  for (const path of new Set(unread.map(({ run }) => run.path))) {
    const same = unread.filter(({ run }) => run.path === path);
    if (!same[0] || !reading.budget.allows(1)) break;
    const tests = same.flatMap(({ index }) => reading.tests[index] ?? []);
    const folder = await open(same[0].run).catch((error: unknown) => {
      // A run that will not be listed later either is done without.
      if (error instanceof TransientError || error instanceof RateLimitError) throw error;
      return null;
    });
    const summaries = folder && (await summarizePassingRun(folder, { ...reading, tests }));
    for (const [at, each] of same.entries()) {
      each.test = summaries?.[at] ?? null;
      if (each.test && !reading.budget.wasInterrupted) await keep?.(each.run, each.index, each.test);
    }
  }
  return wanted.map((runs) => runs.sort((a, b) => Math.sign(a.run.pulls.length) - Math.sign(b.run.pulls.length)));
}
