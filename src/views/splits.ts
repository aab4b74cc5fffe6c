import { type RepoConfig, trackerKeyOf } from '../config/config.js';
import { splitRule } from '../group/split-tests.js';
import { isSplitOff } from '../issues/split/answer.js';
import { separationsOf } from '../issues/split/command.js';
import type { MirroredIssue } from '../model/issue.js';
import type { Rule } from '../model/rule.js';
import type { Db } from '../store/db.js';
import { loadCoveredTests, loadSplitIssues, loadSurvivors } from '../store/tracker/splits.js';

/** What a repo's failures are grouped by: its configured rules, and then the splits in its tracker. */
export async function groupingRulesOf(db: Db, repo: RepoConfig): Promise<Rule[]> {
  const separations = (await loadSplitIssues(db, trackerKeyOf(repo))).flatMap(separationsOf);
  const tests = new Set(separations.flatMap(({ regroups, tests }) => (regroups ? tests : [])));
  return [...repo.rules, ...[...tests].sort().map(splitRule)];
}

/** Those of these pairs whose issue does not cover their flake, since a collaborator has said so. */
export async function splitOffAmong<Pair extends { flakeId: string; issue: Pick<MirroredIssue, 'splits'> }>(
  db: Db,
  pairs: Pair[],
): Promise<Pair[]> {
  const split = pairs.filter(({ issue }) => separationsOf(issue).length > 0);
  if (split.length === 0) return [];
  const tests = await loadCoveredTests(
    db,
    split.map(({ flakeId }) => flakeId),
  );
  const named = split.flatMap(({ issue }) => separationsOf(issue).flatMap(({ flakeIds }) => flakeIds));
  const survivors = await loadSurvivors(db, named);
  return split.filter(({ flakeId: id, issue }) =>
    isSplitOff({ id, tests: tests.get(id) ?? [] }, separationsOf(issue), survivors),
  );
}
