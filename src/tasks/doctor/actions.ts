import type { ActionsConfig } from '../../config/config.js';
import type { Environment } from '../../config/environment.js';
import { count } from '../../model/phrases.js';
import { WINDOW, WINDOW_DAYS } from '../../model/thresholds.js';
import { HOUR, type Instant } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { ActionsApi } from '../../sources/actions/api.js';
import { requestsForRun, runsAnHour } from '../../sources/actions/demand.js';
import { executedJobs } from '../../sources/actions/jobs.js';
import { RESERVED_SHARE } from '../../sources/actions/pace.js';
import type { Job, WorkflowRun } from '../../sources/actions/shapes.js';
import { tellsWhatItTests } from '../../sources/actions/tested-code.js';
import { globMatcher } from '../../sources/globs.js';
import { attempt, type Diagnostic, failed, note, ok } from './findings.js';

const MEND = 'Set GITHUB_TOKEN or a GitHub App, with the permissions Actions read and Pull requests read on that repo.';
const RUNS_TO_TRY = 3;
/** About what polling takes, however quiet the repo. */
const POLLS_AN_HOUR = { least: 65, aWorkflow: 9 };

/** `run` is its latest finished one that did something. */
type Sample = { run: WorkflowRun; jobs: Job[]; runsAnHour: number };

async function sampleOf(api: ActionsApi, workflow: string, now: Instant): Promise<Sample[]> {
  const { runs, next } = await api.runsOf(workflow);
  const finished = runs.filter((each) => each.finishedAttempts > 0 && tellsWhatItTests(each));
  for (const run of finished.slice(0, RUNS_TO_TRY)) {
    const jobs = await api.jobsOf(run.id).catch((error: unknown) => {
      if (troubleOf(error) !== 'unavailable') throw error;
      return [];
    });
    if (executedJobs(jobs).length > 0) return [{ run, jobs, runsAnHour: runsAnHour({ runs, isAll: !next }, now) }];
  }
  return [];
}

function withoutAnnotations(env: Environment): Diagnostic {
  const what = 'a job that timed out counts as cancelled, and a lost runner is told only by its unfinished step';
  return !env.GITHUB_APP_ID && env.GITHUB_TOKEN?.startsWith('github_pat_')
    ? note(
        `a fine-grained token cannot read annotations, so ${what}`,
        "If that matters, use a GitHub App, a classic token or a workflow's own.",
      )
    : note(
        `without the permission checks=read, ${what}`,
        "Grant Checks read to an App or a workflow's own token. A fine-grained token cannot have it.",
      );
}

/** A public repo lists its runs to anyone, so only asking for a log shows that the credentials will do. */
async function checkRun(env: Environment, api: ActionsApi, { run, jobs }: Sample): Promise<Diagnostic[]> {
  await api.pullsFrom(run);
  const [job] = executedJobs(jobs);
  if (!job) return [];
  const log = await api.locate('log', job.id);
  return [
    typeof log === 'string' ? note(`the log of job ${job.id} is ${log}`) : ok(`can read the job logs of ${api.repo}`),
    (await api.annotationsOf(job.id))
      ? ok('can tell a job that timed out from one that was cancelled')
      : withoutAnnotations(env),
  ];
}

/** What the repo will take of the rate limit. */
function checkBudget({ repo, allowance }: ActionsApi, workflows: number, samples: Sample[]): Diagnostic {
  const reading = samples.reduce((sum, sample) => sum + sample.runsAnHour * requestsForRun(sample.jobs), 0);
  const hourly = Math.ceil(reading + Math.max(POLLS_AN_HOUR.least, POLLS_AN_HOUR.aWorkflow * workflows));
  const history = Math.ceil((reading * WINDOW) / HOUR);
  const needs = `${repo} needs about ${count(hourly, 'request')} an hour`;
  if (!allowance?.limit) return ok(`${needs}, and GitHub names no limit`);
  const usable = Math.floor(allowance.limit * (1 - RESERVED_SHARE));
  const mend =
    "List fewer workflows, or use credentials with a higher limit: a workflow's own token has 1,000, another 5,000, and an App up to 12,500.";
  if (hourly >= usable) return failed(`${needs}, and these credentials leave it only ${usable}`, mend);
  const hours = Math.ceil(history / (usable - hourly));
  const told = `${needs}, of the ${usable} that it may use; its last ${WINDOW_DAYS} days take about ${history} more`;
  return hours > 1 ? note(`${told}, or ${count(hours, 'hour')}, newest first`, hours > 24 ? mend : null) : ok(told);
}

/** Whether the repo's globs find workflows, and the credentials can read their runs within the rate limit. */
export function checkActions(
  env: Environment,
  repo: string,
  { workflows: globs }: ActionsConfig,
): Promise<Diagnostic[]> {
  const api = new ActionsApi(env, repo, Date.now);
  return attempt(async () => {
    const all = await api.workflows();
    const workflows = all.filter(globMatcher(globs));
    if (workflows.length === 0) {
      return [failed(`no workflow of ${repo} matches ${globs.join(', ')}`, `It has: ${all.join(', ') || 'none'}.`)];
    }
    const unmatched = globs.filter((glob) => !glob.startsWith('!') && !all.some(globMatcher([glob])));
    const samples = (await Promise.all(workflows.map((workflow) => sampleOf(api, workflow, Date.now())))).flat();
    return [
      ok(`${repo} has ${count(workflows.length, 'workflow')} on GitHub Actions`),
      ...unmatched.map((glob) => note(`no workflow matches ${glob}`, 'Check its spelling.')),
      ...(samples[0]
        ? await checkRun(env, api, samples[0])
        : [note('they have no finished run of a push, a PR or a schedule')]),
      checkBudget(api, workflows.length, samples),
    ];
  }, MEND);
}
