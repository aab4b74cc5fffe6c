import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { headline } from '../group/headline.js';
import { horizonOf } from '../judge/execution.js';
import { carryForward, judge, type Ruling } from '../judge/judge.js';
import type { FlakeKind } from '../model/flake.js';
import type { Judgement } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';
import type { Db } from '../store/db.js';
import { loadRunsOf, loadSpan } from '../store/flakes/executions.js';
import { loadSamples, loadTests } from '../store/flakes/reports.js';
import {
  latestFinish,
  listDirty,
  listSurvivors,
  markJudgedBefore,
  rejudge,
  type StoredFlake,
} from '../store/flakes/verdicts.js';
import { findRepoId } from '../store/repos.js';

const PAGE = 100;

export type JudgedFlake = {
  id: string;
  kind: FlakeKind;
  title: string;
  ruleIssue: number | null;
  judgement: Judgement;
};

async function titleOf(db: Db, flake: StoredFlake, at: Instant): Promise<string> {
  const [test, ...others] = await loadTests(db, flake.id, at);
  if (test && others.length === 0) return test.name;
  const [sample] = await loadSamples(db, flake.id, at, 1);
  return headline(sample?.message ?? '') || (test?.name ?? flake.title);
}

/** Null when the flake has no failure by `at`. Failures before `prunedBefore` may be gone, and are remembered. */
async function ruleOnRuns(
  db: Db,
  flake: StoredFlake,
  { at, prunedBefore }: { at: Instant; prunedBefore: Instant },
): Promise<(Ruling & { title: string }) | null> {
  const remembered = flake.judgement && flake.judgement.firstSeen < Math.min(prunedBefore, at) ? flake.judgement : null;
  const span = await loadSpan(db, flake.id, at);
  if (!span) {
    const judgement = remembered && carryForward(remembered, at);
    return judgement && { judgement, watchedJobs: [], title: flake.title };
  }
  const firstSeen = Math.min(span.firstSeen, remembered?.firstSeen ?? span.firstSeen);
  const judgeFrom = async (from: Instant): Promise<Ruling> =>
    judge({ ...(await loadRunsOf(db, flake, { from, at })), firstSeen, lastSeen: span.lastSeen }, at);

  const horizon = horizonOf(span.lastSeen, at);
  const ruling = await judgeFrom(horizon);
  const { verdict, breakage } = ruling.judgement;
  const beganEarlier = verdict === 'broken' && breakage?.lastGood === null && span.firstSeen < horizon + DAY;
  return { ...(beganEarlier ? await judgeFrom(0) : ruling), title: await titleOf(db, flake, at) };
}

const rule: typeof ruleOnRuns = async (db, flake, times) => {
  const ruling = await ruleOnRuns(db, flake, times);
  return ruling && { ...ruling, judgement: { ...ruling.judgement, externalIssue: flake.externalIssue ?? undefined } };
};

const prunedBefore = ({ config, now }: Context): Instant => now() - config.retention_days * DAY;

/** Judges the marked flakes, one at a time, and stores their verdicts. Returns how many it judged. */
export async function judgeDirty(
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

/** Judges what may lead to an issue. What only one author's PRs show can wait, unless the repo trusts one author. */
export function judgeForIssues(context: Context, { repo, issues }: RepoConfig, limit?: number): Promise<number> {
  return judgeDirty(context, repo, limit, issues.min_failures > 1);
}

/** Marks the flakes that have not been judged for a day: time and passes change verdicts too. */
export async function markStale(context: Context, repo: string): Promise<void> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId !== null) await markJudgedBefore(context.db, repoId, context.now() - DAY);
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
        flake.dirty === 0 && flake.judgement && flake.judgement.judgedAt <= at && carryForward(flake.judgement, at);
      const ruling = settled
        ? { judgement: settled, title: flake.title }
        : await rule(context.db, flake, { at, prunedBefore: prunedBefore(context) });
      if (ruling) judged.push({ id, kind, ruleIssue, title: ruling.title, judgement: ruling.judgement });
    }
    page = await listSurvivors(context.db, repoId, page.at(-1)?.id ?? '', PAGE);
  }
  return judged.sort((a, b) => b.judgement.rank - a.judgement.rank);
}
