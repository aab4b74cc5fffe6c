import { buildPullReport, type PullReport } from '../advice/pull-report.js';
import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { causesOfRuns, judgementsOf, runsOfLatestHead } from '../store/queries/pulls.js';
import { findRepoId } from '../store/repos.js';
import { issuesOf } from './fixes.js';

/** Null when no run of the PR has been ingested. */
export async function pullReport(context: Context, repo: string, number: number): Promise<PullReport | null> {
  const { db, config, sources } = context;
  const repoId = await findRepoId(db, repo);
  const runs = repoId === null ? [] : await runsOfLatestHead(db, repoId, number);
  const head = runs[0]?.run.pulls[0]?.sha;
  if (head === undefined) return null;
  const causes = await causesOfRuns(
    db,
    runs.map(({ run }) => run.id),
  );
  const flakeIds = [...new Set(causes.flatMap(({ flakeId }) => flakeId ?? []))];
  const [judgements, issues] = await Promise.all([judgementsOf(db, flakeIds), issuesOf(context, flakeIds)]);
  return buildPullReport({
    repo: findRepo(config, repo)?.repo ?? repo,
    number,
    head,
    runs,
    causes,
    sources,
    judgements,
    issues,
  });
}
