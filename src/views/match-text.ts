import type { CheckedFailure } from '../advice/check.js';
import { checkFailure } from '../advice/check.js';
import type { FailureToCheck } from '../advice/failures-to-check.js';
import { failuresIn } from '../advice/failures-to-check.js';
import { findRepo } from '../config/config.js';
import type { RepoConfig } from '../config/schema.js';
import type { Context } from '../context.js';
import { soleFlakeOf } from '../group/nameless.js';
import { fingerprintOf } from '../group/run.js';
import type { FailureInput } from '../model/flake.js';
import type { Counts, JobError, NamelessFailure, TestFailure } from '../model/results.js';
import { matchFailures } from '../store/flakes/placement.js';
import { failuresInFiles } from '../store/queries/failures-in-files.js';
import type { FlakeRow } from '../store/queries/flakes.js';
import { loadMainBranch } from '../store/queries/quarantine.js';
import { reposWithTests } from '../store/queries/tests.js';
import { findRepoId } from '../store/repos.js';
import type { Covered } from './coverage.js';
import { knownFlakes } from './coverage.js';
import type { FlakeItem } from './flakes.js';
import { itemsOfCovered } from './flakes.js';
import { readPaste } from './paste.js';
import { findLookalikes } from './search.js';
import { groupingRulesOf } from './splits.js';

export type FileOrigin = { branch?: string | undefined; job?: string | undefined };

/** The flake that a pasted failure would join, and what that makes it. `weak`: only its test's name was compared. */
export type Match = Pick<CheckedFailure, 'standing' | 'why'> & { flake: FlakeItem | null; weak: boolean };

export type TextMatch = {
  failures: ((TestFailure | NamelessFailure) & Match)[];
  jobError: (JobError & Match) | null;
  counts: Counts;
  warnings: string[];
  /** Some of the text was not read, or some failures are left out. */
  incomplete: boolean;
};

/** Each repo costs a few queries and a grouping, and an installation can have hundreds. */
const MAX_REPOS_TRIED = 20;
/** Each takes a search. Any further one counts as new. */
const MAX_NAMELESS = 20;

export async function reposKnowing({ config, db }: Context, failures: FailureInput[]): Promise<RepoConfig[]> {
  const names = failures.flatMap(({ name }) => name ?? []);
  return (await reposWithTests(db, names)).flatMap((name) => findRepo(config, name) ?? []);
}

/** The one flake that a failure without a name leaves no doubt of: by its place and its message, or else by its words. */
async function matchNameless(
  context: Context,
  repo: string,
  repoId: number,
  failure: FailureInput,
): Promise<string | null> {
  const file = /([^/]+):\d+$/.exec(failure.location ?? '')?.[1];
  const placed = file && soleFlakeOf(failure, await failuresInFiles(context.db, [repoId], [file]));
  if (placed) return placed;
  const [only, ...others] = (await findLookalikes(context, failure.message, repo)).strong;
  return only && others.length === 0 ? only.id : null;
}

/** Matches pasted failures with the flakes of the first repo that knows each, and classifies them. Stores nothing. */
export async function checkPasted(
  context: Context,
  repos: RepoConfig[],
  failures: FailureToCheck[],
  { branch, job }: FileOrigin = {},
): Promise<{ checked: CheckedFailure[]; flakes: (FlakeRow & Covered)[] }> {
  const { db } = context;
  const matches = new Map<FailureToCheck, { id: string | null; mainBranch: string | null }>();
  const named = failures.filter(({ nameless }) => !nameless);
  for (const settings of repos) {
    const [{ repo }, rules] = [settings, await groupingRulesOf(db, settings)];
    const repoId = matches.size < failures.length ? await findRepoId(db, repo) : null;
    if (repoId === null) continue;
    const mainBranch = await loadMainBranch(db, repoId);
    const ids = await matchFailures(db, repoId, named, rules);
    for (const [index, failure] of named.entries()) {
      const isIgnored = fingerprintOf(failure, { job: job ?? null, pulls: [], rules }) === null;
      const id = isIgnored ? null : ids[index];
      if (!matches.has(failure) && (id || isIgnored)) matches.set(failure, { id: id ?? null, mainBranch });
    }
    for (const failure of failures.filter((each) => each.nameless && !matches.has(each)).slice(0, MAX_NAMELESS)) {
      const id = await matchNameless(context, repo, repoId, failure);
      if (id) matches.set(failure, { id, mainBranch });
    }
  }
  const flakes = await knownFlakes(
    context,
    [...matches.values()].map(({ id }) => id),
  );
  const checked = failures.map((failure) => {
    const { name: test, location, message, nameless, status } = failure;
    const { id, mainBranch = null } = matches.get(failure) ?? {};
    const flake = id === null ? 'ignored' : (flakes.get(id ?? '') ?? null);
    return checkFailure(
      { test, location, message, nameless, flake, otherTests: 0, passedOnRetry: status === 'flaked' },
      { branch: branch ?? null, job: job ?? null, mainBranch, hasMessage: message !== '' },
    );
  });
  return { checked, flakes: [...flakes.values()] };
}

/** The failures in pasted text, and the flakes that they match. Without `repo`, those that know its tests are tried first. */
export async function matchText(context: Context, text: string, repo?: string): Promise<TextMatch> {
  const { config } = context;
  const read = await readPaste(text);
  const { failures, nameless, jobError, counts, warnings } = read;
  const pasted = failuresIn(read);
  const repos =
    repo === undefined
      ? [...new Set([...(await reposKnowing(context, pasted)), ...config.repos])]
      : [findRepo(config, repo) ?? []].flat();
  const { checked, flakes } = await checkPasted(context, repos.slice(0, MAX_REPOS_TRIED), pasted);
  const items = await itemsOfCovered(context, flakes);
  const matchAt = (index: number): Match => {
    const { standing = 'new', why, flake, message } = checked.at(index) ?? {};
    const item = items.find(({ id }) => id === flake?.id) ?? null;
    return { standing, why, flake: item, weak: item !== null && message === '' };
  };
  const isPartial = repos.length > MAX_REPOS_TRIED && checked.some(({ flake }) => !flake);
  const untried = isPartial ? [`Only ${MAX_REPOS_TRIED} repositories were tried. Name the one that it is from.`] : [];
  return {
    failures: [...failures, ...nameless].map((failure, index) => ({ ...failure, ...matchAt(index) })),
    jobError: jobError && { ...jobError, ...matchAt(-1) },
    counts,
    warnings: [...warnings, ...untried],
    incomplete: read.incomplete || read.lacksResults || isPartial,
  };
}
