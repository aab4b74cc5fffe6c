import { buildQuarantine, type Quarantine } from '../advice/quarantine.js';
import { quarantineDocument } from '../advice/quarantine-document.js';
import type { Context } from '../context.js';
import { templateFor } from '../issues/spec-pattern.js';
import { mainBranchOf } from '../model/run.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import { latestBranches, namesEndingIn, runsById, specRecords } from '../store/queries/quarantine.js';
import { findRepoId } from '../store/repos.js';
import { knownFlakes } from './coverage.js';
import type { Printed } from './repo.js';
import { askedRepo, printed } from './repo.js';
import { scoped } from './scope.js';
import { skipsIn } from './skips.js';

export type QuarantineQuery = { repo?: string | undefined; branch?: string | undefined; job?: string | undefined };

/** The specs worth skipping on a branch, in one job or in each, by the stored verdicts. */
export async function quarantine(context: Context, query: QuarantineQuery): Promise<Printed<Quarantine>> {
  const { db, config } = context;
  const { job = null } = query;
  const { repo, issues, ginkgo_command } = askedRepo(config, query.repo);
  await scoped(context, { repo, branch: query.branch });
  // A new job may ask before any run has been read, and must get a pattern all the same.
  const repoId = (await findRepoId(db, repo)) ?? 0;
  const now = context.now();
  const [branches, records] = await Promise.all([
    latestBranches(db, repoId, job),
    specRecords(db, { repoId, job, since: now - QUIET_PERIOD }),
  ]);
  const mainBranch = mainBranchOf(branches ?? []);
  const branch = query.branch ?? mainBranch;
  const skips = await skipsIn(context, { repoId, branch, job });
  const listable = records.filter(({ isProven, stillFailing }) => isProven || stillFailing);
  const [runs, flakes, longerNames] = await Promise.all([
    runsById(
      db,
      listable.map(({ lastRunId }) => lastRunId),
    ),
    knownFlakes(
      context,
      [...records, ...skips].map(({ flakeId }) => flakeId),
      ['byJob'],
    ),
    namesEndingIn(
      db,
      repo,
      listable.flatMap(({ name, suite }) => (suite === null ? name : [])),
    ),
  ]);
  const list = buildQuarantine({
    ...{ repo, branch, job, mainBranch, now, records, skips, runs, flakes, longerNames },
    ...{
      hasRuns: branches !== null,
      ginkgoCommand: templateFor(ginkgo_command, null) ?? null,
      minFailures: issues.min_failures,
    },
  });
  return printed(context, list, quarantineDocument);
}
