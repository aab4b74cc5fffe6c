import type { Config, RepoConfig } from '../config/config.js';
import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import type { TextOptions } from '../issues/text/options.js';
import { NotFoundError, NotReadError, ParameterError } from '../model/errors.js';
import { listOf } from '../model/phrases.js';
import { findRepoId } from '../store/repos.js';

/** The one repo that a question is about. It need not be named when the configuration has no other. */
export function askedRepo(config: Config, name: string | undefined): RepoConfig {
  const [only, ...others] = config.repos;
  const repo = name === undefined ? others.length === 0 && only : findRepo(config, name);
  if (repo) return repo;
  if (name !== undefined) throw new NotFoundError('repo', `${name} is not in the configuration`);
  const names = config.repos.map((each) => each.repo);
  throw new ParameterError('repo', `is required, since several repositories are configured: ${listOf(names, 5)}`);
}

/** An answer from no runs would read as "all is well". */
export async function idOfRead({ db }: Context, { repo }: RepoConfig): Promise<number> {
  const id = await findRepoId(db, repo);
  if (id === null) throw new NotReadError(`no run of ${repo} has been read yet`);
  return id;
}

/** An answer goes only to someone who may read the logs. */
export const textOptions = ({ config, sources }: Context, repo: RepoConfig): TextOptions => ({
  config,
  sources,
  repo,
  quoteLogs: true,
});
