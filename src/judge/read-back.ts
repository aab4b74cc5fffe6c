import { WINDOW } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';

/** A job is read further back until about this many of its runs are on record. */
const READ_BACK_BUDGET = 1000;

export type JobRecord = { listedSince: Instant; firstRunAt: Instant; lastRunAt: Instant; runs: number };

/**
 * From when to list a job next, in search of where its breakages began. Each step doubles the record, or takes what the
 * budget allows at the job's pace. Null if that is spent, the job has no earlier runs, or they would be pruned.
 */
export function nextReadBack(
  { listedSince, firstRunAt, lastRunAt, runs }: JobRecord,
  keptSince: Instant,
): Instant | null {
  if (firstRunAt - listedSince >= WINDOW) return null;
  const span = lastRunAt - firstRunAt;
  const affordable = ((READ_BACK_BUDGET - runs) * span) / runs;
  const since = Math.max(keptSince, Math.round(listedSince - Math.min(Math.max(span, WINDOW), affordable)));
  return listedSince - since >= DAY ? since : null;
}
