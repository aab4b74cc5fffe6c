import { explainFailedRun, type FileResults, mergeResults } from '../../extract/index.js';
import type { Extraction, JobError } from '../../model/results.js';
import type { RunResult } from '../../model/run.js';
import { type Instant, MINUTE } from '../../model/time.js';
import type { ActionsApi } from './api.js';
import { artifactsOfJob, mayHoldReports, readReports } from './artifacts.js';
import { type FinishedJob, failedStepOf, mayExcuseAStep, onlyEchoesAnother } from './jobs.js';
import { type JobLog, readLog } from './log.js';
import type { Job, WorkflowRun } from './shapes.js';

/** How long after a job's end its log may still be on its way. */
const UPLOAD_TIME = 10 * MINUTE;
const TIMED_OUT = /exceeded the maximum execution time/i;
const RUNNER_LOST = /lost communication with the server|received a shutdown signal/i;
/** GitHub's own words name the runner, and so would make a flake of each. */
const LOST_RUNNER: JobError = { kind: 'pod', message: 'The runner lost communication with the server.' };
const TIMEOUT: JobError = { kind: 'timeout', message: 'The job exceeded its maximum execution time.' };

/** `jobs` are all those of the run, in every attempt. */
export type JobInRun = { run: WorkflowRun; job: FinishedJob; jobs: Job[] };

/** `base` is the commit that its log shows the PR being merged into. */
export type JobEvidence = { result: RunResult; base: string | null; extraction: Extraction; isEcho?: true };

const ABORTED: JobEvidence = { result: 'aborted', base: null, extraction: mergeResults([]) };

/** A job that overran its time is `cancelled` too, and only an annotation tells it from one that was stopped. */
async function endingOf(api: ActionsApi, job: Job): Promise<'success' | 'failure' | 'timeout' | 'aborted'> {
  if (job.conclusion === 'success' || job.conclusion === 'failure') return job.conclusion;
  const isLate =
    job.conclusion === 'timed_out' || (await api.annotationsOf(job.id))?.some((note) => TIMED_OUT.test(note));
  if (isLate) return 'timeout';
  // A job can be cancelled while it cleans up after its own failure.
  return failedStepOf(job) === null ? 'aborted' : 'failure';
}

/** A lost runner leaves a missing or cut log, and says so only in an annotation. Without those, a step that never ended tells. */
async function hasLostRunner(api: ActionsApi, job: Job, log: JobLog | null): Promise<boolean> {
  if (job.conclusion !== 'failure' || log?.hasEnd) return false;
  const notes = await api.annotationsOf(job.id);
  if (notes) return notes.some((note) => RUNNER_LOST.test(note));
  return failedStepOf(job) === null && job.steps.some(({ conclusion }) => conclusion === null);
}

function jobErrorOf(job: Job, extraction: Extraction, files: FileResults[]): JobError | null {
  if (extraction.counts.failed > 0) return extraction.jobError;
  const failedStep = failedStepOf(job);
  const step = failedStep ? `The step "${failedStep}" failed.` : 'Job failed.';
  return extraction.jobError ?? explainFailedRun(files) ?? { kind: 'other', message: step };
}

function withoutOtherSteps(log: FileResults): FileResults {
  return { ...log, ownErrors: log.ownErrors.filter((error) => !error.step || error === log.diagnosis) };
}

export async function ownArtifacts(
  api: ActionsApi,
  { run, job, jobs }: JobInRun,
  log: JobLog | null,
): Promise<ReturnType<typeof artifactsOfJob>> {
  const hasUploadedNothing = log?.hasEnd && log.artifactIds.size === 0 && job.uploads.length === 0;
  if (hasUploadedNothing) return { own: [], doubtful: [], gone: 0 };
  return artifactsOfJob(job, jobs, await api.artifactsOf(run.id, job, jobs), log?.artifactIds ?? new Set());
}

/** Reads a job's log, and the reports in its artifacts. Null while its log may still come. */
export async function readJob(api: ActionsApi, where: JobInRun, now: Instant): Promise<JobEvidence | null> {
  const { run, job, jobs } = where;
  const ending = await endingOf(api, job);
  if (ending === 'aborted') return ABORTED;
  const answer = await readLog(api, job.id);
  if (answer === 'missing' && Math.abs(now - job.completedAt) < UPLOAD_TIME) return null;
  const log = typeof answer === 'string' ? null : answer;
  const stop = ending === 'timeout' ? TIMEOUT : (await hasLostRunner(api, job, log)) ? LOST_RUNNER : null;

  const { own, doubtful, gone } = await ownArtifacts(api, where, log);
  const { files, unread } = await readReports(api, ending === 'success' ? own.filter(mayHoldReports) : own);
  if (log) files.push(mayExcuseAStep(job) ? withoutOtherSteps(log.results) : log.results);
  else unread.unshift(answer === 'expired' ? 'its log has expired' : 'GitHub has no log of it');
  if (gone > 0) unread.push('an artifact that it uploaded is gone, as after a re-run of all jobs');
  const extraction = mergeResults(files, { expectsTests: ending !== 'success' });
  if (doubtful.length > 0 && !extraction.hasTestOutput) {
    unread.push(`the artifact ${doubtful[0]?.name} was not read, since another job may have uploaded it`);
  }
  const error = ending === 'success' ? null : (stop ?? jobErrorOf(job, extraction, files));
  if (job.conclusion === 'cancelled' && error?.kind === 'aborted') return ABORTED;
  if (log && error && !extraction.hasTestOutput && onlyEchoesAnother(job, jobs, error))
    return { ...ABORTED, isEcho: true };

  // What was not read may well name a test, and "it failed" would join runs that have nothing in common.
  const isKnowable = stop !== null || (log !== null && (unread.length === 0 || extraction.hasTestOutput));
  return {
    result: ending === 'success' ? 'success' : 'failure',
    base: log?.merge?.head === run.headSha ? log.merge.base : null,
    extraction: {
      ...extraction,
      jobError: isKnowable ? error : null,
      incomplete: extraction.incomplete || unread.length > 0,
      lacksResults: extraction.lacksResults && ending === 'failure',
      warnings: [...unread.map((gap) => `It was read only in part: ${gap}.`), ...extraction.warnings],
    },
  };
}
