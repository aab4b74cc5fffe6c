import type { FC } from 'hono/jsx';
import { suiteWithoutVersion } from '../../../model/test.js';
import { MINUTE } from '../../../model/time.js';
import type { JobItem } from '../../../views/jobs.js';
import type { TestItem } from '../../../views/tests.js';
import { count, date, number, percent, shortDuration } from '../format.js';
import { testPath } from '../paths.js';
import { Ago, FlakeBadge, JobLink, joined } from './basics.js';
import { type Cell, RunStrip } from './run-grid.js';
import { Table } from './table.js';

function cellsOfJob({ recent }: JobItem): Cell[] {
  return recent.map((run) => ({ run, outcome: run.result === 'success' ? 'passed' : 'failed' }));
}

export function windowOfJob({ windowDays, lastRunAt }: JobItem): string {
  return `in ${count(windowDays, 'day')}${lastRunAt === null ? '' : ` to ${date(lastRunAt)}`}`;
}

const PassRate: FC<{ job: JobItem }> = ({ job }) => (
  <span class="figure">
    <b>{job.passRate === null ? '–' : percent(job.passRate)}</b>
    <small>
      {number(job.passed)} of {number(job.runs)} {windowOfJob(job)}
    </small>
  </span>
);

export const JobTable: FC<{ jobs: JobItem[] }> = ({ jobs }) => (
  <Table
    rows={jobs}
    columns={[
      { heading: 'Job', kind: 'wide', cell: ({ name, repo }) => <JobLink job={name} repo={repo} /> },
      { heading: 'Latest runs, newest last', cell: (job) => <RunStrip cells={cellsOfJob(job)} /> },
      { heading: 'Passed', kind: 'number', cell: (job) => <PassRate job={job} /> },
      {
        heading: 'Takes',
        kind: 'number',
        cell: (job) => (job.medianMinutes === null ? '–' : shortDuration(job.medianMinutes * MINUTE)),
      },
      { heading: 'Last run', kind: 'number', cell: ({ lastRunAt }) => (lastRunAt ? <Ago at={lastRunAt} /> : 'never') },
    ]}
  />
);

export const TestTable: FC<{ tests: TestItem[] }> = ({ tests }) => (
  <Table
    rows={tests}
    columns={[
      { heading: 'Test', kind: 'wide', cell: ({ id, name }) => <a href={testPath(id)}>{name}</a> },
      { heading: 'Suite', cell: ({ suite }) => <span class="muted">{suite && suiteWithoutVersion(suite)}</span> },
      {
        heading: 'Flakes',
        cell: ({ flakes }) =>
          joined(
            flakes.map((flake) => <FlakeBadge flake={flake} />),
            ' ',
          ),
      },
      {
        heading: 'Last failed',
        kind: 'number',
        cell: ({ lastFailedAt }) => lastFailedAt !== null && <Ago at={lastFailedAt} />,
      },
    ]}
  />
);
