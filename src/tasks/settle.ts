import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { HOUR, type Instant, SECOND } from '../model/time.js';
import { countUnread } from '../store/runs/pending.js';
import { judgeDirty, judgeForIssues } from './judge.js';
import { regroupIfStale } from './regroup.js';
import { syncIssues } from './sync-issues.js';

/** Keeps one pass well within a Worker's CPU time. */
const FLAKES_A_PASS = 100;
/** Older than any run that is merely finishing: an unread one means that we are catching up. */
const BACKLOG_AGE = 6 * HOUR;
/** A backlog this small is gone in moments, so it is worth waiting for. */
const SHORT_BACKLOG = 20;

/** Brings a repo's verdicts, and then its issues, up to date with its ingested runs. Returns when to go on, if ever. */
export async function settle(context: Context, repo: RepoConfig): Promise<Instant | null> {
  // Half a history gives wrong verdicts: a breakage that ended last week looks current.
  const backlog = await countUnread(context.db, context.now() - BACKLOG_AGE, SHORT_BACKLOG + 1);
  if (backlog > 0) return backlog > SHORT_BACKLOG ? null : context.now() + SECOND;
  await regroupIfStale(context, repo);
  if ((await judgeForIssues(context, repo, FLAKES_A_PASS)) >= FLAKES_A_PASS) return context.now();
  const { retryAt } = await syncIssues(context, repo);
  const others = await judgeDirty(context, repo.repo, FLAKES_A_PASS);
  // A PR's comment may turn on these.
  return others >= FLAKES_A_PASS || (others > 0 && repo.issues.pr_comments) ? context.now() : retryAt;
}
