import type { RepoConfig } from '../config/config.js';
import { digest } from '../group/digest.js';
import { rulesMatching } from '../issues/quarantine.js';
import { groupBy } from '../model/group-by.js';
import type { DatedRule } from '../model/rule.js';
import type { Db } from '../store/db.js';
import { latestFailuresByJob } from '../store/queries/quarantine.js';
import { firstSeen } from '../store/schedule.js';

/** A configuration has no dates, so each sync notes the rules that it has under these names. */
export function namesOfQuarantineRules({ repo, quarantineRules }: RepoConfig): string[] {
  return quarantineRules.map((rule) => `quarantine ${repo.toLowerCase()} ${digest(JSON.stringify(rule))}`);
}

/** By flake, the rules with `quarantine: true` that match it. A repo that has none costs no query. */
export async function quarantineRulesOf(
  db: Db,
  repo: RepoConfig,
  flakeIds: string[],
): Promise<[flakeId: string, rules: DatedRule[]][]> {
  if (repo.quarantineRules.length === 0 || flakeIds.length === 0) return [];
  const names = namesOfQuarantineRules(repo);
  const [failures, dates] = await Promise.all([latestFailuresByJob(db, flakeIds), firstSeen(db, names)]);
  const rules = repo.quarantineRules.map((rule, index) => ({ ...rule, since: dates.get(names[index] ?? '') ?? null }));
  return [...groupBy(failures, ({ flakeId }) => flakeId)].map(([id, ofFlake]) => [id, rulesMatching(rules, ofFlake)]);
}
