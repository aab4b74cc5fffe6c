import { buildQuarantine, QUARANTINE_DAYS, type Quarantine } from '../advice/quarantine.js';
import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import { DAY } from '../model/time.js';
import { findingsOf, runsById, specRecords } from '../store/queries/quarantine.js';
import { findRepoId } from '../store/repos.js';
import { issueLinksOf } from '../store/tracker/links.js';

/** The specs worth skipping on one job or on each, by the stored verdicts. */
export async function quarantine({ db, config, now }: Context, repoName: string, job?: string): Promise<Quarantine> {
  const repo = findRepo(config, repoName);
  if (!repo) throw new InputError(`${JSON.stringify(repoName)} is not one of the configuration's repos`);
  const repoId = await findRepoId(db, repo.repo);
  const scope = { job: job ?? null, minFailures: repo.issues.min_failures };
  const since = now() - QUARANTINE_DAYS * DAY;
  const records = repoId === null ? [] : await specRecords(db, { ...scope, repoId, since });
  const flakeIds = [...new Set(records.map(({ flakeId }) => flakeId))];
  const [runs, judgements, issues] = await Promise.all([
    runsById(
      db,
      records.map(({ lastRunId }) => lastRunId),
    ),
    findingsOf(db, flakeIds),
    issueLinksOf(db, flakeIds),
  ]);
  return buildQuarantine({ ...scope, repo: repo.repo, records, runs, judgements, issues });
}
