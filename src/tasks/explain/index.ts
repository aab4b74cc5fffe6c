import { setImmediate } from 'node:timers/promises';
import type { RepoConfig } from '../../config/config.js';
import type { Context } from '../../context.js';
import { chooseRuns, RUNS_A_FLAKE } from '../../explain/history/choose.js';
import { MAX_EXPLAINED } from '../../explain/index.js';
import { WINDOW } from '../../model/thresholds.js';
import { DAY, MINUTE } from '../../model/time.js';
import {
  claimFailures,
  countRunsClaimed,
  type DueFlake,
  forgetExplanation,
  loadDueFlakes,
  loadFailedRuns,
  loadUncompared,
  markDone,
} from '../../store/explanations/work.js';
import { findRepoId } from '../../store/repos.js';
import { lookUpBackground } from './background.js';
import { baselinesOf, explainClaimed } from './read-run.js';

const FLAKES_A_PASS = 50;
/** Each may take a dozen requests, and a Worker may make only so many. */
const LOOK_UPS_A_PASS = 10;
/** No attempt lasts this long, so one that has stored nothing by then has died. */
const CLAIM = 20 * MINUTE;

/** `runsLeft` is of the repo's allowance for a day. */
async function dueFlakes(
  { db, now }: Context,
  { repo, explain }: RepoConfig,
  limit: number,
): Promise<{ due: DueFlake[]; runsLeft: number }> {
  const repoId = explain.budget_mb > 0 ? await findRepoId(db, repo) : null;
  const due = repoId === null ? [] : await loadDueFlakes(db, repoId, limit);
  if (repoId === null || due.length === 0) return { due: [], runsLeft: 0 };
  const runsLeft = explain.runs_per_day - (await countRunsClaimed(db, repoId, now() - DAY));
  return { due: runsLeft > 0 ? due : [], runsLeft };
}

/** The runs of a flake that are to be read now. One that had no passing run to compare with is read again when there is one. */
async function wantedRuns(
  { db, now }: Context,
  repo: RepoConfig,
  flake: DueFlake,
  runsLeft: number,
): Promise<number[]> {
  const failedRuns = await loadFailedRuns(db, flake.id, flake.lastSeen - WINDOW);
  // Old logs of what no longer fails are not worth fetching, unless someone has just asked for those runs.
  const chosen = chooseRuns(
    failedRuns.filter(({ ingestedAt }) => flake.verdict !== 'resolved' || ingestedAt > now() - DAY),
  );
  // Half of the day is kept for flakes of which little is known.
  const isWellKnown = failedRuns.filter(({ isExplained }) => isExplained).length >= RUNS_A_FLAKE;
  if (isWellKnown && runsLeft <= repo.explain.runs_per_day / 2) return [];
  const wanted = chosen.flatMap(({ runId, isExplained }) => (isExplained ? [] : runId));
  if (wanted.length > 0 || chosen.length === 0) return wanted;
  for (const failure of await loadUncompared(
    db,
    flake.id,
    chosen.map(({ runId }) => runId),
  )) {
    if ((await baselinesOf(db, failure)).length === 0) continue;
    await forgetExplanation(db, failure.id);
    return [failure.run.id];
  }
  return [];
}

export async function hasFlakesToExplain(context: Context, repo: RepoConfig): Promise<boolean> {
  return (await dueFlakes(context, repo, 1)).due.length > 0;
}

/** Whether the next passes have one of these flakes to look at. */
export async function awaitsExplaining(context: Context, repo: RepoConfig, flakeIds: string[]): Promise<boolean> {
  return (await dueFlakes(context, repo, FLAKES_A_PASS)).due.some(({ id }) => flakeIds.includes(id));
}

/** One bounded pass, worst flake first. It ends with the first run that it reads. True if it got anything done. */
export async function explainNext(context: Context, repo: RepoConfig): Promise<boolean> {
  const { db, now, signal } = context;
  let hasProgressed = false;
  let lookUps = 0;
  const { due, runsLeft } = await dueFlakes(context, repo, FLAKES_A_PASS);
  for (const flake of due) {
    if (signal?.aborted) break;
    const wanted = await wantedRuns(context, repo, flake, runsLeft);
    for (const runId of wanted) {
      const claim = { runId, flakeId: flake.id, now: now(), staleBefore: now() - CLAIM, limit: MAX_EXPLAINED };
      const claimed = await claimFailures(db, claim);
      if (claimed.length === 0) continue;
      await explainClaimed(context, repo, claimed);
      return true;
    }
    if (wanted.length > 0) continue;
    const news = await lookUpBackground(context, repo, flake);
    await markDone(db, flake, news);
    hasProgressed = true;
    if (news && ++lookUps >= LOOK_UPS_A_PASS) break;
  }
  return hasProgressed;
}

/** All that is due, for a command that has no queue. Returns the repos that anything was done for. */
export async function explainRepos(context: Context, repos = context.config.repos): Promise<RepoConfig[]> {
  const changed = new Set<RepoConfig>();
  for (const repo of repos) {
    while (!context.signal?.aborted && (await explainNext(context, repo))) {
      changed.add(repo);
      // PGlite answers without yielding to the event loop, where signals arrive.
      await setImmediate();
    }
  }
  return [...changed];
}
