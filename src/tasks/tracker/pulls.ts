import { findRepo, trackerOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { citationsOf } from '../../issues/references.js';
import { firstOfEach } from '../../model/group-by.js';
import type { RemoteIssue } from '../../model/issue.js';
import { WINDOW } from '../../model/thresholds.js';
import { troubleOf } from '../../model/tracker.js';
import { ensureRepo } from '../../store/repos.js';
import { lastPullChange, savePulls } from '../../store/tracker/pulls.js';
import { describeFailure } from './failures.js';
import type { WritingSession } from './session.js';

/** GitHub lists a repository's PRs among its issues, so learning which issues they cite costs no request. */
export async function notePulls({ config, db }: Context, repo: string, listed: RemoteIssue[]): Promise<void> {
  const pulls = firstOfEach(
    listed.filter(({ isPull }) => isPull),
    ({ number }) => number,
  );
  if (pulls.length === 0 || !findRepo(config, repo)) return;
  const known = pulls.map((pull) => {
    const { number, createdAt, updatedAt, closedAt } = pull;
    return { number, createdAt, updatedAt, closedAt, ...citationsOf(pull, repo) };
  });
  await savePulls(db, await ensureRepo(db, repo), known);
}

/** For a repo that files into another. Its issues do not depend on this, so a refusal stops nothing. */
export async function listOwnPulls({ context, repo, scope, writer }: WritingSession, overlap: number): Promise<void> {
  const home = context.forge.tracker(repo.repo, trackerOf(repo));
  writer.countRequestsOf(home);
  const since = Math.max(context.now() - WINDOW, ((await lastPullChange(context.db, scope.repoId)) ?? 0) - overlap);
  const pages: RemoteIssue[][] = [];
  try {
    for (let page: string | undefined; pages.length === 0 || page; ) {
      await writer.checkpoint();
      const { issues, next } = await home.list(since, page);
      pages.push(issues);
      page = next ?? undefined;
    }
  } catch (error) {
    if (troubleOf(error) === null || troubleOf(error) === 'rate-limit') throw error;
    return context.log.warn('PRs not listed', { repo: repo.repo, error: describeFailure(error) });
  }
  // Only now, since the next listing starts from the latest change that is stored.
  for (const page of pages) await notePulls(context, repo.repo, page);
}
