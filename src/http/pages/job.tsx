import type { FC } from 'hono/jsx';
import { day, duration } from '../../model/phrases.js';
import { DAY, MINUTE } from '../../model/time.js';
import type { FlakeItem } from '../../views/flakes.js';
import { getJob, type JobDetail } from '../../views/jobs.js';
import { listRuns, type RunItem } from '../../views/runs.js';
import { repoQuery } from '../api/parameters.js';
import { lookUp } from './errors.js';
import { count, number, percent, shortDuration } from './format.js';
import { Ago, Empty, type Figure, Figures, useJobPath, useRepoToName } from './parts/basics.js';
import { windowOfJob } from './parts/catalog.js';
import { DayChart } from './parts/charts.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { RunTable } from './parts/runs.js';
import { skipListPath, withQuery } from './paths.js';
import { type PageContext, readQuery, render } from './render.js';

const RUNS_SHOWN = 15;

function figuresOf(job: JobDetail): Figure[] {
  const { runs, passed, passRate, medianMinutes, lastRunAt } = job;
  if (passRate === null || lastRunAt === null) return [{ label: 'Runs read', value: 'none' }];
  const window = windowOfJob(job);
  return [
    { label: 'Pass rate', value: percent(passRate), note: `${number(passed)} of ${number(runs)} ${window}` },
    { label: 'Failed runs', value: number(runs - passed), note: window },
    {
      label: 'Usually takes',
      value: medianMinutes === null ? '–' : shortDuration(medianMinutes * MINUTE),
      note: window,
    },
    { label: 'Last run', value: <Ago at={lastRunAt} /> },
  ];
}

/** The days up to its last run, with those on which it did not run filled in. */
function lastDays({ byDay, since, lastRunAt, windowDays }: JobDetail): JobDetail['byDay'] {
  if (since === null || lastRunAt === null) return [];
  return Array.from({ length: windowDays }, (_, index) => day(lastRunAt - (windowDays - 1 - index) * DAY))
    .filter((each) => each >= day(since))
    .map((each) => byDay.find((tally) => tally.day === each) ?? { day: each, failures: 0, executions: 0 });
}

const Job: FC<{ job: JobDetail; runs: RunItem[] }> = ({ job, runs }) => {
  const { name, repo, costliest } = job;
  const days = lastDays(job);
  const costOf = ({ id }: FlakeItem): string | undefined => {
    const cost = costliest.find(({ flake }) => flake.id === id);
    return cost && `${count(cost.runs, 'run')} here${cost.minutesLost ? `, ${duration(cost.minutesLost)} lost` : ''}`;
  };
  return (
    <Layout title={name} area="/jobs" json={`/v1${useJobPath(name, repo)}`}>
      <Heading eyebrow={repo ? `Job · ${repo}` : 'Job'} title={name}>
        <a href={withQuery('/failures', { repo: useRepoToName(repo), job: name })}>Its failures</a>
        <a href={skipListPath(name, useRepoToName(repo))}>Its skip list</a>
      </Heading>
      <Figures figures={figuresOf(job)} />
      <Section
        id="costs"
        title="What costs it most"
        note={`By its runs ${windowOfJob(job)}. Charts and rates cover all jobs.`}
      >
        {costliest.length > 0 ? (
          <FlakeList flakes={costliest.map(({ flake }) => flake)} noteOn={costOf} />
        ) : (
          <Empty>No flake showed {windowOfJob(job)}.</Empty>
        )}
      </Section>
      {days.length > 1 && (
        <Section id="days" title="Runs each day" note="Failed below, passed above.">
          <div class="card padded">
            <DayChart days={days} withPasses />
          </div>
        </Section>
      )}
      {runs.length > 0 && (
        <Section
          id="runs"
          title="Latest runs"
          more={{
            href: withQuery('/runs', { job: name, repo: useRepoToName(repo) }),
            text: 'All its runs',
          }}
        >
          <RunTable runs={runs} />
        </Section>
      )}
    </Layout>
  );
};

export async function jobPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const { repo } = readQuery(c, repoQuery);
  const job = await lookUp(c, 'job', 'name', (name) => getJob(context, name, repo));
  const runs = await listRuns(context, { job: job.name, repo, limit: RUNS_SHOWN });
  return render(c, <Job job={job} runs={runs.items} />);
}
