import { findRepo, type RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { extractText } from '../extract/index.js';
import type { FailureInput } from '../model/flake.js';
import type { Counts, JobError, TestFailure } from '../model/results.js';
import { matchFailures } from '../store/flakes/placement.js';
import { reposWithTests } from '../store/queries/tests.js';
import { findRepoId } from '../store/repos.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';

/** `flake` is the known flake that the failure would join. */
export type TextMatch = {
  failures: (TestFailure & { flake: FlakeItem | null })[];
  jobError: (JobError & { flake: FlakeItem | null }) | null;
  counts: Counts;
  warnings: string[];
};

/** Each repo costs a few queries, and an installation can have hundreds. */
const MAX_REPOS_TRIED = 5;

/** 2 MB of text can name tens of thousands, and anyone who may read can send it. */
const MAX_FAILURES = 500;

/** Those that know one of the tests come first. */
async function likelyRepos({ config, db }: Context, failures: FailureInput[]): Promise<RepoConfig[]> {
  const names = failures.flatMap(({ name }) => name ?? []);
  const knowing = (await reposWithTests(db, names)).flatMap((name) => findRepo(config, name) ?? []);
  return [...new Set([...knowing, ...config.repos])].slice(0, MAX_REPOS_TRIED);
}

async function matchInRepos(
  context: Context,
  repos: RepoConfig[],
  failures: FailureInput[],
): Promise<(string | null)[]> {
  let matches: (string | null)[] = failures.map(() => null);
  for (const { repo, rules } of repos) {
    if (!matches.includes(null)) break;
    const repoId = await findRepoId(context.db, repo);
    if (repoId === null) continue;
    const found = await matchFailures(context.db, repoId, failures, rules);
    matches = matches.map((match, index) => match ?? found[index] ?? null);
  }
  return matches;
}

/** The failures in pasted text, and the flakes that they match. Stores nothing. */
export async function matchText(context: Context, text: string, repo?: string): Promise<TextMatch> {
  const { failures: found, jobError, counts, warnings } = extractText(text);
  const failures = found.slice(0, MAX_FAILURES);
  const leftOut =
    found.length > MAX_FAILURES ? [`Only the first ${MAX_FAILURES} of ${found.length} failures are shown.`] : [];
  const inputs: FailureInput[] = [...failures];
  if (jobError) inputs.push({ name: null, suite: null, location: null, message: jobError.message });
  const repos = repo === undefined ? await likelyRepos(context, inputs) : [findRepo(context.config, repo) ?? []].flat();
  const matches = await matchInRepos(context, repos, inputs);
  const flakeIds = matches.filter((id) => id !== null);
  const flakes = new Map((await flakeItemsOf(context, flakeIds)).map((flake) => [flake.id, flake]));
  const flakeAt = (index: number): FlakeItem | null => flakes.get(matches[index] ?? '') ?? null;
  return {
    failures: failures.map((failure, index) => ({ ...failure, flake: flakeAt(index) })),
    jobError: jobError && { ...jobError, flake: flakeAt(failures.length) },
    counts,
    warnings: [...warnings, ...leftOut],
  };
}
