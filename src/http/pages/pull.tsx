import type { FC } from 'hono/jsx';
import {
  howToGive,
  JOB_STATES,
  type JobState,
  type LatestRun,
  type PullFailure,
  type PullJob,
  type PullReport,
  type PullStanding,
} from '../../advice/pull-report.js';
import { findRepo } from '../../config/config.js';
import { clauses } from '../../model/phrases.js';
import { pullReport } from '../../views/pull-report.js';
import { listRuns, type RunItem } from '../../views/runs.js';
import { parseParameters, pullPath as pullParameters } from '../api/parameters.js';
import { refusal } from '../problem.js';
import { count, percent, shortCommit } from './format.js';
import { Ago, Answer, Badge, IssueChip, type Tone } from './parts/basics.js';
import { NO_TEST } from './parts/failures.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { ProwLinks, RunLink, RunTable } from './parts/runs.js';
import { Table } from './parts/table.js';
import { flakePath, pullPath, pullUrl, withQuery } from './paths.js';
import { type PageContext, render } from './render.js';

const RUNS_SHOWN = 30;

const STANDINGS: Record<PullStanding, { name: string; tone: Tone; meaning: string }> = {
  new: { name: 'new', tone: 'bad', meaning: 'Nothing shows that it fails without this PR.' },
  repeated: {
    name: 'failed too often',
    tone: 'bad',
    meaning: 'A known flake, but its rate does not explain so many failures in a row.',
  },
  broken: {
    name: 'broken for everyone',
    tone: 'warn',
    meaning: 'It fails without this PR too, and will again until it is fixed.',
  },
  flaky: { name: 'known flake', tone: 'warn', meaning: 'It fails without this PR too.' },
  ignored: {
    name: 'ignored by a rule',
    tone: 'plain',
    meaning: 'A rule of the configuration keeps it from being judged.',
  },
};

const JOB_BADGES: Record<JobState, [name: string, tone: Tone]> = {
  failed: ['failed', 'bad'],
  running: ['running', 'plain'],
  unread: ['could not be read', 'warn'],
  aborted: ['aborted', 'warn'],
  passed: ['passed', 'good'],
};

/** Such as `1 failed, 2 running, 5 passed`. */
function tally(jobs: LatestRun[]): string {
  const counts = JOB_STATES.map((state) => [jobs.filter((job) => job.state === state).length, state] as const);
  return clauses(...counts.map(([many, state]) => many > 0 && `${many} ${JOB_BADGES[state][0]}`));
}

type Conclusion = { tone: Tone; title: string; detail: string };

function conclude(report: PullReport): Conclusion {
  const { failed, jobs } = report;
  const open = jobs.filter(({ state }) => state !== 'passed' && state !== 'failed');
  if (open.length === 0) return concludeOnResults(report);
  const pending = `${count(open.length, 'job')} ${open.length === 1 ? 'has' : 'have'} no result yet: ${tally(open)}.`;
  if (failed.length === 0) return { tone: 'plain', title: 'No result yet', detail: pending };
  const { tone, title, detail } = concludeOnResults(report);
  return { tone: tone === 'good' ? 'plain' : tone, title: `${title}, so far`, detail: `${detail} ${pending}` };
}

function concludeOnResults({ failed, passed }: PullReport): Conclusion {
  const advised = (advice: PullJob['advice']): number => failed.filter((job) => job.advice === advice).length;
  if (advised('investigate') > 0) {
    const title = `${count(advised('investigate'), 'job')} failed in a way that may be this PR's own`;
    return { tone: 'bad', title, detail: 'No known flake explains it, so look into it before you retest.' };
  }
  if (advised('wait') > 0) {
    const detail = 'A breakage stands in the way, and a retest will fail until it is fixed.';
    return { tone: 'warn', title: "No failure is this PR's own", detail };
  }
  if (failed.length > 0)
    return { tone: 'good', title: "No failure is this PR's own", detail: 'Only known flakes failed.' };
  return {
    tone: 'good',
    title: 'Nothing is failing',
    detail: `${count(passed.length, 'job')} passed on its latest commit.`,
  };
}

const Failure: FC<{ failure: PullFailure }> = ({ failure: { standing, test, otherTests, headline, flake } }) => {
  const { name, tone, meaning } = STANDINGS[standing];
  const title = `${test ?? NO_TEST}${otherTests > 0 ? `, and ${count(otherTests, 'more test')}` : ''}`;
  const rate = standing === 'flaky' && flake?.rate?.executions ? flake.rate : null;
  return (
    <div class="what finding">
      <p>
        <Badge tone={tone}>{name}</Badge> {flake?.verdict ? <a href={flakePath(flake.id)}>{title}</a> : title}
      </p>
      <code>{headline}</code>
      <p>
        {meaning}{' '}
        {rate &&
          `It failed ${rate.failures} of ${rate.executions} times in ${count(flake?.windowDays ?? 0, 'day')} (${percent(rate.rate)}). `}
        {flake?.issue && <IssueChip issue={flake.issue} />}
      </p>
    </div>
  );
};

const FailedJob: FC<{ job: PullJob }> = ({ job: { run, failures, conflict } }) => (
  <li>
    <div class="spread">
      <h3>
        <RunLink run={run} />{' '}
        <small class="muted">
          <Ago at={run.startedAt} />
        </small>
      </h3>
      <ProwLinks run={run} />
    </div>
    {conflict && <p>The PR has a merge conflict with its base, so no test ran. Rebase it.</p>}
    {failures.map((failure) => (
      <Failure failure={failure} />
    ))}
  </li>
);

const Pull: FC<{ report: PullReport; runs: RunItem[] }> = ({ report, runs }) => {
  const { repo, number, head, jobs, failed, retest } = report;
  const { tone, title, detail } = conclude(report);
  const groups = [
    { id: 'own', title: 'To look into', jobs: failed.filter(({ advice }) => advice === 'investigate') },
    { id: 'known', title: 'Not caused by this PR', jobs: failed.filter(({ advice }) => advice !== 'investigate') },
  ];
  const all = { href: withQuery('/runs', { repo, pr: number }), text: 'All its runs' };
  return (
    <Layout title={`PR ${number} of ${repo}`} json={`/v1${pullPath(repo, number)}`}>
      <Heading eyebrow={repo} title={`PR ${number}`}>
        <span>
          At {shortCommit(head)}: {tally(jobs)}
        </span>
        <a href={pullUrl(repo, number)}>Open on GitHub</a>
      </Heading>
      <div class="answers">
        <Answer tone={tone} title={title}>
          <p>{detail}</p>
        </Answer>
        {retest.length > 0 && (
          <Answer tone="plain" title={`To rerun what only flaked, ${howToGive(retest)}:`}>
            <pre class="command">{retest.join('\n')}</pre>
          </Answer>
        )}
      </div>
      {groups.map(
        ({ id, title, jobs }) =>
          jobs.length > 0 && (
            <Section id={id} title={title}>
              <ul class="card rows">
                {jobs.map((job) => (
                  <FailedJob job={job} />
                ))}
              </ul>
            </Section>
          ),
      )}
      <Section id="jobs" title="Each job's latest run" note={`On ${shortCommit(head)}.`}>
        <Table
          rows={jobs}
          columns={[
            { heading: 'Job', kind: 'wide', cell: ({ job, runId }) => <RunLink run={{ id: runId, job }} /> },
            {
              heading: 'State',
              cell: ({ state }) => <Badge tone={JOB_BADGES[state][1]}>{JOB_BADGES[state][0]}</Badge>,
            },
            { heading: 'Started', kind: 'number', cell: ({ startedAt }) => <Ago at={startedAt} /> },
          ]}
        />
      </Section>
      <Section id="runs" title="Latest runs" note="Of all its commits." more={runs.length === RUNS_SHOWN && all}>
        <RunTable runs={runs} />
      </Section>
    </Layout>
  );
};

export async function pullPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const { owner, repo: name, number } = parseParameters(pullParameters, c.req.param());
  const repo = `${owner}/${name}`;
  const report = findRepo(context.config, repo) && (await pullReport(context, repo, number));
  if (!report) throw refusal(404, `No run has been read for the PR with the number ${number} in ${repo}.`);
  const runs = await listRuns(context, { repo: report.repo, pr: number, limit: RUNS_SHOWN });
  return render(c, <Pull report={report} runs={runs.items} />);
}
