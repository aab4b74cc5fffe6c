import { sql } from 'drizzle-orm';
import { expect, test, vi } from 'vitest';
import { beginAttempt } from '../../src/store/runs/attempts.js';
import type { RunToStore } from '../../src/store/runs/results.js';
import { storeRun } from '../../src/store/runs/store-line.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { NOTHING_EXTRACTED } from '../../src/tasks/run-record.js';
import { useWorld } from '../support/ingest-world.js';
import { storedData } from '../support/stored-data.js';

const world = useWorld();

async function readingOf(build: string, failed: string | null = null): Promise<RunToStore> {
  const { url, job, path } = world.upload({ build });
  const { id } = await acceptRun(world.context, url, { again: true });
  const attempt = await beginAttempt(world.context.db, id, ++world.now, true);
  if (!attempt) throw new Error('the run is not owed');
  const spec = { name: failed ?? 'Queue admits a job', suite: null };
  const run = {
    ...{ repo: 'example-org/widget', job, build, bucket: attempt.bucket, path, type: 'periodic' as const },
    ...{ branch: 'main', base: null, pulls: [], rerunCommand: null, startedAt: world.now, finishedAt: world.now },
    ...{ counts: NOTHING_EXTRACTED.counts, unnamedPasses: 0, warnings: [], executed: [spec] },
    ...{ source: 'prow', skipped: [], incomplete: false, unsampled: false, fileCount: 2, access: 'public' as const },
    result: failed ? ('failure' as const) : ('success' as const),
    failures: failed ? [{ ...spec, status: 'failed' as const, location: null, message: 'lost', details: null }] : [],
  };
  return { attempt, run, rules: [] };
}

async function readingsOf(count: number): Promise<RunToStore[]> {
  const readings = [];
  for (let build = 1; build <= count; build++) readings.push(await readingOf(String(build)));
  return readings;
}

const storeAll = (readings: RunToStore[]) => readings.map((reading) => storeRun(world.context.db, reading));

test('runs that come while one is stored share transactions, 32 to each, and one set of tests', async () => {
  const readings = await readingsOf(40);
  const transaction = vi.spyOn(world.context.db, 'transaction');
  expect(await Promise.all(storeAll(readings))).toEqual(Array(40).fill(true));
  expect(transaction).toHaveBeenCalledTimes(3);
  transaction.mockRestore();
  expect(await world.rows(`select distinct state, set_id from runs`)).toHaveLength(1);
});

test('a new set of tests is stored once for all the runs of a transaction that share it', async () => {
  await Promise.all(storeAll([await readingOf('1'), await readingOf('2', 'A b'), await readingOf('3', 'A b')]));
  expect(await world.rows('select id from test_sets')).toHaveLength(2);
  expect((await storedData(world.context.db)).map(({ executed }) => executed).slice(1)).toEqual([['A b|'], ['A b|']]);
});

test('a run that the database refuses fails alone', async () => {
  const readings = await readingsOf(4);
  await world.context.db.execute(sql`alter table runs add constraint poison check (build <> '3' or result is null)`);
  const results = await Promise.allSettled(storeAll(readings));
  await world.context.db.execute(sql`alter table runs drop constraint poison`);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected', 'fulfilled']);
  expect(await world.rows(`select build from runs where state <> 'ingested'`)).toEqual([{ build: '3' }]);
});

test.each([
  ['after', [0, 1], [true, true]],
  ['before', [1, 0], [true, false]],
])('of two readings of a run, the later one stands if it waits %s the other', async (_, order, answers) => {
  const ahead = await readingOf('1');
  const rivals = [await readingOf('2', 'Read first'), await readingOf('2', 'Read later')];
  expect(await Promise.all(storeAll([ahead, ...order.map((at) => rivals[at])]))).toEqual([true, ...answers]);
  expect((await storedData(world.context.db))[1].failures).toMatchObject([{ test: 'Read later' }]);
});
