import { buildQuarantine, mainBranchOf, QUARANTINE_DAYS, type Quarantine } from '../advice/quarantine.js';
import type { Context } from '../context.js';
import { DAY } from '../model/time.js';
import { findingsOf, latestBranches, namesEndingIn, runsById, specRecords } from '../store/queries/quarantine.js';
import { findRepoId } from '../store/repos.js';
import { askedRepo } from './asked.js';
import { issuesOf } from './fixes.js';
import { scoped } from './scope.js';
import { skipsIn } from './skips.js';

export type QuarantineQuery = { repo?: string | undefined; branch?: string | undefined; job?: string | undefined };

/** The specs worth skipping on a branch, in one job or in each, by the stored verdicts. */
export async function quarantine(context: Context, query: QuarantineQuery): Promise<Quarantine> {
  const { db, config } = context;
  const { job = null } = query;
  const repo = askedRepo(config, query.repo);
  await scoped(context, { repo: repo.repo, branch: query.branch });
  const repoId = await findRepoId(db, repo.repo);
  const [now, minFailures] = [context.now(), repo.issues.min_failures];
  const [branches, records] =
    repoId === null
      ? [null, []]
      : await Promise.all([
          latestBranches(db, repoId, job),
          specRecords(db, { repoId, job, minFailures, since: now - QUARANTINE_DAYS * DAY }),
        ]);
  const mainBranch = mainBranchOf(branches ?? []);
  const branch = query.branch ?? mainBranch;
  const skips = repoId === null ? [] : await skipsIn(context, { repoId, branch, job });
  const flakeIds = [...new Set(records.map(({ flakeId }) => flakeId))];
  const runIds = records.map(({ lastRunId }) => lastRunId);
  const [runs, judgements, issues, longerNames] = await Promise.all([
    runsById(db, runIds),
    findingsOf(db, flakeIds),
    issuesOf(context, [...flakeIds, ...skips.flatMap(({ flakeId }) => flakeId ?? [])]),
    namesEndingIn(
      db,
      repo.repo,
      records.flatMap(({ name, suite }) => (suite === null ? name : [])),
    ),
  ]);
  const scope = {
    repo: repo.repo,
    branch,
    job,
    hasRuns: branches !== null,
    ginkgoCommand: repo.ginkgo_command ?? null,
  };
  return buildQuarantine({
    ...scope,
    mainBranch,
    now,
    minFailures,
    records,
    skips,
    runs,
    judgements,
    issues,
    longerNames,
  });
}
