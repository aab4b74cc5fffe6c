import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { soleFlakeOf } from '../group/nameless.js';
import type { NamelessFailure } from '../model/results.js';
import { failuresInFiles } from '../store/queries/failures-in-files.js';
import { findRepoId } from '../store/repos.js';

/** Each is compared with hundreds of stored failures. */
const MAX_MATCHED = 10;

/** For each failure that was pasted without a name, the flake that its place and message leave no doubt of. */
export async function matchNameless(
  { db }: Context,
  repos: RepoConfig[],
  failures: NamelessFailure[],
): Promise<(string | null)[]> {
  const sought = failures.slice(0, MAX_MATCHED);
  const files = sought.flatMap(({ location }) => /([^/]+):\d+$/.exec(location ?? '')?.[1] ?? []);
  if (files.length === 0) return [];
  const repoIds = await Promise.all(repos.map(({ repo }) => findRepoId(db, repo)));
  const known = await failuresInFiles(
    db,
    repoIds.filter((id) => id !== null),
    files,
  );
  return sought.map((failure) => soleFlakeOf(failure, known));
}
