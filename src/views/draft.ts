import { findRepo } from '../config/config.js';
import { isPublic } from '../config/environment.js';
import type { Context } from '../context.js';
import { renderIssue } from '../issues/text/index.js';
import type { IssueText } from '../model/issue.js';
import { loadReport } from '../store/flakes/reports.js';

/** The issue that we would write for a flake today. Null for one that is unknown, unjudged or no longer configured. */
export async function draftIssue({ db, config, env, sources }: Context, flakeId: string): Promise<IssueText | null> {
  const report = await loadReport(db, flakeId);
  const repo = report && findRepo(config, report.repo);
  return repo ? renderIssue(report, { config, repo, sources, quoteLogs: isPublic(config, env) }) : null;
}
