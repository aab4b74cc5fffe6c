import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import type { Context } from '../../context.js';
import { VERDICTS } from '../../model/judgement.js';
import type { FlakeSort } from '../../store/queries/flakes.js';
import type { Page } from '../../store/queries/paging.js';
import { listFailures } from '../../views/failures.js';
import { listFlakes } from '../../views/flakes.js';
import { listJobs } from '../../views/jobs.js';
import { listRuns } from '../../views/runs.js';
import { listTests } from '../../views/tests.js';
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

type Listing<Schema extends z.ZodObject, Item> = {
  title: string;
  area: Area;
  query: Schema;
  find: (context: Context, query: z.output<Schema>) => Promise<Page<Item>>;
  fields: () => Child[];
  show: (items: Item[]) => Child;
};

function listPage<Schema extends z.ZodObject, Item>(
  listing: Listing<Schema, Item>,
): (c: PageContext) => Promise<Response> {
  const { title, area, query, find, fields, show } = listing;
  return async (c) => {
    const { items, next } = await find(c.env.context, readQuery(c, query));
    const { pathname, search } = new URL(c.req.url);
    return render(
      c,
      <Layout title={title} area={area} json={`/v1${pathname}${search}`}>
        <Heading title={title} />
        <Filters>{fields()}</Filters>
        {items.length > 0 ? (
          show(items)
        ) : (
          <Empty>
            No {title.toLowerCase()} {search ? 'match' : 'yet'}. {search && <a href={pathname}>Clear the filters</a>}
          </Empty>
        )}
        <Pager next={next} />
      </Layout>,
    );
  };
}

const text = (name: string, label: string): Child => <TextField name={name} label={label} />;
const verdict = (label: string): Child => <Choice name="verdict" label={label} options={anyOf(VERDICTS)} />;
const since = (label: string): Child => <TextField name="since" label={label} example="YYYY-MM-DD" />;

export const flakesPage = listPage({
  title: 'Flakes',
  area: '/flakes',
  query: flakesQuery,
  find: listFlakes,
  fields: () => [
    text('q', 'Name or message'),
    text('job', 'Job'),
    verdict('Verdict'),
    since('Seen since'),
    <Choice name="sort" label="Order" options={SORT_OPTIONS} />,
    <Kept names={['kind']} />,
  ],
  show: (flakes) => <FlakeList flakes={flakes} />,
});

export const failuresPage = listPage({
  title: 'Failures',
  area: '/flakes',
  query: failuresQuery,
  find: listFailures,
  fields: () => [
    text('q', 'Name or message'),
    text('job', 'Job'),
    verdict('Verdict'),
    since('Since'),
    <Kept names={['flake', 'test', 'run', 'pr', 'status', 'until']} />,
  ],
  show: (failures) => <FailureTable failures={failures} />,
});

export const testsPage = listPage({
  title: 'Tests',
  area: '/tests',
  query: testsQuery,
  find: listTests,
  fields: () => [text('q', 'Name'), text('job', 'Job'), verdict('Has a flake that is'), since('Failed since')],
  show: (tests) => <TestTable tests={tests} />,
});

export const jobsPage = listPage({
  title: 'Jobs',
  area: '/jobs',
  query: jobsQuery,
  find: listJobs,
  fields: () => [text('q', 'Name'), verdict('Has a flake that is'), since('Ran since'), <Kept names={['job']} />],
  show: (jobs) => <JobTable jobs={jobs} />,
});

export const runsPage = listPage({
  title: 'Runs',
  area: '/runs',
  query: runsQuery,
  find: listRuns,
  fields: () => [
    text('q', 'Job name or build id'),
    text('pr', 'PR'),
    <Choice name="result" label="Result" options={RESULT_OPTIONS} />,
    <Choice name="state" label="State" options={anyOf(RUN_STATES)} />,
    since('Since'),
    <Kept names={['job', 'branch', 'build', 'verdict', 'until']} />,
  ],
  show: (runs) => <RunTable runs={runs} />,
});
