import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { namesNoCause } from '../group/fingerprint.js';
import { headline } from '../group/headline.js';
import { horizonOf, jobsOf } from '../judge/execution.js';
import { carryForward, holdAfterUpgrade, isSettled, judge, type Ruling } from '../judge/judge.js';
import type { FlakeKind } from '../model/flake.js';
import type { Judgement } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';
import type { Db } from '../store/db.js';
import { isStillSkipped, loadRunsOf, loadSpan } from '../store/flakes/executions.js';
import { loadSamples, loadTests } from '../store/flakes/reports.js';
import {
  findStored,
  latestFinish,
  listDirty,
  listSurvivors,
  markJudgedBefore,
  rejudge,
  type StoredFlake,
} from '../store/flakes/verdicts.js';
import { findRepoId } from '../store/repos.js';
import { loadWatches } from '../store/runs/watch.js';
import { noteLeads } from './together.js';

const PAGE = 100;

export type JudgedFlake = {
  id: string;
  kind: FlakeKind;
  title: string;
  ruleIssue: number | null;
  judgement: Judgement;
};

type Times = { at: Instant; prunedBefore: Instant };
type TitledRuling = Ruling & { title: string };

/** For a flake whose failures were all pruned. */
async function remember(
  db: Db,
  { repoId, title }: StoredFlake,
  earlier: Judgement,
  at: Instant,
): Promise<TitledRuling> {
  const jobs = [...new Set(earlier.occurrences.map(({ run }) => run.job))];
  const isSkipped = earlier.skippedSince !== undefined && (await isStillSkipped(db, repoId, title, jobs));
  const watches = await loadWatches(db, repoId, at, jobs);
  return { judgement: carryForward(earlier, { watches, isSkipped }, at), watchedJobs: [], title };
}

/** Null when the flake has no failure by `at`. Failures before `prunedBefore` may be gone, and are remembered. */
async function ruleOnRuns(db: Db, flake: StoredFlake, { at, prunedBefore }: Times): Promise<TitledRuling | null> {
  const remembered = flake.judgement && flake.judgement.firstSeen < Math.min(prunedBefore, at) ? flake.judgement : null;
  const span = await loadSpan(db, flake.id, at);
  if (!span) return remembered && remembered.lastSeen < prunedBefore ? remember(db, flake, remembered, at) : null;
  const firstSeen = Math.min(span.firstSeen, remembered?.firstSeen ?? span.firstSeen);
  const [test, ...others] = flake.kind === 'job' ? [] : await loadTests(db, flake.id, at);
  const [sample] = test && others.length === 0 ? [] : await loadSamples(db, flake.id, at, 1);
  const jobError = sample?.name === null ? { namesNoCause: namesNoCause(sample.message) } : undefined;
  const judgeFrom = async (from: Instant): Promise<Ruling> => {
    const runs = await loadRunsOf(db, flake, { from, at });
    const watches = await loadWatches(db, flake.repoId, at, jobsOf(runs.executions));
    return judge({ ...runs, watches, jobError, firstSeen, lastSeen: span.lastSeen }, at);
  };

  const horizon = horizonOf(span.lastSeen, at);
  const ruling = await judgeFrom(horizon);
  const { verdict, breakage } = ruling.judgement;
  const beganEarlier = verdict === 'broken' && breakage?.lastGood === null && span.firstSeen < horizon + DAY;
  const title = headline(sample?.message ?? '') || (test?.name ?? flake.title);
  return { ...(beganEarlier ? await judgeFrom(0) : ruling), title };
}

async function rule(db: Db, flake: StoredFlake, times: Times): Promise<TitledRuling | null> {
  const ruling = await ruleOnRuns(db, flake, times);
  if (!ruling) return null;
  const judgement = holdAfterUpgrade(ruling.judgement, flake.upgradedAt);
  return { ...ruling, judgement: { ...judgement, externalIssue: flake.externalIssue ?? undefined } };
}

const prunedBefore = ({ config, now }: Context): Instant => now() - config.retention_days * DAY;

/** Judges the marked flakes, one at a time, and stores their verdicts. Returns how many it judged. */
export async function judgeMarked(
  context: Context,
  repo: string,
  limit = 2 ** 31 - 1,
  witnessedOnly = false,
): Promise<number> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId === null) return 0;
  let judged = 0;
  for (const flakeId of await listDirty(context.db, repoId, limit, witnessedOnly)) {
    if (context.signal?.aborted) break;
    const wasMarked = await rejudge(context.db, flakeId, async (tx, flake) => {
      // Prow's clock may be ahead of ours, and a run that is left out now would not be looked at again for a day.
      const now = context.now();
      const at = Math.max(now, Math.min(await latestFinish(tx, repoId), now + DAY));
      return rule(tx, flake, { at, prunedBefore: prunedBefore(context) });
    });
    if (wasMarked) judged++;
  }
  return judged;
}

/** Also notes which flakes fail together. That looks at the whole repo, so where a sync follows it is left to the sync. */
export async function judgeDirty(context: Context, repo: string): Promise<number> {
  const judged = await judgeMarked(context, repo);
  if (judged > 0) await noteLeads(context, repo);
  return judged;
}

/** Judges what may lead to an issue. What only one author's PRs show can wait, unless the repo trusts one author. */
export function judgeForIssues(context: Context, { repo, issues }: RepoConfig, limit?: number): Promise<number> {
  return judgeMarked(context, repo, limit, issues.min_failures > 1);
}

/** Marks the flakes that have not been judged for a day: time and passes change verdicts too. */
export async function markStale(context: Context, repo: string): Promise<void> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId !== null) await markJudgedBefore(context.db, repoId, context.now() - DAY);
}

/** One flake's verdict from the runs finished by `at`. Stores nothing. */
export async function judgementAt(context: Context, flakeId: string, at: Instant): Promise<Judgement | null> {
  const flake = await findStored(context.db, flakeId);
  const ruling = flake && (await rule(context.db, flake, { at, prunedBefore: prunedBefore(context) }));
  return ruling?.judgement ?? null;
}

/** Every flake's verdict from the runs finished by `at`, worst first. Stores nothing. */
export async function judgementsAt(context: Context, repo: string, at: Instant): Promise<JudgedFlake[]> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId === null) return [];
  const judged: JudgedFlake[] = [];
  let page = await listSurvivors(context.db, repoId, '', PAGE);
  while (page.length > 0) {
    for (const flake of page) {
      context.signal?.throwIfAborted();
      const { id, kind, ruleIssue } = flake;
      const settled =
        flake.dirty === 0 &&
        flake.judgement &&
        flake.judgement.judgedAt <= at &&
        isSettled(flake.judgement) &&
        carryForward(flake.judgement, { watches: [], isSkipped: false }, at);
      const ruling = settled
        ? { judgement: settled, title: flake.title }
        : await rule(context.db, flake, { at, prunedBefore: prunedBefore(context) });
      if (ruling) judged.push({ id, kind, ruleIssue, title: ruling.title, judgement: ruling.judgement });
    }
    page = await listSurvivors(context.db, repoId, page.at(-1)?.id ?? '', PAGE);
  }
  return judged.sort((a, b) => b.judgement.rank - a.judgement.rank);
}
