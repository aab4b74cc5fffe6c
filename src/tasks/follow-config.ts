import type { Context } from '../context.js';
import { sourcesOfRepo } from '../model/source.js';
import { adoptFormerNames } from '../store/rename.js';
import { rehomeRuns } from '../store/runs/rehome.js';

/** Lets the stored data follow a repo's new name or source. Each process does this before its first task. */
export async function followConfig({ db, config, sources, now }: Context): Promise<void> {
  for (const { repo, former_names } of config.repos) {
    const formerNames = former_names.map((name) => name.toLowerCase());
    if (formerNames.length > 0) await adoptFormerNames(db, repo.toLowerCase(), formerNames, now());
  }
  const homes = config.repos.flatMap(({ repo }) =>
    sourcesOfRepo(sources, repo).map(({ id }) => ({ repo, source: id })),
  );
  await rehomeRuns(db, homes);
}
