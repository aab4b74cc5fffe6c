import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { sourcesOfRepo } from '../model/source.js';
import { HOUR, type Instant, SECOND } from '../model/time.js';
import { hasUnreadRuns } from '../store/runs/pending.js';
import { judgeForIssues, judgeMarked } from './judge.js';
import { readFurtherBack } from './read-back.js';
import { regroupIfStale } from './regroup.js';
import { syncIssues } from './sync-issues.js';

/** Keeps one pass well within a Worker's CPU time. */
const FLAKES_A_PASS = 100;
/** Older than any run that is merely finishing: an unread one means that we are catching up. */
const BACKLOG_AGE = 6 * HOUR;
export const BACKLOG_PAUSE = 5 * SECOND;

/** Half a history is not worth judging: each run that comes would change the verdicts again. */
export function isCatchingUp({ db, sources, now }: Context, name: string): Promise<boolean> {
  const repo = { name, sources: sourcesOfRepo(sources, name).map(({ id }) => id) };
  return hasUnreadRuns(db, repo, now() - BACKLOG_AGE, now());
}

/** Brings a repo's verdicts, and then its issues, up to date with its ingested runs. Returns when to go on, if ever. */
export async function settle(
  context: Context,
  repo: RepoConfig,
  { waitsForFindings = false } = {},
): Promise<Instant | null> {
  if (await isCatchingUp(context, repo.repo)) return context.now() + BACKLOG_PAUSE;
  await regroupIfStale(context, repo);
  if ((await judgeForIssues(context, repo, FLAKES_A_PASS)) >= FLAKES_A_PASS) return context.now();
  if ((await readFurtherBack(context, repo)).length > 0) return context.now() + BACKLOG_PAUSE;
  const { retryAt } = await syncIssues(context, repo, { isRoutine: true, waitsForFindings });
  const others = await judgeMarked(context, repo.repo, FLAKES_A_PASS);
  // A PR's comment may turn on these.
  return others >= FLAKES_A_PASS || (others > 0 && repo.issues.pr_comments) ? context.now() : retryAt;
}
