import { namesNoCause } from '../../group/fingerprint.js';
import type { JobError } from '../../model/results.js';
import { type Instant, MINUTE, SECOND } from '../../model/time.js';
import type { Artifact, Job } from './shapes.js';

export type FinishedJob = Job & { startedAt: Instant; completedAt: Instant };

/** With any other, such as `skipped` or `action_required`, nothing ran. */
const RAN = ['success', 'failure', 'cancelled', 'timed_out'];
/** Times are told in whole seconds, by different clocks. */
const SLACK = 2 * SECOND;

const COLLECTOR =
  /\b(?:all|alls|green|results?|status|success|pass(?:ed)?|required|gate|conclusion|summary|done|complete|finish|ok|needs|exit)\b|^ci /i;
const ABOUT_JOBS =
  /\b(?:jobs|(?:required|dependent|needed|upstream|previous) (?:job|checks?))\b(?![/.]\w).{0,40}\b(?:fail|cancel|succe)|"result": "/i;
/** As in "e2e: failure" or "Unit tests did not pass". */
const BARE_RESULT = /^[\w :=-]{0,60}\b(?:fail(?:ed|ure)|cancell?ed|not (?:pass|succe)\w*)\W*$/i;

export const hasRun = (job: Job): job is FinishedJob =>
  RAN.includes(job.conclusion ?? '') && job.startedAt !== null && job.completedAt !== null;

/** Equal for a job and the copies of it that re-runs carry over. */
export const executionOf = ({ name, conclusion, startedAt, completedAt }: Job): string =>
  `${startedAt} ${completedAt} ${conclusion} ${name}`;

/** A partial re-run lists the untouched jobs again, under new ids but with their old times. Each counts once. */
export function executedJobs(jobs: Job[]): FinishedJob[] {
  const firstAttempts = new Map<string, number>();
  return jobs
    .filter(hasRun)
    .sort((a, b) => a.attempt - b.attempt || a.id - b.id)
    .filter((job) => {
      const execution = executionOf(job);
      if (!firstAttempts.has(execution)) firstAttempts.set(execution, job.attempt);
      return firstAttempts.get(execution) === job.attempt;
    });
}

/** The step that failed the job. One that fails after a cancellation only follows from that. */
export function failedStepOf({ steps }: Job): string | null {
  const first = steps.find(({ conclusion }) => conclusion === 'failure' || conclusion === 'cancelled');
  return first?.conclusion === 'failure' ? first.name : null;
}

/** A step with `continue-on-error` fails in the log, but is listed as a success. */
export function mayExcuseAStep({ steps, uploads }: Job): boolean {
  const ending = (wanted: string) => steps.filter((step) => step.conclusion === wanted && !uploads.includes(step));
  return ending('failure').length === 1 && ending('success').length > 0;
}

/**
 * Many workflows end in a job that only collects the others' results, and whose failure has no cause of its own. It is
 * short, it starts once another has failed, and its `error` speaks of other jobs or says nothing.
 */
export function onlyEchoesAnother(job: FinishedJob, jobs: Job[], { kind, message }: JobError): boolean {
  // The log's name for a step is the first line of its script, which the runner prints too.
  const [step, script = ''] = /^Step (.*) failed(?:\n\1$)?/m.exec(message) ?? [''];
  const prose = message
    .replace(step, '')
    .replace(/^(?:Step: |Process completed with ).*/gm, '')
    .trim();
  const isNamedSo = COLLECTOR.test(`${job.name} ${failedStepOf(job)} ${script}`);
  const saysNothing = namesNoCause(prose) || BARE_RESULT.test(prose);
  if (kind !== 'other' || !(ABOUT_JOBS.test(prose) || (saysNothing && isNamedSo))) return false;
  const isEarlierFailure = ({ attempt, conclusion, completedAt }: FinishedJob): boolean =>
    attempt === job.attempt && conclusion !== 'success' && completedAt <= job.startedAt;
  const others = executedJobs(jobs).filter(({ id }) => id !== job.id);
  return job.completedAt - job.startedAt < MINUTE && others.some(isEarlierFailure);
}

function spans({ startedAt, completedAt }: Pick<Job, 'startedAt' | 'completedAt'>, at: Instant): boolean {
  return startedAt !== null && at >= startedAt - SLACK && (completedAt === null || at <= completedAt + SLACK);
}

const wordsIn = (name: string): string[] => name.toLowerCase().match(/[a-z]+|\d+(?:\.\d+)*/g) ?? [];

function best(jobs: Job[], score: (job: Job) => number): Job[] {
  const highest = Math.max(...jobs.map(score));
  return jobs.filter((job) => score(job) === highest);
}

/** The API does not say whose an artifact is. These jobs may have uploaded it, going by their times and names. */
export function possibleUploaders({ name, createdAt }: Artifact, jobs: Job[]): Job[] {
  if (createdAt === null) return [];
  const running = [...executedJobs(jobs), ...jobs.filter(({ conclusion }) => conclusion === null)].filter((job) =>
    spans(job, createdAt),
  );
  const uploading = best(running, ({ uploads }) => Number(uploads.some((step) => spans(step, createdAt))));
  const words = new Set(wordsIn(name));
  return best(uploading, (job) => wordsIn(job.name).filter((word) => words.has(word)).length);
}
