import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { renderIssue } from '../issues/text/index.js';
import type { IssueText } from '../model/issue.js';
import { loadReport } from '../store/flakes/reports.js';
import { followersIn, leadsAmong } from './company.js';
import { mayQuoteLogs } from './privacy.js';
import { upstreamOf } from './upstream.js';

/** The issue that we would write for a flake today. Null for one that is unknown, unjudged or no longer configured. */
export async function draftIssue(
  context: Context,
  flakeId: string,
  leads?: ReadonlyMap<string, string>,
): Promise<IssueText | null> {
  const { db, config, sources } = context;
  const alone = await loadReport(db, flakeId);
  const followers = alone ? followersIn(leads ?? (await leadsAmong(context, [alone])), flakeId) : [];
  const report = followers.length > 0 ? await loadReport(db, flakeId, undefined, followers) : alone;
  const repo = report && findRepo(config, report.repo);
  return repo
    ? renderIssue(
        { ...report, upstream: (await upstreamOf(context, [flakeId])).get(flakeId) },
        { config, repo, sources, quoteLogs: await mayQuoteLogs(context, repo.repo) },
      )
    : null;
}
