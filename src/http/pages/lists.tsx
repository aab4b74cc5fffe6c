import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { VERDICTS } from '../../model/judgement.js';
import type { FlakeSort } from '../../store/queries/flakes.js';
import type { Page } from '../../store/queries/paging.js';
import { listFailures } from '../../tasks/views/failures.js';
import { listFlakes } from '../../tasks/views/flakes.js';
import { listJobs } from '../../tasks/views/jobs.js';
import { listRuns } from '../../tasks/views/runs.js';
import { listTests } from '../../tasks/views/tests.js';
import { failuresQuery, flakesQuery, jobsQuery, runsQuery, testsQuery } from '../api/parameters.js';
import { RUN_STATES } from '../api/schemas/basics.js';
import { Empty } from './parts/basics.js';
import { JobTable, TestTable } from './parts/catalog.js';
import { FailureTable } from './parts/failures.js';
import { Choice, Filters, Kept, Pager, TextField } from './parts/filters.js';
import { FlakeList } from './parts/flake-list.js';
import { type Area, Heading, Layout } from './parts/layout.js';
import { RESULTS, RunTable } from './parts/runs.js';
import { type PageContext, readQuery, render } from './render.js';

const anyOf = (values: readonly string[]): Record<string, string> =>
  Object.fromEntries([['', 'Any'], ...values.map((value) => [value, value])]);

const RESULT_OPTIONS = Object.fromEntries([
  ['', 'Any'],
  ...Object.entries(RESULTS).map(([value, [name]]) => [value, name]),
]);

const SORT_OPTIONS: Record<Exclude<FlakeSort, 'rank'> | '', string> = {
  '': 'Worst first',
  prsBlocked: 'PRs blocked',
  lastSeen: 'Last seen',
  firstSeen: 'First seen',
};

type ListProps = { title: string; area: Area; page: Page<unknown>; fields: Child[] };

const List: FC<PropsWithChildren<ListProps>> = ({ title, area, page, fields, children }) => {
  const { pathname, search } = new URL(useRequestContext().req.url);
  return (
    <Layout title={title} area={area} json={`/v1${pathname}${search}`}>
      <Heading title={title} />
      <Filters>{fields}</Filters>
      {page.items.length > 0 ? (
        children
      ) : (
        <Empty>
          No {title.toLowerCase()} {search ? 'match' : 'yet'}. {search && <a href={pathname}>Clear the filters</a>}
        </Empty>
      )}
      <Pager next={page.next} />
    </Layout>
  );
};

const VerdictField: FC<{ label: string }> = ({ label }) => (
  <Choice name="verdict" label={label} options={anyOf(VERDICTS)} />
);
const SinceField: FC<{ label: string }> = ({ label }) => <TextField name="since" label={label} example="YYYY-MM-DD" />;

export async function flakesPage(c: PageContext): Promise<Response> {
  const page = await listFlakes(c.env.context, readQuery(c, flakesQuery));
  const fields = [
    <TextField name="q" label="Name or message" />,
    <TextField name="job" label="Job" />,
    <VerdictField label="Verdict" />,
    <SinceField label="Seen since" />,
    <Choice name="sort" label="Order" options={SORT_OPTIONS} />,
    <Kept names={['kind']} />,
  ];
  return render(
    c,
    <List title="Flakes" area="/flakes" page={page} fields={fields}>
      <FlakeList flakes={page.items} />
    </List>,
  );
}

export async function failuresPage(c: PageContext): Promise<Response> {
  const page = await listFailures(c.env.context, readQuery(c, failuresQuery));
  const fields = [
    <TextField name="q" label="Name or message" />,
    <TextField name="job" label="Job" />,
    <VerdictField label="Verdict" />,
    <SinceField label="Since" />,
    <Kept names={['flake', 'test', 'run', 'pr', 'status', 'until']} />,
  ];
  return render(
    c,
    <List title="Failures" area="/flakes" page={page} fields={fields}>
      <FailureTable failures={page.items} />
    </List>,
  );
}

export async function testsPage(c: PageContext): Promise<Response> {
  const page = await listTests(c.env.context, readQuery(c, testsQuery));
  const fields = [
    <TextField name="q" label="Name" />,
    <TextField name="job" label="Job" />,
    <VerdictField label="Has a flake that is" />,
    <SinceField label="Failed since" />,
  ];
  return render(
    c,
    <List title="Tests" area="/tests" page={page} fields={fields}>
      <TestTable tests={page.items} />
    </List>,
  );
}

export async function jobsPage(c: PageContext): Promise<Response> {
  const page = await listJobs(c.env.context, readQuery(c, jobsQuery));
  const fields = [
    <TextField name="q" label="Name" />,
    <VerdictField label="Has a flake that is" />,
    <SinceField label="Ran since" />,
    <Kept names={['job']} />,
  ];
  return render(
    c,
    <List title="Jobs" area="/jobs" page={page} fields={fields}>
      <JobTable jobs={page.items} />
    </List>,
  );
}

export async function runsPage(c: PageContext): Promise<Response> {
  const page = await listRuns(c.env.context, readQuery(c, runsQuery));
  const fields = [
    <TextField name="q" label="Job name or build id" />,
    <TextField name="pr" label="PR" />,
    <Choice name="result" label="Result" options={RESULT_OPTIONS} />,
    <Choice name="state" label="State" options={anyOf(RUN_STATES)} />,
    <SinceField label="Since" />,
    <Kept names={['job', 'branch', 'build', 'verdict', 'until']} />,
  ];
  return render(
    c,
    <List title="Runs" area="/runs" page={page} fields={fields}>
      <RunTable runs={page.items} />
    </List>,
  );
}
