import type { Context } from '../context.js';
import { DAY, MINUTE } from '../model/time.js';
import { listRepoIds, pruneJobs, pruneLeftovers, pruneRuns, vacuum } from '../store/runs/prune.js';

/** Small, since a batch holds its repo's lock. */
const RUNS_A_BATCH = 500;
/** What is left then waits for the next call. */
const TIME_LIMIT = 5 * MINUTE;

/** Deletes what is older than `retention_days`, in short transactions. Returns how many ingested runs went. */
export async function prune(context: Context): Promise<number> {
  const { db, config, now, signal } = context;
  const cutoff = now() - config.retention_days * DAY;
  const deadline = now() + TIME_LIMIT;

  async function drain(deleteBatch: () => Promise<number>): Promise<number> {
    let total = 0;
    for (let deleted = RUNS_A_BATCH; deleted >= RUNS_A_BATCH && now() < deadline && !signal?.aborted; ) {
      deleted = await deleteBatch();
      total += deleted;
    }
    return total;
  }

  let runs = 0;
  for (const repoId of await listRepoIds(db)) runs += await drain(() => pruneRuns(db, repoId, cutoff, RUNS_A_BATCH));
  await drain(() => pruneLeftovers(db, cutoff, RUNS_A_BATCH));
  await pruneJobs(db);
  // A server vacuums by itself. The embedded database has no background process to do so.
  if (!context.env.DATABASE_URL) await vacuum(db);
  if (runs > 0) context.log.info('runs pruned', { runs });
  return runs;
}
