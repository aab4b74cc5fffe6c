import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { digest } from '../group/digest.js';
import type { RunRecord } from '../model/run.js';
import type { ReadyRun, RunFile } from '../model/source.js';
import { decidesSomething, type Reach, reopenDecisive } from '../store/runs/sampling.js';

/** A green run's JUnit up to this size is always read. The bucket's owner pays for each byte. */
const SMALL_REPORTS = 1024 * 1024;
/** Of the green runs that decide nothing, one in so many is read, by lot. */
const ONE_IN = 10;
const REACH: Reach = { knownTests: 20, leastRead: 20, afterFailure: 3, afterFiled: 50, afterRetry: 100 };

/** The JUnit files of a run that are not worth their download. */
export async function reportsToSpare(context: Context, id: number, { facts, reports }: ReadyRun): Promise<RunFile[]> {
  const size = reports.reduce((sum, report) => sum + report.size, 0);
  if (facts.result !== 'success' || size <= SMALL_REPORTS) return [];
  if (findRepo(context.config, facts.repo)?.junit === 'all') return [];
  const isDrawn = BigInt(`0x${digest(`${facts.job} ${facts.build}`)}`) % BigInt(ONE_IN) === 0n;
  return isDrawn || (await decidesSomething(context.db, { ...facts, id }, REACH)) ? [] : reports;
}

/** The unsampled runs that are to be read in full after all, now that this one is stored. They are due. */
export async function runsToReadAgain({ db, now }: Context, id: number, run: RunRecord): Promise<number[]> {
  const hasFailures = run.failures.some(({ name }) => name !== null);
  return hasFailures || run.unsampled ? reopenDecisive(db, { id, hasFailures }, REACH, now()) : [];
}
