// Bytes stored a run: TEST_DATABASE_URL=… npx tsx bench/storage.ts [RUNS]
//
// Ingests RUNS (4,000) generated runs of one repo into an empty PostgreSQL database, through the real code, and judges
// them. Twelve jobs share suites of 1,500, 400 and 100 specs. 15% of runs fail, with messages of 1 KB from 60 causes;
// 2% of those fail en masse, with half the suite losing its cluster; 13% of runs execute a new set of specs.
// Sizes are those of the tables with their indexes and TOAST as they stand after a plain VACUUM, less the empty schema.
import { sql } from 'drizzle-orm';
import pMap from 'p-map';
import { parseConfig } from '../src/config/config.js';
import { DAY } from '../src/model/time.js';
import { queryRows } from '../src/store/db.js';
import { judgeDirty } from '../src/tasks/judge.js';
import { createLogger } from '../src/tasks/logger.js';
import { testSources } from '../test/support/context.js';
import { createTestDatabase, onRealPostgres } from '../test/support/database.js';
import { seededRandom } from '../test/support/prow-history.js';
import type { RunDescription } from '../test/support/prow-runs.js';
import { seedRuns } from '../test/support/seed.js';

if (!onRealPostgres) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server');
const RUNS = Number(process.argv[2] ?? 4000);
const REPO = 'example-org/widget';
const WORDS = 'workload queue pod node volume lease service gateway secret cohort flavor snapshot'.split(' ');

const random = seededRandom(1);
const below = (limit: number) => Math.floor(random() * limit);
const word = (index: number) => WORDS[index % WORDS.length];
const suffix = () => below(36 ** 5).toString(36);
const suites = [1500, 400, 100].map((size) =>
  Array.from(
    { length: size },
    (_, n) => `Suite of ${size} when a ${word(n)} changes should update its ${word(n >> 3)} in case ${n}`,
  ),
);

function objectDump(length: number) {
  let dump = '';
  while (dump.length < length) dump += `        ${word(below(99))}Name: "${word(below(99))}-${suffix()}",\n`;
  return dump;
}

const timedOut = (cause: number) =>
  `Timed out after 45.001s.\nthe ${word(cause)} never got its ${word(cause >> 2)}\nExpected\n    <*v1.Object>: {\n${objectDump(900)}    }\nto be ready`;
const lostCluster = () =>
  `Expected success, but got an error:\n    <*url.Error | 0xc000${suffix()}>: \n    Post "https://127.0.0.1:6443/api/v1/namespaces/e2e-${suffix()}/pods": dial tcp 127.0.0.1:6443: connect: connection refused\n    {\n${objectDump(800)}    }`;

function describeRun(index: number): RunDescription {
  const job = below(12);
  const suite = suites[job % suites.length];
  const skipped = random() < 0.13 ? new Set([below(suite.length), below(suite.length)]) : new Set();
  const executed = suite.filter((_, n) => !skipped.has(n));
  // Every 333rd, so that the figure does not swing with the luck of a small sample.
  const isMass = index % 333 === 166;
  const cause = below(20);
  const failed = isMass
    ? executed.slice(executed.length / 2).map((name) => ({ name, message: lostCluster() }))
    : random() < 0.147
      ? [{ name: suite[cause], message: timedOut(cause) }]
      : [];
  const names = new Set(failed.map(({ name }) => name));
  return {
    job: `pull-widget-test-e2e-shard-${job}-main`,
    pr: 1000 + Math.floor(index / 36),
    base: `base ${Math.floor(index / 50)}`,
    startedAt: Date.now() - DAY - (12 * DAY * (RUNS - index)) / RUNS,
    passed: executed.filter((name) => !names.has(name)),
    failed,
    log: 'make test-e2e\n',
  };
}

const { db, close } = await createTestDatabase();
async function sizes() {
  await db.execute(sql`vacuum`);
  const rows = await queryRows<{ name: string; bytes: number; indexes: number }>(
    db,
    sql`select relname as name, pg_total_relation_size(relid)::float8 as bytes, pg_indexes_size(relid)::float8 as indexes
      from pg_stat_user_tables order by 2 desc`,
  );
  return new Map(rows.map((row) => [row.name, row]));
}

const empty = await sizes();
const config = parseConfig(
  `{ prow: { url: "https://prow.example.test", bucket: "gs://example-ci-logs" }, repos: [{ repo: ${REPO} }] }`,
);
const context = {
  config,
  env: {},
  db,
  sources: testSources(config),
  log: createLogger('warn', console.error),
  now: Date.now,
};
await pMap(Array(RUNS).keys(), async (index) => void (await seedRuns(context, [describeRun(index)])), {
  concurrency: 3,
});
await judgeDirty(context, REPO);

console.log('| Table | Bytes a run | Of which indexes |\n| --- | ---: | ---: |');
let total = 0;
for (const [name, { bytes, indexes }] of await sizes()) {
  const before = empty.get(name) ?? { bytes: 0, indexes: 0 };
  const grown = (bytes - before.bytes) / RUNS;
  total += grown;
  if (grown >= 10) console.log(`| ${name} | ${grown.toFixed(0)} | ${((indexes - before.indexes) / RUNS).toFixed(0)} |`);
}
console.log(`| **All, over ${RUNS} runs** | **${total.toFixed(0)}** | |`);
await close();
