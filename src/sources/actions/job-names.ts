import { groupBy } from '../../model/group-by.js';
import type { ListedRun } from '../../model/source.js';
import type { ActionsApi } from './api.js';
import { executedJobs, executionOf, hasRun } from './jobs.js';
import type { Job, WorkflowRun } from './shapes.js';
import { testedCode } from './tested-code.js';
import { pathOf } from './urls.js';

const SEVERITY = ['failure', 'timed_out', 'cancelled', 'success'];
const worstFirst = (a: Job, b: Job): number =>
  SEVERITY.indexOf(a.conclusion ?? '') - SEVERITY.indexOf(b.conclusion ?? '') || a.id - b.id;

/**
 * Jobs of one attempt can share a name, since GitHub cuts it at 100 characters, and nothing says which is which in
 * another. So they are numbered worst first: number 1 passes only when all do. One that a re-run carries over keeps its number.
 */
function numbersAmongNamesakes(jobs: Job[]): Map<number, number> {
  const numbers = new Map<number, number>();
  const earlier = new Map<string, number[]>();
  const inOrder = jobs.filter(hasRun).sort((a, b) => a.attempt - b.attempt || worstFirst(a, b));
  for (const namesakes of groupBy(inOrder, ({ attempt, name }) => `${attempt} ${name}`).values()) {
    const carried = namesakes.map((job) => earlier.get(executionOf(job))?.shift());
    const free = namesakes.map((_, index) => index + 1).filter((number) => !carried.includes(number));
    for (const [index, job] of namesakes.entries()) {
      const number = carried[index] ?? free.shift() ?? 1;
      numbers.set(job.id, number);
      earlier.set(executionOf(job), [...(earlier.get(executionOf(job)) ?? []), number]);
    }
  }
  return numbers;
}

/**
 * The jobs that ran, up to `attempt` if that is given. They are named as a PR's checks show them, but by the workflow's
 * file, which outlasts a change of title. Two that give separate results for one commit never share a name.
 */
export async function jobsOfRun(
  api: ActionsApi,
  run: WorkflowRun,
  branches: string[],
  attempt?: number,
): Promise<ListedRun[]> {
  const all = await api.jobsOf(run.id, (known) => {
    const ofLast = known.filter((job) => job.attempt === (attempt ?? run.finishedAttempts));
    return ofLast.length > 0 && ofLast.every(({ conclusion }) => conclusion !== null);
  });
  const jobs = all.filter((job) => job.attempt <= (attempt ?? Infinity));
  const isUnmerged = run.event === 'push' && (await testedCode(api, run, branches))?.type === 'presubmit';
  const numbers = numbersAmongNamesakes(jobs);
  return executedJobs(jobs).map(({ id, name, startedAt }) => ({
    job: `${run.workflow.replace(/\.ya?ml$/, '')} / ${name}${numbers.get(id) === 1 ? '' : ` #${numbers.get(id)}`}${isUnmerged ? ' (push)' : ''}`,
    build: String(id),
    bucket: api.repo,
    path: pathOf(run.id, id),
    startedAt,
  }));
}
