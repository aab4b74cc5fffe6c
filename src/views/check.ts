import { type Check, checkFailures, checkPull, type Matched, renderCheck } from '../advice/check.js';
import { findRepo, type RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { fingerprintOf } from '../group/run.js';
import { InputError, NotFoundError } from '../model/errors.js';
import { matchFailures } from '../store/flakes/placement.js';
import { judgementsOf } from '../store/queries/pulls.js';
import { reposWithTests } from '../store/queries/tests.js';
import { askedRepo, idOfRead, textOptions } from './asked.js';
import { issuesOf } from './fixes.js';
import { pullReport } from './pull-report.js';
import { scoped } from './scope.js';
import { findLookalikes } from './search.js';

export type Checked = Check & { markdown: string };
type Failure = Matched['failure'];

/** Anyone who may read can ask, and each failure is looked up. */
const MAX_CHECKED = 500;
/** Each takes a search. Any further one counts as new. */
const MAX_NAMELESS = 20;

function written(context: Context, repo: RepoConfig, check: Check): Checked {
  return { ...check, markdown: renderCheck(check, textOptions(context, repo)) };
}

export async function checkOfPull(context: Context, repoName: string | undefined, number: number): Promise<Checked> {
  const repo = askedRepo(context.config, repoName);
  const report = await pullReport(context, repo.repo, number);
  if (!report) throw new NotFoundError('pr', `no run of PR ${number} of ${repo.repo} is known`);
  return written(context, repo, checkPull(report));
}

/** Among several repos, the one that alone knows the tests need not be named. */
async function repoOf({ db, config }: Context, name: string | undefined, failures: Failure[]): Promise<RepoConfig> {
  if (name !== undefined || config.repos.length === 1) return askedRepo(config, name);
  const names = failures.flatMap((failure) => failure.name ?? []);
  const knowing = (await reposWithTests(db, names)).flatMap((each) => findRepo(config, each) ?? []);
  return askedRepo(config, knowing.length === 1 ? knowing[0]?.repo : undefined);
}

export async function checkOfFailures(
  context: Context,
  failures: Failure[],
  query: { repo?: string | undefined; branch?: string | undefined },
): Promise<Checked> {
  if (failures.length > MAX_CHECKED) {
    throw new InputError(`there are ${failures.length} failures, and at most ${MAX_CHECKED} can be checked at once`);
  }
  const { db } = context;
  const repo = await repoOf(context, query.repo, failures);
  await scoped(context, { repo: repo.repo, branch: query.branch });
  const ids = await matchFailures(db, await idOfRead(context, repo), failures, repo.rules);
  for (const [index, { message }] of [...failures.entries()]
    .filter(([, each]) => each.nameless)
    .slice(0, MAX_NAMELESS)) {
    ids[index] = (await findLookalikes(context, message, repo.repo)).strong[0]?.id ?? null;
  }
  const known = ids.filter((id) => id !== null);
  const [judgements, issues] = await Promise.all([judgementsOf(db, known), issuesOf(context, known)]);
  const fingerprints = failures.map((failure) => fingerprintOf(failure, { job: null, pulls: [], rules: repo.rules }));
  const matches = failures.map((failure, index): Matched => {
    const id = ids[index];
    const judgement = id && judgements.get(id);
    const flake = judgement ? { id, judgement, issue: issues.get(id) ?? null } : null;
    return { failure, flake, isIgnored: fingerprints[index] === null };
  });
  return written(context, repo, checkFailures(repo.repo, matches, query.branch ?? null));
}
