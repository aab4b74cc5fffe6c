// What judging costs in the largest repo of a whole Prow instance (see large-database.ts), at two sizes.
//
//   TEST_DATABASE_URL=postgres://… npx tsx bench/judge.ts [RUNS…]
//
// "Judge" is `judgeMarked` for one marked flake: load, judge and store. It is timed on 150 flakes taken in the order
// of their ids, which are hashes, and on the flake with the most failures. "Mark" is `markForJudging` for each of the
// repo's latest 200 green runs. The baseline is what judging one flake at a time avoids: reading the repo's runs and
// sets of tests into memory, once. "Fail together" is `noteLeads`, which a sync does once for the whole repo.
import { sql } from 'drizzle-orm';
import type { Context } from '../src/context.js';
import { horizonOf } from '../src/judge/execution.js';
import { type Db, queryRows } from '../src/store/db.js';
import { loadRunsOf } from '../src/store/flakes/executions.js';
import { markForJudging } from '../src/store/flakes/verdicts.js';
import { judgeMarked } from '../src/tasks/judge.js';
import { createLogger } from '../src/tasks/logger.js';
import { noteLeads } from '../src/tasks/together.js';
import { testSources } from '../test/support/context.js';
import { createTestDatabase, onRealPostgres } from '../test/support/database.js';
import { fillLargeDatabase, LARGEST_REPO, largeConfig } from './large-database.js';

const REPO_ID = 1;

async function timed(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const spread = (values: number[], digits = 0) =>
  [0.5, 0.95].map((share) => quantile(values, share).toFixed(digits)).join(' / ');

async function judgeOne(context: Context, id: string) {
  const at = context.now();
  await context.db.execute(sql`update flakes set dirty = 1 where id = ${id}`);
  const time = await timed(() => judgeMarked(context, LARGEST_REPO));
  const { executions } = await loadRunsOf(context.db, { id, repoId: REPO_ID }, { from: horizonOf(at, at), at });
  return { time, length: executions.length };
}

async function readWholeRepo(db: Db) {
  await queryRows(
    db,
    sql`select id, job, build, path, started_at, base, pulls, set_id from runs where repo_id = ${REPO_ID}`,
  );
  await queryRows(db, sql`select id, test_ids from test_sets where repo_id = ${REPO_ID}`);
}

async function measure(db: Db, runs: number): Promise<Record<string, string>> {
  await fillLargeDatabase(db, runs);
  const log = createLogger('error', console.error);
  const context = { config: largeConfig(), env: {}, db, sources: testSources(largeConfig()), log, now: Date.now };
  const flakes = await queryRows<{ id: string; failures: number }>(
    db,
    sql`select flake_id as id, count(*)::int as failures from failures where repo_id = ${REPO_ID} group by 1 order by 1`,
  );
  const sample = [];
  for (const { id } of flakes.slice(0, 150)) sample.push(await judgeOne(context, id));
  const largest = await judgeOne(context, flakes.toSorted((a, b) => b.failures - a.failures)[0].id);

  const green = await queryRows<{ id: number }>(
    db,
    sql`select id::int from runs where repo_id = ${REPO_ID} and result = 'success' order by started_at desc limit 200`,
  );
  const marking = [];
  for (const { id } of green) marking.push(await timed(() => markForJudging(db, [id])));
  const [{ marks }] = await queryRows<{ marks: number }>(db, sql`select sum(dirty)::int as marks from flakes`);

  return {
    'Flakes in the repo': String(flakes.length),
    'Runs loaded for a flake, median / p95': spread(sample.map(({ length }) => length)),
    'Judge a flake, median / p95 (ms)': spread(sample.map(({ time }) => time)),
    'Runs loaded for the largest flake': String(largest.length),
    'Judge the largest flake (ms)': largest.time.toFixed(0),
    'Find the flakes that fail together (ms)': (await timed(() => noteLeads(context, LARGEST_REPO))).toFixed(0),
    'Mark after a green run, median / p95 (ms)': spread(marking, 1),
    'Flakes marked by a green run, mean': (marks / green.length).toFixed(1),
    'Baseline: read the whole repo (ms)': (await timed(() => readWholeRepo(db))).toFixed(0),
  };
}

if (!onRealPostgres) throw new Error('Set TEST_DATABASE_URL to a PostgreSQL server.');
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [28_000, 280_000];
const results: Record<string, string>[] = [];
for (const runs of sizes) {
  const { db, close } = await createTestDatabase();
  results.push(await measure(db, runs).finally(close));
}
const row = (cells: string[]) => `| ${cells.join(' | ')} |`;
console.log(row(['Runs in the instance', ...sizes.map((runs) => runs.toLocaleString('en-US'))]));
console.log(row(['---', ...sizes.map(() => '---')]));
for (const name of Object.keys(results[0])) console.log(row([name, ...results.map((result) => result[name])]));
