import { DAY } from '../model/time.js';
import { type Execution, groupBy, jobsOf, type Runs, showed, WINDOW_DAYS } from './execution.js';
import { rateOf, wilson } from './rates.js';

/** The chance that a flake which is still there stays hidden for as many passes as we ask for. */
const CHANCE_OF_HIDING = 0.01;

type Progress = { passesSince: number; passesNeeded: number; passesLeft: number };

/** Only named passes count here: a green run may have skipped the test. */
function countPasses(executions: readonly Execution[]): number {
  return rateOf(executions.filter(({ outcome }) => outcome === 'passed')).executions;
}

/**
 * How near the passes after the last failure come to showing that the flake is gone. The old rate is that of the
 * window that ends at that failure. Each branch that failed then needs the passes, since a fix may lack its backport.
 */
export function progressOf(executions: readonly Execution[], unsampled: Runs['unsampled'] = []): Progress {
  const end = executions.findLastIndex(showed) + 1;
  const lastFailedAt = executions[end - 1]?.run.startedAt ?? 0;
  const since = lastFailedAt - WINDOW_DAYS * DAY;
  const inWindow = ({ run }: Execution): boolean => run.startedAt >= since;
  const jobs = new Set(jobsOf(executions.filter((execution) => showed(execution) && inWindow(execution))));
  const counts = (execution: Execution): boolean => inWindow(execution) && jobs.has(execution.run.job);

  const read = rateOf(executions.slice(0, end).filter(counts));
  // Red runs are all read. Without the unread green ones it would seem frequent, and be called gone too soon.
  const unread = unsampled.filter(
    ({ job, startedAt }) => jobs.has(job) && startedAt >= since && startedAt < lastFailedAt,
  );
  const oldRate = wilson(read.failures, read.executions + unread.length);
  const passesNeeded = Math.ceil(Math.log(CHANCE_OF_HIDING) / Math.log(1 - oldRate.low));
  const passesSince = countPasses(executions.slice(end).filter(counts));
  const byBranch = [...groupBy(executions.filter(counts), ({ run }) => run.branch).values()]
    .filter((branch) => branch.some(showed))
    .map((branch) => countPasses(branch.slice(branch.findLastIndex(showed))));
  return { passesSince, passesNeeded, passesLeft: Math.max(0, passesNeeded - Math.min(passesSince, ...byBranch)) };
}

/** Past this many failures without a proof, a gap between them is no longer looked for. */
const MAX_GAPS = 10;

/** Whether the flake was resolved at some time after `proven`, so that the proof says nothing about later failures. */
export function wasResolvedAfter(proven: Execution, executions: readonly Execution[]): boolean {
  return executions
    .slice(executions.indexOf(proven) + 1)
    .filter(showed)
    .slice(0, MAX_GAPS)
    .some((failure) => progressOf(executions.slice(0, executions.indexOf(failure))).passesLeft === 0);
}
