import type { Check, RunsToCheck, ShownHead } from '../advice/check.js';
import { checkFiles, checkRuns } from '../advice/check.js';
import { checkDocument } from '../advice/check-document.js';
import { quote } from '../advice/document.js';
import type { FailuresToCheck } from '../advice/failures-to-check.js';
import type { Context } from '../context.js';
import type { FinishedRun, RepoRecord } from '../judge/completeness.js';
import { completenessOfPull, completenessOfRun, mayBePushedBack } from '../judge/completeness.js';
import { describeError, InputError, NotFoundError } from '../model/errors.js';
import { sourceOf } from '../model/source.js';
import { WINDOW } from '../model/thresholds.js';
import type { RecordedRun } from '../model/watch.js';
import { failuresOfUnmergedTests } from '../store/queries/check.js';
import { causesOfRuns } from '../store/queries/failures.js';
import { findRecordedRun, loadRecord, loadRunsOfPull } from '../store/runs/record.js';
import { questionToCodeHost } from './code-host.js';
import { knownFlakes } from './coverage.js';
import type { FileOrigin } from './match-text.js';
import { checkPasted, reposKnowing } from './match-text.js';
import { runNamed } from './names.js';
import { fixesOfPull } from './pull-fixes.js';
import type { Printed, Repo } from './repo.js';
import { askedRepo, printed, resolveRepo } from './repo.js';
import { knownJobs, scoped } from './scope.js';

/** Anyone who may read can ask, and each failure is looked up. */
const MAX_CHECKED = 500;

async function checkJobs(context: Context, runs: Omit<RunsToCheck, 'causes' | 'commandOf'>): Promise<Check> {
  const red = runs.jobs
    .flatMap(({ decisive, earlier = [] }) => (decisive && decisive.result !== 'success' ? [decisive, ...earlier] : []))
    .map(({ id }) => id);
  const stored = await causesOfRuns(context.db, red);
  const flakes = await knownFlakes(
    context,
    stored.map(({ flakeId }) => flakeId),
  );
  const causes = stored.map((cause) => ({
    ...{ ...cause, passedOnRetry: false, nameless: false },
    flake: cause.flakeId === null ? ('ignored' as const) : (flakes.get(cause.flakeId) ?? null),
  }));
  const commandOf = (run: FinishedRun): string => sourceOf(context.sources, run).rerun(run, run.rerunCommand).text;
  return checkRuns({ ...runs, causes, commandOf });
}

const headOfPull = questionToCodeHost((host, number: number) =>
  host.readPull(number).then(
    (pull): ShownHead => ({ head: pull?.head ?? null }),
    (error: unknown): ShownHead => ({ head: null, error: describeError(error) }),
  ),
);

async function unmergedFailures(
  context: Context,
  repo: Repo,
  pull: number,
  runs: RecordedRun[],
): Promise<NonNullable<RunsToCheck['unmerged']>> {
  const jobs = new Map(runs.map(({ id, job }) => [id, job]));
  const since = Math.min(context.now(), ...runs.map(({ startedAt }) => startedAt)) - WINDOW;
  const found = await failuresOfUnmergedTests(context.db, { repoId: repo.id, pull, runIds: [...jobs.keys()], since });
  const flakes = await knownFlakes(
    context,
    found.map(({ flakeId }) => flakeId),
  );
  return found.flatMap((failure) => {
    const [flake, job] = [flakes.get(failure.flakeId), jobs.get(failure.runId)];
    return flake && job ? { ...failure, flake, job } : [];
  });
}

/** Null when no run of the PR is known. */
export async function checkPull(context: Context, repo: Repo, pull: number, record: RepoRecord): Promise<Check | null> {
  const runs = await loadRunsOfPull(context.db, repo.id, pull);
  // Asking about every PR would let one crawler of our pages use up GitHub's allowance.
  const mustAsk = context.forge.hasCredentials && mayBePushedBack(runs);
  const shown = mustAsk ? await headOfPull(context, repo, pull) : undefined;
  const completeness = completenessOfPull(pull, runs, record, shown?.head);
  const { jobs, head, gaps } = completeness;
  if (jobs.length === 0) return null;
  const onHead = runs.filter(({ pulls }) => pulls[0]?.sha === head);
  const [unmerged, fixes] = await Promise.all([
    unmergedFailures(context, repo, pull, onHead),
    fixesOfPull(context, repo, { number: pull, head, gaps }),
  ]);
  return checkJobs(context, { ...completeness, repo: repo.name, pull, shown, unmerged, fixes });
}

/** `parameter` is what the question calls the PR's number. */
export async function checkOfPull(
  context: Context,
  repoName: string | undefined,
  number: number,
  parameter = 'pr',
): Promise<Printed<Check>> {
  const repo = await resolveRepo(context, repoName);
  const check = await checkPull(context, repo, number, await loadRecord(context.db, repo, context.now()));
  if (!check) throw new NotFoundError(parameter, `no run of PR ${number} of ${repo.name} is known`);
  return printed(context, check, checkDocument);
}

export async function checkOfRun(context: Context, name: string): Promise<Printed<Check>> {
  const row = await runNamed(context, name, 'run');
  const latest = row?.repo ? await findRecordedRun(context.db, row.id) : undefined;
  if (!row?.repo || !latest) throw new NotFoundError('run', `the run ${row?.build ?? name} has not been read`);
  const runs = { repo: askedRepo(context.config, row.repo).repo, pull: null, head: null, ...completenessOfRun(latest) };
  return printed(context, await checkJobs(context, runs), checkDocument);
}

export async function checkOfFailures(
  context: Context,
  { failures, unknown, job }: FailuresToCheck,
  query: FileOrigin & { repo?: string | undefined },
): Promise<Printed<Check>> {
  if (failures.length > MAX_CHECKED) {
    throw new InputError(`there are ${failures.length} failures, and at most ${MAX_CHECKED} can be checked at once`);
  }
  // Among several repos, the one that alone knows the tests need not be named.
  const mustInferRepo = query.repo === undefined && context.config.repos.length > 1;
  const [knowing, ...others] = mustInferRepo ? await reposKnowing(context, failures) : [];
  const repo = await resolveRepo(context, query.repo ?? (others.length === 0 ? knowing?.repo : undefined));
  await scoped(context, { repo: repo.name, branch: query.branch });
  if (query.job !== undefined && !(await knownJobs(context, repo.name)).includes(query.job))
    throw new NotFoundError('job', `no run of the job ${query.job} in ${repo.name} has been read`);
  const { checked } = await checkPasted(context, [repo.settings], failures, { ...query, job: query.job ?? job });
  return printed(context, checkFiles(repo.name, checked, unknown.map(quote)), checkDocument);
}
