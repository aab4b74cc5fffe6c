// How long each list, detail, page and search takes at 28,000 and at 280,000 runs (see large-database.ts).
//
//   TEST_DATABASE_URL=postgres://… npx tsx bench/api.ts [--keep] [--only REGEX] [--samples 40]
//
// Requests go one at a time through the whole app, without a socket, until the body is read. The two databases take
// turns, after three requests each to warm the caches. Details are those with the longest history in the largest repo.
// Targets at the 95th percentile: 100 ms, and twice the time at 28,000 runs; for a search, 300 ms; for advice on a
// whole repo, a second; for its plan, 20 s.
// --keep leaves the filled databases on the server, and reuses them. After a day their verdicts are too old for the plan.
import { parseArgs } from 'node:util';
import { sql } from 'drizzle-orm';
import type { Context } from '../src/context.js';
import { githubForge } from '../src/github/forge.js';
import { answer } from '../src/http/app.js';
import { openPostgres } from '../src/node/database.js';
import { type Db, queryRows } from '../src/store/db.js';
import { createLogger } from '../src/tasks/logger.js';
import { testSources } from '../test/support/context.js';
import { prowRun } from '../test/support/prow-runs.js';
import { BUSIEST_JOB, fillLargeDatabase, LARGEST_REPO, largeConfig } from './large-database.js';

const { values: options } = parseArgs({
  options: {
    keep: { type: 'boolean' },
    only: { type: 'string', default: '' },
    samples: { type: 'string', default: '40' },
  },
});
const server = process.env.TEST_DATABASE_URL;
if (!server) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server on which databases may be created');
const admin = await openPostgres(server);

const REQUESTS = [
  '/v1/flakes',
  '/v1/flakes?cursor={flakesCursor}',
  '/v1/flakes?repo={repo}&verdict=flaky,broken',
  '/v1/flakes?repo={repo}&sort=lastSeen&since={yesterday}',
  '/v1/flakes?job={job}',
  '/v1/flakes?job={job}&since={yesterday}',
  '/v1/flakes?branch=main',
  '/v1/flakes?branch=main&since={yesterday}',
  '/v1/flakes?issue=1',
  '/v1/flakes?limit=200',
  '/v1/flakes/{flake}',
  '/v1/flakes/{unfiledFlake}',
  '/v1/flakes/{massFlake}',
  '/v1/failures',
  '/v1/failures?repo={repo}&verdict=flaky',
  '/v1/failures?job={job}',
  '/v1/failures?flake={massFlake}',
  '/v1/failures?limit=200',
  '/v1/failures/{failure}',
  '/v1/tests',
  '/v1/tests?job={job}',
  '/v1/tests?repo={repo}&since={yesterday}',
  '/v1/tests?job={job}&since={yesterday}',
  '/v1/tests?verdict=flaky',
  '/v1/tests/1',
  '/v1/jobs',
  '/v1/jobs?repo={repo}',
  '/v1/jobs?sort=passRate',
  '/v1/jobs?repo={repo}&sort=passRate',
  '/v1/jobs?verdict=broken',
  '/v1/jobs/{job}',
  '/v1/runs',
  '/v1/runs?repo={repo}&result=failure',
  '/v1/runs?job={job}&until={yesterday}',
  '/v1/runs?branch=main',
  '/v1/runs?verdict=broken',
  '/v1/runs?state=abandoned',
  '/v1/runs/{massRun}',
  '/v1/overview',
  '/v1/pulls/{repo}/{pr}',
  '/v1/quarantine?repo={repo}&job={job}',
  '/v1/quarantine?repo={repo}',
  '/v1/audit?repo={repo}',
  '/v1/report?repo={repo}',
  '/v1/report?repo={repo}&branch=main',
  '/v1/check?repo={repo}&pr={pr}',
  '/v1/flakes/{flake}/explanation',
  '/v1/extract',
  '/',
  '/?repo={repo}',
  '/feed.atom',
  '/feed.atom?repo={repo}&branch=main',
  '/flakes',
  '/flakes/{flake}',
  '/tests/1',
  '/jobs',
  '/jobs/{job}',
  '/runs',
  '/runs/{massRun}',
  '/pulls/{repo}/{pr}',
  '/v1/flakes?q=timed out',
  '/v1/flakes?q=connection refused',
  '/v1/failures?q=timed out',
  '/v1/failures?q=e2e-c4ca',
  '/v1/failures?q=%25',
  '/v1/tests?q=case 123',
  '/search?q=did not evict',
  '/search?q=no such text anywhere',
  '/search?q=%25',
  '/search?q=queue_test.go:41',
  '/search?q=10:13 error: timed out waiting for the harbour',
].filter((request) => new RegExp(options.only).test(request));

/** Asked once, since a second answer would come from memory. */
const PLAN = '/v1/plan?repo={repo}';

const PASTED_LOG = prowRun({
  failed: ['Queue controller when a workload changes should evict it in case 1'],
}).objects.find(([name]) => name.endsWith('build-log.txt'))?.[1];

async function request(context: Context, path: string) {
  const init = path === '/v1/extract' ? { method: 'POST', body: PASTED_LOG } : {};
  const response = await answer(new Request(`http://localhost${path}`, init), context, { send: async () => {} });
  const body = await response.text();
  if (response.status !== 200) throw new Error(`${path} answered ${response.status}: ${body.slice(0, 300)}`);
  return body;
}

async function findSubjects(db: Db) {
  const commonest = (condition: string) => `(
    select flake_id from failures join flakes on flakes.id = flake_id where flakes.repo_id = 1 and ${condition}
    group by 1 order by count(*) desc, 1 limit 1)`;
  const [subjects] = await queryRows<Record<string, string>>(
    db,
    sql.raw(`select
      ${commonest('details is not null')} as flake,
      ${commonest('details is not null and flake_id not in (select flake_id from flake_issues)')} as "unfiledFlake",
      ${commonest('details is null')} as "massFlake",
      (select run_id from failures group by 1 order by count(*) desc, 1 desc limit 1) as "massRun",
      (select max(id) from failures) as failure,
      (select pr from runs where repo_id = 1 and result = 'failure' and pr is not null group by 1 order by count(*) desc, 1 limit 1) as pr,
      (select (max(judged_at) - interval '1 day')::date::text from flakes) as yesterday`),
  );
  return subjects;
}

async function prepare(runs: number) {
  const name = `flakehound_bench_${runs}`;
  const drop = () => admin.db.execute(sql`drop database if exists ${sql.identifier(name)} with (force)`);
  if (!options.keep) await drop();
  const [kept] = await queryRows(admin.db, sql`select from pg_database where datname = ${name}`);
  if (!kept) await admin.db.execute(sql`create database ${sql.identifier(name)}`);
  const { db, migrate, close } = await openPostgres(Object.assign(new URL(server as string), { pathname: name }).href);
  await migrate();
  if (!kept) await fillLargeDatabase(db, runs);

  const log = createLogger('error', ({ fields }) => console.error(fields));
  const context: Context = {
    config: largeConfig(),
    env: {},
    db,
    forge: githubForge({}),
    sources: testSources(largeConfig()),
    log,
    now: Date.now,
  };
  const flakesCursor = JSON.parse(await request(context, '/v1/flakes?limit=200')).next;
  const subjects = { ...(await findSubjects(db)), repo: LARGEST_REPO, job: BUSIEST_JOB, flakesCursor };
  return {
    async time(template: string) {
      const path = template.replace(/\{(\w+)\}/g, (_, subject) => subjects[subject]);
      const started = performance.now();
      await request(context, path);
      return performance.now() - started;
    },
    close: () => close().then(() => (options.keep ? undefined : drop())),
  };
}

const percentile = (times: number[], share: number) =>
  times.toSorted((a, b) => a - b)[Math.ceil(times.length * share) - 1];

const small = await prepare(28_000);
const large = await prepare(280_000);
console.log('| Request | 28,000 runs: median, p95 (ms) | 280,000 runs: median, p95 (ms) | Ratio of p95 | Target |');
console.log('| --- | ---: | ---: | ---: | --- |');
for (const template of REQUESTS) {
  const times: number[][] = [[], []];
  for (let sample = -3; sample < Number(options.samples); sample++) {
    const pair = [await small.time(template), await large.time(template)];
    if (sample >= 0) for (const [index, time] of pair.entries()) times[index].push(time);
  }
  const [before, after] = times.map((each) => percentile(each, 0.95));
  const allowed = (/audit|report|check|quarantine[^&]*$/.test(template) && 1000) || (template.includes('q=') && 300);
  const isMet = allowed ? after <= allowed : after <= 100 && after <= 2 * before;
  const figures = times.map((each) => `${percentile(each, 0.5).toFixed(1)}, ${percentile(each, 0.95).toFixed(1)}`);
  console.log(
    `| \`${template}\` | ${figures.join(' | ')} | ${(after / before).toFixed(2)} | ${isMet ? 'met' : 'MISSED'} |`,
  );
}
if (new RegExp(options.only).test(PLAN)) {
  const [before, after] = [await small.time(PLAN), await large.time(PLAN)];
  const verdict = after <= 20_000 ? 'met' : 'MISSED';
  console.log(
    `| \`${PLAN}\` | ${before.toFixed(0)} | ${after.toFixed(0)} | ${(after / before).toFixed(2)} | ${verdict} |`,
  );
}
await Promise.all([small.close(), large.close()]);
await admin.close();
