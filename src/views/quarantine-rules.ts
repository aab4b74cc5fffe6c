import type { RepoConfig } from '../config/config.js';
import { rulesMatching } from '../issues/quarantine.js';
import { groupBy } from '../model/group-by.js';
import type { Conditions } from '../model/rule.js';
import type { Db } from '../store/db.js';
import { latestFailuresByJob } from '../store/queries/quarantine.js';

/** By flake, the rules with `quarantine: true` that match it. A repo that has none costs no query. */
export async function quarantineRulesOf(
  db: Db,
  { quarantineRules }: RepoConfig,
  flakeIds: string[],
): Promise<[flakeId: string, rules: Conditions[]][]> {
  if (quarantineRules.length === 0 || flakeIds.length === 0) return [];
  const failures = groupBy(await latestFailuresByJob(db, flakeIds), ({ flakeId }) => flakeId);
  return [...failures].map(([id, ofFlake]) => [id, rulesMatching(quarantineRules, ofFlake)]);
}
