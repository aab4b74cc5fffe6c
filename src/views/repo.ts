import type { AdviceDocument } from '../advice/document.js';
import { printMarkdown } from '../advice/markdown.js';
import { findRepo, trackerKeyOf } from '../config/config.js';
import type { Config, RepoConfig } from '../config/schema.js';
import type { Context } from '../context.js';
import type { TextOptions } from '../issues/text/options.js';
import { NotFoundError, NotReadError, ParameterError } from '../model/errors.js';
import { listOf } from '../model/phrases.js';
import { sourcesOfRepo } from '../model/source.js';
import { findRepoId } from '../store/repos.js';

/** A repo that a question is about, resolved once. `tracker` is in lower case, as it is stored. */
export type Repo = { id: number; name: string; tracker: string; settings: RepoConfig; sourceIds: string[] };

/** The one repo that a question is about. It need not be named when the configuration has no other. */
export function askedRepo(config: Config, name: string | undefined): RepoConfig {
  const [only, ...others] = config.repos;
  const repo = name === undefined ? others.length === 0 && only : findRepo(config, name);
  if (repo) return repo;
  if (name !== undefined) throw new NotFoundError('repo', `${name} is not in the configuration`);
  const names = config.repos.map((each) => each.repo);
  throw new ParameterError('repo', `is required, since several repositories are configured: ${listOf(names, 5)}`);
}

/** Throws if none of its runs has been read, since an answer from no runs would read as "all is well". */
export async function resolveRepo({ config, db, sources }: Context, asked: string | undefined): Promise<Repo> {
  const settings = askedRepo(config, asked);
  const name = settings.repo;
  const id = await findRepoId(db, name);
  if (id === null) throw new NotReadError(`no run of ${name} has been read yet`);
  return {
    id,
    name,
    settings,
    tracker: trackerKeyOf(settings),
    sourceIds: sourcesOfRepo(sources, name).map((each) => each.id),
  };
}

/** An answer goes only to someone who may read the logs. */
export function textOptions({ config, sources }: Context, repo: string): TextOptions {
  return { config, sources, repo: askedRepo(config, repo), quoteLogs: true };
}

export type Printed<View> = View & { document: AdviceDocument; markdown: string; text: string };

export function printed<View extends { repo: string }>(
  context: Context,
  view: View,
  layOut: (view: View, options: TextOptions) => AdviceDocument,
): Printed<View> {
  const options = { ...textOptions(context, view.repo), spans: new Map<string, string>() };
  const document = layOut(view, options);
  const text = printMarkdown(document, { ...options, medium: 'terminal' });
  return { ...view, document, text, markdown: printMarkdown(document, options) };
}
