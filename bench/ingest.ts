// What one more run costs as the database grows: TEST_DATABASE_URL=… npx tsx bench/ingest.ts
//
// Fills two PostgreSQL databases with 28,000 and 280,000 runs (see large-database.ts). Then it accepts and ingests the
// same 40 runs of each kind into both by turns, from a bucket in memory, on the busiest job of the largest repo with
// 400 of its tests. So small a report leaves mostly the database's share. The figures are medians.
import { sql } from 'drizzle-orm';
import { HOUR } from '../src/model/time.js';
import { sourcesFor } from '../src/sources/index.js';
import { queryRows } from '../src/store/db.js';
import { ingestRun } from '../src/tasks/ingest.js';
import { acceptRun } from '../src/tasks/intake.js';
import { createLogger } from '../src/tasks/logger.js';
import { createTestDatabase, onRealPostgres } from '../test/support/database.js';
import { memoryBucket } from '../test/support/memory-bucket.js';
import { prowRun, type RunDescription } from '../test/support/prow-runs.js';
import { BUSIEST_JOB, fillLargeDatabase, LARGEST_REPO, largeConfig } from './large-database.js';

if (!onRealPostgres) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server');
const SIZES = [28_000, 280_000];
const SAMPLES = 40;

const bucket = memoryBucket();
const databases = [];
for (const size of SIZES) {
  const database = await createTestDatabase();
  await fillLargeDatabase(database.db, size);
  databases.push(database);
}
const log = createLogger('warn', console.error);
const contexts = databases.map(({ db }) => ({
  config: largeConfig(),
  env: {},
  db,
  sources: sourcesFor(largeConfig(), {}, () => bucket),
  log,
  now: Date.now,
}));
const rows = await queryRows<{ name: string }>(
  databases[0].db,
  sql`select name from tests where id <= 400 order by id`,
);
const specs = rows.map(({ name }) => name);

const failing = (index: number, message: string) => ({
  passed: specs.toSpliced(index, 1),
  failed: [{ name: specs[index], message }],
});
const KINDS: Record<string, (sample: number) => RunDescription> = {
  'Green, with a known set of tests': () => ({ passed: specs }),
  'Green, with a new set': (sample) => ({ passed: specs.toSpliced(sample, 1) }),
  'A failure of a known flake': () => failing(0, 'Timed out after 45.000s.\nthe workload was never admitted'),
  'A failure never seen before': (sample) =>
    failing(sample + 1, `Expected\n    <string>: ${specs[sample]}\nto be empty`),
};

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

console.log('| Run | At 28,000 | At 280,000 | Ratio |\n| --- | ---: | ---: | ---: |');
for (const [kind, describe] of Object.entries(KINDS)) {
  const times = SIZES.map((): number[] => []);
  for (let sample = 0; sample < SAMPLES; sample++) {
    const startedAt = Date.now() - HOUR / 2;
    const run = prowRun({ repo: LARGEST_REPO, job: BUSIEST_JOB, pr: 90_000 + sample, startedAt, ...describe(sample) });
    bucket.put(run.objects);
    for (const index of sample % 2 ? [0, 1] : [1, 0]) {
      const began = performance.now();
      const result = await ingestRun(contexts[index], (await acceptRun(contexts[index], run.url)).id);
      times[index].push(performance.now() - began);
      if (result.outcome !== 'ingested') throw new Error(result.reason);
    }
  }
  const [small, large] = times.map(median);
  console.log(`| ${kind} | ${small.toFixed(1)} ms | ${large.toFixed(1)} ms | ${(large / small).toFixed(2)} |`);
}
for (const database of databases) await database.close();
