import type { ActionsConfig } from '../../config/config.js';
import type { Environment } from '../../config/environment.js';
import { count } from '../../model/phrases.js';
import { ActionsApi } from '../../sources/actions/api.js';
import { executedJobs } from '../../sources/actions/jobs.js';
import { workflowMatcher } from '../../sources/actions/listing.js';
import type { WorkflowRun } from '../../sources/actions/shapes.js';
import { tellsWhatItTests } from '../../sources/actions/tested-code.js';
import { attempt, type Diagnostic, failed, note, ok } from './findings.js';

const MEND = 'Set GITHUB_TOKEN or a GitHub App, with the permissions Actions read and Pull requests read on that repo.';
const WORKFLOWS_TO_SAMPLE = 5;

async function latestRun(api: ActionsApi, workflows: string[]): Promise<WorkflowRun | undefined> {
  for (const workflow of workflows.slice(0, WORKFLOWS_TO_SAMPLE)) {
    const { value: runs } = await api.runsOf(workflow).next();
    const run = (runs as WorkflowRun[] | undefined)?.find(
      (each) => each.finishedAttempts > 0 && tellsWhatItTests(each),
    );
    if (run) return run;
  }
  return undefined;
}

/** A public repo lists its runs to anyone, so only asking for a log shows that the credentials will do. */
async function checkRun(api: ActionsApi, run: WorkflowRun): Promise<Diagnostic[]> {
  await api.pullsFrom(run);
  const [job] = executedJobs(await api.jobsOf(run.id));
  if (!job) return [note(`the latest run of ${run.workflow} ran no job, so no log was tried`)];
  const log = await api.locate('log', job.id);
  const mendChecks = 'Grant the permission Checks read.';
  return [
    typeof log === 'string' ? note(`the log of job ${job.id} is ${log}`) : ok(`can read the job logs of ${api.repo}`),
    (await api.annotationsOf(job.id))
      ? ok('can tell a job that timed out from one that was cancelled')
      : note('without the permission checks=read, a job that timed out counts as cancelled', mendChecks),
  ];
}

/** Whether the repo's globs find workflows, and the credentials can read their runs. */
export function checkActions(
  env: Environment,
  repo: string,
  { workflows: globs }: ActionsConfig,
): Promise<Diagnostic[]> {
  const api = new ActionsApi(env, repo, Date.now);
  return attempt(async () => {
    const all = await api.workflows();
    const workflows = all.filter(workflowMatcher(globs));
    if (workflows.length === 0) {
      return [failed(`no workflow of ${repo} matches ${globs.join(', ')}`, `It has: ${all.join(', ') || 'none'}.`)];
    }
    const unmatched = globs.filter((glob) => !glob.startsWith('!') && !all.some(workflowMatcher([glob])));
    const run = await latestRun(api, workflows);
    return [
      ok(`${repo} has ${count(workflows.length, 'workflow')} on GitHub Actions`),
      ...unmatched.map((glob) => note(`no workflow matches ${glob}`, 'Check its spelling.')),
      ...(run ? await checkRun(api, run) : [note('they have no finished run of a push, a PR or a schedule')]),
    ];
  }, MEND);
}
