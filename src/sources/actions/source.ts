import type { ActionsConfig } from '../../config/config.js';
import { GitHubError } from '../../github/errors.js';
import { InputError } from '../../model/errors.js';
import { encodePath } from '../../model/links.js';
import type { RunAddress } from '../../model/run.js';
import {
  type Inspection,
  type ListedRun,
  RateLimitError,
  RefusedError,
  type RunSource,
  TransientError,
} from '../../model/source.js';
import { type Instant, MINUTE, SECOND } from '../../model/time.js';
import { globMatcher } from '../globs.js';
import type { ActionsApi } from './api.js';
import { jobFiles } from './files.js';
import { jobsOfRun } from './job-names.js';
import { executedJobs } from './jobs.js';
import { listWorkflow } from './listing.js';
import { type JobInRun, readJob } from './read-job.js';
import { testedCode } from './tested-code.js';
import { idsIn, parseActionsUrl } from './urls.js';

const LOG_WAIT = 15 * SECOND;
const GONE: Inspection = { is: 'lost', reason: 'GitHub no longer has this run' };

function asSourceError(error: unknown): never {
  if (!(error instanceof GitHubError)) throw error;
  if (error.trouble === 'rate-limit') throw new RateLimitError(error.message, error.waitMs ?? MINUTE);
  throw new (error.trouble === 'unavailable' ? TransientError : RefusedError)(error.message);
}

async function findJob(api: ActionsApi, { path }: RunAddress): Promise<JobInRun | null> {
  const { runId, jobId } = idsIn(path);
  const run = await api.run(runId);
  if (!run) return null;
  const jobs = await api.jobsOf(runId, (known) => executedJobs(known).some(({ id }) => id === jobId));
  const job = executedJobs(jobs).find(({ id }) => id === jobId);
  return job ? { run, job, jobs } : null;
}

/** It reads the log at once, since only that tells the base of a PR. */
async function inspect(api: ActionsApi, branches: string[], address: RunAddress, now: Instant): Promise<Inspection> {
  const { runId, attempt } = idsIn(address.path);
  const run = await api.run(runId);
  if (!run) return attempt === null ? GONE : { is: 'bundle', runs: [] };
  const code = await testedCode(api, run, branches);
  if (!code) return { is: 'foreign', reason: `this ${run.event} run is not known to test a PR or a merged branch` };
  if (attempt !== null) return { is: 'bundle', runs: await jobsOfRun(api, run, branches, attempt) };
  const where = await findJob(api, address);
  if (!where) return GONE;
  const { job } = where;
  const evidence = await readJob(api, where, now);
  if (!evidence) return { is: 'awaited', reason: 'its log has not arrived', delayMs: LOG_WAIT };
  const isPrivate = run.isPrivate ?? (await api.repository()).isPrivate;
  return {
    is: 'ready',
    facts: {
      ...address,
      ...code,
      base: code.base ?? evidence.base,
      repo: api.repo,
      result: evidence.result,
      isEcho: evidence.isEcho,
      startedAt: job.startedAt,
      finishedAt: job.completedAt,
      rerunCommand: null,
      access: isPrivate ? 'private' : 'public',
    },
    reports: [],
    extract: async () => evidence.extraction,
  };
}

async function resolve(api: ActionsApi, { workflows, branches }: ActionsConfig, url: string): Promise<ListedRun[]> {
  const named = parseActionsUrl(url);
  if (!named) throw new InputError('it is not the URL of a GitHub Actions run');
  if (named.repo.toLowerCase() !== api.repo.toLowerCase()) {
    throw new InputError(`${named.repo} is not a configured repo with "actions"`);
  }
  const run = await api.run(named.runId, { fresh: true });
  if (!run) throw new InputError(`${api.repo} has no run ${named.runId}; it may have expired`);
  if (!globMatcher(workflows)(run.workflow))
    throw new InputError(`${run.workflow} is not among the actions.workflows of ${api.repo}`);
  const jobs = await jobsOfRun(api, run, branches);
  return jobs.filter(({ build }) => named.jobId === null || build === String(named.jobId));
}

const pageOf = ({ bucket: repo }: RunAddress, path: string): string =>
  `https://github.com/${encodePath(`${repo}/actions/${path}`)}`;

/** A feed is a workflow's file. A run is one job of one attempt, and its `bucket` is its repository. */
export function actionsSource(api: ActionsApi, config: ActionsConfig): RunSource {
  const { workflows, branches } = config;
  const { repo } = api;
  const watches = globMatcher(workflows);
  const files = jobFiles(api, (address) => findJob(api, address));
  return {
    id: `actions:${repo.toLowerCase()}`,
    viewer: 'GitHub Actions',
    repos: [repo],
    isMetered: true,
    watches,
    discover: async () =>
      (await api.workflows().catch(asSourceError)).filter(watches).map((name) => ({ name, repo, place: '' })),
    list: ({ name }, request) => listWorkflow(api, name, request).catch(asSourceError),
    recognize(url) {
      const named = parseActionsUrl(url);
      if (!named) return null;
      const folder = { bucket: named.repo, path: `runs/${named.runId}/job` };
      return { job: null, build: named.jobId?.toString() ?? null, folder };
    },
    resolve: (url) => resolve(api, config, url).catch(asSourceError),
    inspect: (run, { now }) => inspect(api, branches, run, now).catch(asSourceError),
    async locate(address) {
      const run = await api.run(idsIn(address.path).runId);
      const code = run && (await testedCode(api, run, branches));
      return (
        code && {
          type: code.type,
          branch: code.branch,
          pr: code.type === 'presubmit' ? (code.pulls[0]?.number ?? null) : null,
        }
      );
    },
    async *files(run) {
      yield* (await files(run).catch(asSourceError)).map(({ name, size }) => ({ name, size }));
    },
    open: async (run, name) =>
      (await files(run).catch(asSourceError)).find((file) => file.name === name)?.open() ?? null,
    links: (run) => ({
      page: pageOf(run, run.path),
      log: pageOf(run, run.path),
      artifacts: `${pageOf(run, `runs/${idsIn(run.path).runId}`)}#artifacts`,
    }),
    fileUrl: () => null,
    // One command for all of a run's jobs: GitHub refuses to re-run a second while the first is running.
    rerun: ({ bucket, path }, _command, options) => ({
      kind: 'shell',
      text: `gh run rerun ${idsIn(path).runId}${options?.evenIfGreen ? '' : ' --failed'} --repo ${bucket}`,
    }),
  };
}
