import { z } from 'zod';
import type { Context } from '../../context.js';
import { words } from '../../model/phrases.js';
import type { Page } from '../../store/queries/paging.js';
import { getFailure, listFailures } from '../../views/failures.js';
import { getFlake, listFlakes } from '../../views/flakes.js';
import { getJob, listJobs } from '../../views/jobs.js';
import { getRun, listRuns } from '../../views/runs.js';
import { getTest, listTests } from '../../views/tests.js';
import { refusal } from '../problem.js';
import { type AddOperation, operation } from './operation.js';
import { failuresQuery, flakesQuery, jobsQuery, repoQuery, runsQuery, testsQuery } from './parameters.js';
import * as present from './present.js';
import { pageOf } from './schemas/basics.js';
import { failure } from './schemas/failures.js';
import { flake, flakeDetail } from './schemas/flakes.js';
import { job, jobDetail } from './schemas/jobs.js';
import { run, runDetail } from './schemas/runs.js';
import { test, testDetail } from './schemas/tests.js';

type Noun = 'Flake' | 'Failure' | 'Test' | 'Run' | 'Job';
type Presented<View, Schema extends z.ZodType> = {
  schema: Schema;
  present: (site: present.Site, view: View) => z.output<Schema>;
};

const pathOf = (noun: Noun): string => `/v1/${noun.toLowerCase()}s`;

function list<Query extends z.ZodObject, View, Item extends z.ZodType>(
  noun: Noun,
  spec: Presented<View, Item> & {
    summary: string;
    query: Query;
    load: (context: Context, query: z.output<Query>) => Promise<Page<View>>;
  },
): AddOperation {
  return operation({
    id: `list${noun}s`,
    tag: `${noun}s`,
    summary: spec.summary,
    path: pathOf(noun),
    query: spec.query,
    result: pageOf<z.ZodType>(spec.schema),
    async answer({ context, site, query }) {
      const { items, next } = await spec.load(context, query);
      return { items: items.map((item) => spec.present(site, item)), next };
    },
  });
}

function one<View, Detail extends z.ZodType>(
  noun: Noun,
  spec: Presented<View, Detail> & {
    summary: string;
    /** What else names one. */
    names?: string;
    /** Set where a name is unique only within a repo. */
    query?: typeof repoQuery;
    load: (context: Context, id: string, repo?: string) => Promise<View | null>;
  },
): AddOperation {
  return operation({
    id: `get${noun}`,
    tag: `${noun}s`,
    summary: spec.summary,
    path: `${pathOf(noun)}/{id}`,
    pathParameters: z.object({
      id: z.string().describe(words(`The \`id\` of an item of \`${pathOf(noun)}\`.`, spec.names)),
    }),
    ...(spec.query && { query: spec.query }),
    result: spec.schema,
    async answer({ context, site, path, query }) {
      const view = await spec.load(context, path.id, query.repo);
      if (view === null)
        throw refusal(404, `id: no ${noun.toLowerCase()} has the id ${JSON.stringify(path.id.slice(0, 200))}`, {
          parameter: 'id',
        });
      return spec.present(site, view);
    },
  });
}

export const collections: AddOperation[] = [
  list('Flake', {
    summary: 'List flakes, worst first',
    query: flakesQuery,
    load: listFlakes,
    schema: flake,
    present: present.presentFlake,
  }),
  one('Flake', {
    summary: "A flake's verdict, evidence, rates, and issue or draft",
    names: "Or its first eight characters, or its issue's number or URL.",
    query: repoQuery,
    load: getFlake,
    schema: flakeDetail,
    present: present.presentFlakeDetail,
  }),
  list('Failure', {
    summary: 'List failures, newest first',
    query: failuresQuery,
    load: listFailures,
    schema: failure,
    present: present.presentFailure,
  }),
  one('Failure', { summary: 'A failure', load: getFailure, schema: failure, present: present.presentFailure }),
  list('Test', {
    summary: 'List tests, in the order in which they were first seen',
    query: testsQuery,
    load: listTests,
    schema: test,
    present: present.presentTest,
  }),
  one('Test', {
    summary: "A test's history and flakes",
    load: getTest,
    schema: testDetail,
    present: present.presentTestDetail,
  }),
  list('Job', {
    summary: 'List jobs, by name or by pass rate',
    query: jobsQuery,
    load: listJobs,
    schema: job,
    present: present.presentJob,
  }),
  one('Job', {
    summary: "A job's pass rate, and what costs it most",
    query: repoQuery,
    load: getJob,
    schema: jobDetail,
    present: present.presentJobDetail,
  }),
  list('Run', {
    summary: 'List runs, newest first',
    query: runsQuery,
    load: listRuns,
    schema: run,
    present: present.presentRun,
  }),
  one('Run', {
    summary: "A run's state, failures and warnings",
    names: 'Or its build id, or any URL of it.',
    load: getRun,
    schema: runDetail,
    present: present.presentRunDetail,
  }),
];
