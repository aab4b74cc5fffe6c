import { type Config, findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { NotFoundError } from '../model/errors.js';
import type { Scope } from '../store/queries/filters.js';
import { branchesIn, jobsIn, reposWithPull, storedRepos } from '../store/queries/scope.js';

/** What a question is about. */
export type QuestionScope = { repo?: string | undefined; branch?: string | undefined; pr?: number | undefined };

/** As the configuration spells it. */
export function configuredRepo(config: Config, name: string): string {
  const found = findRepo(config, name);
  if (!found) throw new NotFoundError('repo', `${name} is not in the configuration`);
  return found.repo;
}

/** Null for what belongs to a repo that is no longer configured. Its data is kept, and shows again if it returns. */
export function ifShown<Row extends { repo: string | null }>(config: Config, row: Row | null): Row | null {
  return row && (row.repo === null || findRepo(config, row.repo)) ? row : null;
}

/** The query, kept to the configured repos. Throws `NotFoundError` for a repo, branch or PR that is not known. */
export async function scoped<Query extends QuestionScope>(
  { config, db }: Context,
  query: Query,
): Promise<Query & Scope> {
  const { branch, pr } = query;
  const repo = query.repo === undefined ? undefined : configuredRepo(config, query.repo);
  const hiddenRepos = (await storedRepos(db)).filter(({ name }) => !findRepo(config, name)).map(({ id }) => id);
  const scope = { ...query, repo, hiddenRepos };
  const where = repo === undefined ? '' : ` in ${repo}`;
  if (branch !== undefined && !(await branchesIn(db, scope)).includes(branch)) {
    throw new NotFoundError('branch', `no run of the branch ${branch}${where} has been read`);
  }
  if (pr !== undefined && (await reposWithPull(db, scope, pr)).length === 0) {
    throw new NotFoundError('pr', `no run of PR ${pr}${where} has been read`);
  }
  return scope;
}

/** The branches that a list can be narrowed to. */
export async function knownBranches(context: Context, repo: string | undefined): Promise<string[]> {
  return branchesIn(context.db, await scoped(context, { repo }));
}

/** The jobs that a list can be narrowed to, by name. */
export async function knownJobs(context: Context, repo: string | undefined): Promise<string[]> {
  return jobsIn(context.db, await scoped(context, { repo }));
}
