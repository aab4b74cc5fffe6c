import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import type { Context } from '../../context.js';
import { VERDICTS } from '../../model/judgement.js';
import type { FlakeSort } from '../../store/queries/flakes.js';
import type { Page } from '../../store/queries/paging.js';
import { explainEmptyList } from '../../views/empty-list.js';
import { listFailures, totalFailures } from '../../views/failures.js';
import { listFlakes, totalFlakes } from '../../views/flakes.js';
import { listJobs, totalJobs } from '../../views/jobs.js';
import { listRuns, totalRuns } from '../../views/runs.js';
import type { QuestionScope } from '../../views/scope.js';
import { listTests, totalTests } from '../../views/tests.js';
import { failuresQuery, flakesQuery, jobsQuery, runsQuery, testsQuery } from '../api/parameters.js';
import { FAILURE_STATUSES, FLAKE_KINDS, RUN_STATES } from '../api/schemas/basics.js';
import { type Form, formPage } from './form-page.js';
import { JobTable, TestTable } from './parts/catalog.js';
import { FailureTable } from './parts/failures.js';
import { anyOf, type Field, Filters } from './parts/filters.js';
import { FlakeList } from './parts/flake-list.js';
import { type Area, Heading, Layout } from './parts/layout.js';
import { NoRows, Pager, RowCount } from './parts/list-status.js';
import { CLASSES, RESULTS, RunTable } from './parts/runs.js';
import { withQuery } from './paths.js';
import { type PageContext, render } from './render.js';
import { TOPICS } from './topics.js';

const SORT_OPTIONS: Record<Exclude<FlakeSort, 'rank'> | '', string> = {
  '': 'Worst first',
  prsBlocked: 'PRs blocked',
  lastSeen: 'Last seen',
  firstSeen: 'First seen',
};

type Listing<Query, Item> = {
  title: string;
  noun: string;
  area: Area;
  query: z.ZodObject & z.ZodType<Query>;
  find: (context: Context, query: Query) => Promise<Page<Item>>;
  total: (context: Context, query: Query) => Promise<number>;
  /** One for each parameter but the repo, the branch and the job, so that no filter is hidden. */
  fields: Field[];
  show: (items: Item[]) => Child;
  /** Set if its figures take no account of the filters. */
  caveat?: (query: Query) => string | false;
};

function listPage<Query extends QuestionScope, Item>(
  listing: Listing<Query, Item>,
): (c: PageContext) => Promise<Response> {
  const { title, noun, area, find, show, caveat } = listing;
  async function answer(c: PageContext, query: Query, { fields, given }: Form): Promise<Response> {
    const { context } = c.env;
    const [page, total] = await Promise.all([
      find(context, { ...query, looksBack: true }),
      listing.total(context, query),
    ]);
    const { items } = page;
    const filters = fields.filter(({ name, isFilter = true }) => isFilter && given[name]).map(({ name }) => name);
    const causes = total === 0 ? await explainEmptyList(query, filters, (each) => listing.total(context, each)) : null;
    return render(
      c,
      <Layout title={title} area={area} json={withQuery(`/v1${c.req.path}`, given)}>
        <Heading title={title} />
        <Filters fields={fields} given={given} />
        {causes ? (
          <NoRows noun={noun} causes={causes} fields={fields} given={given} />
        ) : (
          <RowCount noun={noun} total={total} shown={items.length} filtered={filters.length > 0}>
            {caveat?.(query)}
          </RowCount>
        )}
        {items.length > 0 && show(items)}
        <Pager page={page} given={given} />
      </Layout>,
    );
  }
  return formPage({
    ...{ title, area, query: listing.query },
    fields: (scope) => [
      ...scope.map((field) => (field.name === 'job' && area === '/jobs' ? rare(field) : field)),
      ...listing.fields,
    ],
    answer: (c, query, form) => answer(c, query as Query, form),
  });
}

const text = (label: string): Field => ({ name: 'q', label, wide: true });
const verdict = (label: string): Field => ({ name: 'verdict', label, options: anyOf(VERDICTS) });
const since = (label: string): Field => ({ name: 'since', label, example: '22 May, or 7d' });
const rare = (field: Field): Field => ({ ...field, onlyIfGiven: true });
const until = rare({ name: 'until', label: 'Before' });

export const flakesPage = listPage({
  title: 'Flakes',
  noun: 'flake',
  area: '/flakes',
  query: flakesQuery,
  find: listFlakes,
  total: totalFlakes,
  fields: [
    text('Name or message'),
    verdict('Verdict'),
    since('Seen since'),
    rare({ name: 'issue', label: 'Issue' }),
    rare({ name: 'kind', label: 'Kind', options: anyOf(FLAKE_KINDS) }),
    rare({
      name: 'section',
      label: 'Section',
      options: { '': 'Any', ...Object.fromEntries(TOPICS.map(({ name, title }) => [name, title])) },
    }),
    { name: 'sort', label: 'Order', options: SORT_OPTIONS, isFilter: false },
  ],
  show: (flakes) => <FlakeList flakes={flakes} />,
  caveat: ({ job, branch }) => (job ?? branch) !== undefined && "A flake's figures cover all its jobs and branches.",
});

export const failuresPage = listPage({
  title: 'Failures',
  noun: 'failure',
  area: '/failures',
  query: failuresQuery,
  find: listFailures,
  total: totalFailures,
  fields: [
    text('Name or message'),
    { name: 'pr', label: 'PR' },
    verdict('Verdict'),
    since('Since'),
    until,
    rare({ name: 'flake', label: 'Flake' }),
    rare({ name: 'test', label: 'Test' }),
    rare({ name: 'run', label: 'Run' }),
    rare({ name: 'status', label: 'Status', options: anyOf(FAILURE_STATUSES) }),
  ],
  show: (failures) => <FailureTable failures={failures} />,
});

export const testsPage = listPage({
  title: 'Tests',
  noun: 'test',
  area: '/tests',
  query: testsQuery,
  find: listTests,
  total: totalTests,
  fields: [text('Name'), verdict('Has a flake that is'), since('Failed since')],
  show: (tests) => <TestTable tests={tests} />,
});

export const jobsPage = listPage({
  title: 'Jobs',
  noun: 'job',
  area: '/jobs',
  query: jobsQuery,
  find: listJobs,
  total: totalJobs,
  fields: [
    text('Name'),
    verdict('Has a flake that is'),
    since('Ran since'),
    { name: 'sort', label: 'Order', options: { '': 'Name', passRate: 'Pass rate' }, isFilter: false },
  ],
  show: (jobs) => <JobTable jobs={jobs} />,
  caveat: ({ branch }) => branch !== undefined && "A job's figures cover all its branches.",
});

export const runsPage = listPage({
  title: 'Runs',
  noun: 'run',
  area: '/runs',
  query: runsQuery,
  find: listRuns,
  total: totalRuns,
  fields: [
    text('Job name or build id'),
    { name: 'pr', label: 'PR' },
    {
      name: 'result',
      label: 'Result',
      options: { '': 'Any', ...Object.fromEntries(Object.entries(RESULTS).map(([value, [name]]) => [value, name])) },
    },
    { name: 'class', label: 'Went wrong in', options: { '': 'Any', ...CLASSES } },
    { name: 'state', label: 'State', options: anyOf(RUN_STATES) },
    since('Since'),
    until,
    rare({ name: 'build', label: 'Build id' }),
    rare(verdict('Shows a flake that is')),
  ],
  show: (runs) => <RunTable runs={runs} />,
});
