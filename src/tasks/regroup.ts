import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { whyUnconfirmed } from '../issues/regrouping.js';
import type { SetMember } from '../issues/sets.js';
import { loadLeads } from '../store/flakes/leads.js';
import { isGroupingStale, type Regrouping, regroupStep } from '../store/flakes/regroup.js';
import { findRepoId, withRepoLock } from '../store/repos.js';
import { groupingRulesOf } from '../views/splits.js';
import { loadMembers } from './together.js';

/** The flakes that deserved an issue when they were last judged and have none, as in draft mode or past a cap. */
async function findUnfiled(context: Context, repo: RepoConfig, repoId: number): Promise<string[]> {
  const leads = await loadLeads(context.db, [repo.repo]);
  const isUnfiled = ({ id, situation: { judgement, linked, config } }: SetMember): boolean =>
    linked.length === 0 &&
    !leads.has(id) &&
    whyNotFiled({ ...judgement, unwatchedSince: null }, config, judgement.judgedAt) === null &&
    whyUnconfirmed(judgement, judgement.judgedAt) === null;
  return (await loadMembers(context, repo, repoId)).filter(isUnfiled).map(({ id }) => id);
}

/** Groups a repo's stored failures anew, in steps that are each kept if it is cut off. The flakes that change are marked for judging. */
export async function regroup(context: Context, settings: RepoConfig): Promise<Regrouping> {
  const [{ db, log, signal }, { repo }] = [context, settings];
  const id = await findRepoId(db, repo);
  if (id === null) return { failures: 0, flakes: 0, changed: 0 };
  const rules = await groupingRulesOf(db, settings);
  let result: Regrouping | null = null;
  while (!result) {
    signal?.throwIfAborted();
    result = await withRepoLock(db, id, (tx) =>
      regroupStep(tx, { id, name: repo }, rules, () => findUnfiled({ ...context, db: tx }, settings, id)),
    );
  }
  log.info('regrouped', { repo, ...result });
  return result;
}

/** Regroups if the fingerprint version, the rules or the splits have changed, and says whether it did. */
export async function regroupIfStale(context: Context, repo: RepoConfig): Promise<boolean> {
  const id = await findRepoId(context.db, repo.repo);
  if (id === null || !(await isGroupingStale(context.db, id, await groupingRulesOf(context.db, repo)))) return false;
  await regroup(context, repo);
  return true;
}
