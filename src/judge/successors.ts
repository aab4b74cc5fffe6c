import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import type { Runs } from './execution.js';
import { isStale, isToldOnly } from './watch.js';

/** Fewer may be the first events after an outage of their delivery, which the job's own will follow. */
const MIN_DAYS_HEARD = 3;

/**
 * Nothing lists a job that only events bring in, so its record ends at its last run. But while events keep telling of
 * the test's passes in other jobs of its type, they would have told of this job too. Its record then lasts as long.
 */
export function throughSuccessors(
  watches: readonly JobWatch[],
  { executions, elsewhere, unread }: Runs,
): readonly JobWatch[] {
  if (!watches.some(isToldOnly)) return watches;
  const passes: (Pick<RunRef, 'type'> & { lastAt: Instant })[] = [
    ...executions.flatMap(({ run, outcome }) =>
      outcome === 'passed' ? { type: run.type, lastAt: run.startedAt } : [],
    ),
    ...elsewhere.passes,
  ];
  return watches.map((watch) => {
    const { job, lastRunAt } = watch;
    if (!isToldOnly(watch) || lastRunAt === null) return watch;
    if (unread.some((run) => run.job === job && run.startedAt > lastRunAt)) return watch;
    const types = new Set(executions.flatMap(({ run }) => (run.job === job ? run.type : [])));
    const heard = passes.flatMap(({ type, lastAt }) =>
      types.has(type) && isStale(lastRunAt, false, lastAt) ? lastAt : [],
    );
    const days = new Set(heard.map((time) => Math.floor(time / DAY)));
    return days.size < MIN_DAYS_HEARD ? watch : { ...watch, until: Math.max(...heard) };
  });
}
