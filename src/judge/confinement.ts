import type { Judgement } from '../model/judgement.js';
import { byTime, type DayOfPasses, type Execution, jobsOf, pullOf, showed } from './execution.js';
import { sum } from './rates.js';

const SIGNIFICANCE = 0.01;
const JOB_TYPES = new Set(['pull', 'post', 'periodic', 'ci', 'branch']);

/** The versions and words in a job's name, versions first: `pull-e2e-main-1-35` has `1.35`, `e2e` and `main`. */
function traitsOf(job: string): string[] {
  const versions = [...job.matchAll(/(?<![a-z\d])v?(\d+)[-.](\d+)(?![a-z\d])/gi)];
  const words = job.split(/[-_.]/).filter((word) => /^(?!v\d+$)[a-z]/i.test(word) && !JOB_TYPES.has(word));
  return [...versions.map(([, major, minor]) => `${major}.${minor}`), ...words];
}

/** The jobs that a flake keeps to, when chance would have spread it over the others that run its tests. */
export function confinementOf(
  executions: readonly Execution[],
  tallies: readonly DayOfPasses[],
): Judgement['confinedTo'] {
  const failures = executions.filter(showed).sort(byTime);
  const [first] = failures;
  if (!first) return null;
  const jobs = jobsOf(failures);
  const since = first.run.startedAt;
  const runsByJob = new Map<string, number>();
  const add = (job: string, runs: number): unknown => runsByJob.set(job, (runsByJob.get(job) ?? 0) + runs);
  for (const { run } of executions) if (run.startedAt >= since) add(run.job, 1);
  for (const { job, passes, lastAt } of tallies) if (lastAt >= since) add(job, passes);
  const countRuns = (includes: (job: string) => boolean): number =>
    sum([...runsByJob].map(([job, runs]) => (includes(job) ? runs : 0)));
  const shareOf = (includes: (job: string) => boolean): number => countRuns(includes) / countRuns(() => true);
  // A PR's reruns repeat only the job that failed, so they are one draw.
  const draws = new Set(failures.map((failure) => pullOf(failure) ?? failure)).size;

  // The failures that pick the trait or the jobs cannot also test them.
  const [best] = traitsOf(first.run.job)
    .filter((trait) => jobs.every((job) => traitsOf(job).includes(trait)))
    .map((label) => ({ label, share: shareOf((job) => traitsOf(job).includes(label)) }))
    .sort((a, b) => a.share - b.share);
  if (best && best.share ** (draws - 1) < SIGNIFICANCE) return { label: best.label, jobs };
  return shareOf((job) => jobs.includes(job)) ** (draws - jobs.length) < SIGNIFICANCE ? { label: null, jobs } : null;
}
