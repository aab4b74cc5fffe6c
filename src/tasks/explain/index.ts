import { setImmediate } from 'node:timers/promises';
import type { RepoConfig } from '../../config/config.js';
import type { Context } from '../../context.js';
import { chooseRuns } from '../../explain/history/choose.js';
import { explainRun, MAX_EXPLAINED } from '../../explain/index.js';
import { describeError } from '../../model/errors.js';
import { type Explanation, MEGABYTE } from '../../model/explanation.js';
import type { StoredFailure } from '../../model/flake.js';
import type { RunRef } from '../../model/run.js';
import { type RunFile, sourceOf } from '../../model/source.js';
import { WINDOW } from '../../model/thresholds.js';
import { DAY, MINUTE } from '../../model/time.js';
import {
  claimFailures,
  countRunsClaimed,
  type DueFlake,
  loadDueFlakes,
  loadFailedRuns,
  markDone,
  storeExplanation,
} from '../../store/explanations/work.js';
import { findRepoId } from '../../store/repos.js';
import { lookUpBackground } from './background.js';

const FLAKES_A_PASS = 50;
/** Each may take a dozen requests, and a Worker may make only so many. */
const LOOK_UPS_A_PASS = 10;
/** No attempt lasts this long, so one that has stored nothing by then has died. */
const CLAIM = 20 * MINUTE;
const MAX_ATTEMPTS = 3;
/** Five pages of a listing. */
const MAX_LISTED = 5000;

const UNREADABLE: Explanation = {
  findings: [],
  timeline: [],
  window: null,
  namespaces: [],
  pods: [],
  predecessor: null,
  notes: [`The run's logs could not be read in ${MAX_ATTEMPTS} attempts.`],
};

async function dueFlakes({ db, now }: Context, { repo, explain }: RepoConfig, limit: number): Promise<DueFlake[]> {
  const repoId = explain.budget_mb > 0 ? await findRepoId(db, repo) : null;
  const due = repoId === null ? [] : await loadDueFlakes(db, repoId, limit);
  return repoId === null ||
    due.length === 0 ||
    (await countRunsClaimed(db, repoId, now() - DAY)) >= explain.runs_per_day
    ? []
    : due;
}

export async function hasFlakesToExplain(context: Context, repo: RepoConfig): Promise<boolean> {
  return (await dueFlakes(context, repo, 1)).length > 0;
}

/** One bounded pass, worst flake first. It ends with the first run that it reads. True if it got anything done. */
export async function explainNext(context: Context, repo: RepoConfig): Promise<boolean> {
  const { db, now, signal } = context;
  let hasProgressed = false;
  let lookUps = 0;
  for (const flake of await dueFlakes(context, repo, FLAKES_A_PASS)) {
    if (signal?.aborted) break;
    const failedRuns = await loadFailedRuns(db, flake.id, flake.lastSeen - WINDOW);
    // Old logs of what no longer fails are not worth fetching, unless someone has just asked for those runs.
    const wanted = chooseRuns(
      failedRuns.filter(({ ingestedAt }) => flake.verdict !== 'resolved' || ingestedAt > now() - DAY),
    );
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
export async function explainRepos(context: Context): Promise<RepoConfig[]> {
  const changed = new Set<RepoConfig>();
  for (const repo of context.config.repos) {
    while (!context.signal?.aborted && (await explainNext(context, repo))) {
      changed.add(repo);
      // PGlite answers without yielding to the event loop, where signals arrive.
      await setImmediate();
    }
  }
  return [...changed];
}

async function explainClaimed(
  context: Context,
  repo: RepoConfig,
  claimed: (StoredFailure & { attempts: number })[],
): Promise<void> {
  const { db, log } = context;
  const [first] = claimed;
  if (!first) return;
  const { job, build } = first.run;
  try {
    const explanations = first.attempts > MAX_ATTEMPTS ? [] : await read(context, repo, first.run, claimed);
    for (const [index, { id }] of claimed.entries()) await storeExplanation(db, id, explanations[index] ?? UNREADABLE);
  } catch (error) {
    // Its claim runs out, and it is tried again.
    if (!context.signal?.aborted) log.warn('run not explained', { job, build, error: describeError(error) });
  }
}

async function read(
  context: Context,
  repo: RepoConfig,
  run: RunRef,
  failures: StoredFailure[],
  triesLeft = MAX_ATTEMPTS - 1,
): Promise<Explanation[]> {
  const { sources, log, signal } = context;
  const source = sourceOf(sources, run);
  const files: RunFile[] = [];
  for await (const file of source.files(run)) if (files.push(file) >= MAX_LISTED) break;
  const { explanations, bytesRead, wasInterrupted } = await explainRun(
    failures.map(({ name, message, location, details }) => ({ ...details, name: name ?? '', message, location })),
    { files, open: async (name) => (signal?.aborted ? null : source.open(run, name)) },
    { near: run.startedAt, budget: repo.explain.budget_mb * MEGABYTE },
  );
  signal?.throwIfAborted();
  // What is stored is never read again, so a broken download must not cost it a finding.
  if (wasInterrupted && triesLeft > 0) return read(context, repo, run, failures, triesLeft - 1);
  log.info('run explained', { job: run.job, build: run.build, bytes: bytesRead });
  const notes = [
    ...(files.length === 0 ? ["The run's files have expired."] : []),
    ...(files.length >= MAX_LISTED ? [`Only the run's first ${MAX_LISTED} files were looked at.`] : []),
  ];
  return explanations.map((explanation) => ({ ...explanation, notes: [...notes, ...explanation.notes] }));
}
