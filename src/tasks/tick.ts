import type { Context } from '../context.js';
import { meteredIds } from '../model/source.js';
import { HOUR, MINUTE } from '../model/time.js';
import { noteStepBack } from '../store/clock.js';
import { claimDueRuns, wakePendingRuns } from '../store/runs/pending.js';
import { releaseOtherSources } from '../store/runs/rehome.js';
import { claimTurn } from '../store/schedule.js';
import { markStale } from './judge.js';
import { ingestShare, type Queue, settleWork, type Work } from './work.js';

const RUNS_A_SWEEP = 2000;

/** Notes that the schedule is alive. Once an hour it marks old verdicts for judging, and returns true: time to prune. */
export async function keepTime(context: Context): Promise<boolean> {
  const { db, config, now } = context;
  if (await noteStepBack(db, now())) await wakePendingRuns(db, now());
  await claimTurn(db, 'tick', now(), 0);
  if (!(await claimTurn(db, 'upkeep', now(), HOUR))) return false;
  await releaseOtherSources(
    db,
    context.sources.map(({ id }) => id),
  );
  for (const { repo } of config.repos) await markStale(context, repo);
  return true;
}

/** One beat of the schedule. It only hands out work, so that a cron invocation stays short. */
export async function tick(context: Context, queue: Queue, beatMs = MINUTE): Promise<void> {
  if (await keepTime(context)) await queue.send([{ kind: 'prune' }]);
  const due = await claimDueRuns(context.db, context.now(), RUNS_A_SWEEP, meteredIds(context.sources));
  const settling = context.config.repos.map(({ repo }) => settleWork(repo));
  const polling = context.sources.map(({ id }): Work => ({ kind: 'discover', source: id, beatMs }));
  await queue.send([...polling, ...ingestShare('sweep', due), ...settling]);
}
