import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { isGroupingStale, type Regrouping, regroupStep } from '../store/flakes/regroup.js';
import { findRepoId, withRepoLock } from '../store/repos.js';

/** Groups a repo's stored failures anew, in steps that are each kept if it is cut off. The flakes that change are marked for judging. */
export async function regroup({ db, log, signal }: Context, { repo, rules }: RepoConfig): Promise<Regrouping> {
  const id = await findRepoId(db, repo);
  if (id === null) return { failures: 0, flakes: 0, changed: 0 };
  let result: Regrouping | null = null;
  while (!result) {
    signal?.throwIfAborted();
    result = await withRepoLock(db, id, (tx) => regroupStep(tx, { id, name: repo }, rules));
  }
  log.info('regrouped', { repo, ...result });
  return result;
}

/** Regroups if the fingerprint version or the rules have changed, and says whether it did. */
export async function regroupIfStale(context: Context, repo: RepoConfig): Promise<boolean> {
  const id = await findRepoId(context.db, repo.repo);
  if (id === null || !(await isGroupingStale(context.db, id, repo.rules))) return false;
  await regroup(context, repo);
  return true;
}
