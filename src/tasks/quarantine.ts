import { findRepo } from '../config/config.js';
import { buildQuarantine, QUARANTINE_DAYS, type Quarantine } from '../issues/quarantine.js';
import { InputError } from '../model/errors.js';
import { DAY } from '../model/time.js';
import { issueLinksOf } from '../store/issues.js';
import { judgementsOf } from '../store/pulls.js';
import { specRecords } from '../store/quarantine.js';
import { findRepoId } from '../store/repos.js';
import type { Context } from './context.js';

/** The specs worth skipping on one job or on each, by the stored verdicts. */
export async function quarantine({ db, config, now }: Context, repoName: string, job?: string): Promise<Quarantine> {
  const repo = findRepo(config, repoName);
  if (!repo) throw new InputError(`${JSON.stringify(repoName)} is not one of the configuration's repos`);
  const repoId = await findRepoId(db, repo.repo);
  const records = repoId === null ? [] : await specRecords(db, repoId, now() - QUARANTINE_DAYS * DAY);
  const flakeIds = [...new Set(records.map(({ flakeId }) => flakeId))];
  const [judgements, issues] = await Promise.all([judgementsOf(db, flakeIds), issueLinksOf(db, flakeIds)]);
  const minFailures = repo.issues.min_failures;
  return buildQuarantine({ repo: repo.repo, job: job ?? null, minFailures, records, judgements, issues });
}
