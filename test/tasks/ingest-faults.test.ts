import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import type { Context } from '../../src/context.js';
import { openGcsBucket } from '../../src/node/open-bucket.js';
import type { Db } from '../../src/store/db.js';
import { backfill } from '../../src/tasks/backfill.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { prune } from '../../src/tasks/prune.js';
import { BUCKET, testContext, useDatabase } from '../support/context.js';
import { emptyDatabase } from '../support/database.js';
import { type Fault, startFakeGcs } from '../support/fake-gcs.js';
import { FLAKES, prowHistory } from '../support/prow-history.js';
import { prowRun } from '../support/prow-runs.js';
import { seedRuns } from '../support/seed.js';
import { storedData } from '../support/stored-data.js';

// Each test's final data must equal that of an undisturbed backfill.
const database = useDatabase();
const gcs = await startFakeGcs({ pageSize: 8 });
const bucket = await openGcsBucket(BUCKET, { GCS_ENDPOINT: gcs.url }, 700);
const runs = [...prowHistory(20)];
let context: Context;
let calm: Awaited<ReturnType<typeof storedData>>;

function reset() {
  gcs.reset();
  gcs.put(runs.flatMap(({ objects }) => objects));
}

beforeAll(async () => {
  reset();
  context = testContext({ db: database.db, bucket });
  await backfill(context, { since: 0 });
  calm = await storedData(database.db);
  expect(calm.filter(({ state }) => state === 'ingested')).toHaveLength(runs.length);
  expect(calm.filter(({ failures }) => failures).length).toBeGreaterThan(2);
});
beforeEach(reset);
afterAll(() => gcs.close());

test.each<Fault[]>([[429, 500, 503], ['cut', 'reset'], ['stall', 'silence'], ['empty-page']])(
  'GCS fails one request in seven: %s',
  async (...faults) => {
    gcs.setFaults(() => gcs.requests.length % 7 === 0 && faults[(gcs.requests.length / 7) % faults.length]);
    expect(await backfill(context, { since: 0 })).toMatchObject({ left: [], unlisted: [] });
    expect(await storedData(database.db)).toEqual(calm);
  },
);

test("a file that is cut for longer than a read's own retries is tried again by the same backfill", async () => {
  let cuts = 0;
  gcs.setFaults(({ name }) => name === `${runs[0].path}/artifacts/junit.xml` && ++cuts <= 5 && 'cut');
  expect((await backfill(context, { since: 0 })).left).toEqual([]);
  expect(await storedData(database.db)).toEqual(calm);
});

/** Fails the statements that `isDown` picks, by their number: before they run, or after they took effect. */
function unreliable(db: Db, isDown: (statement: number) => 'before' | 'after' | false) {
  let statements = 0;
  async function guard<Result>(work: () => Promise<Result>) {
    const fault = isDown(++statements);
    if (fault === 'before') throw new Error('Connection terminated unexpectedly');
    const result = await work();
    if (fault === 'after') throw new Error('Connection terminated unexpectedly');
    return result;
  }
  // Drizzle sends every statement through its session.
  const wrap = (handle) => {
    const session = Object.create(handle.session);
    session.prepareQuery = (...query) => {
      const prepared = handle.session.prepareQuery(...query);
      const execute = prepared.execute.bind(prepared);
      return Object.assign(prepared, { execute: (...values) => guard(() => execute(...values)) });
    };
    session.transaction = (work, ...options) =>
      guard(() => handle.session.transaction((tx) => work(wrap(tx)), ...options));
    return Object.assign(Object.create(handle), { session });
  };
  return wrap(db) as Db;
}

test('the database fails at each statement of an ingest in turn', async () => {
  const [run] = runs.filter(({ status }) => status.state === 'failure');
  await ingestRun(context, (await acceptRun(context, run.url)).id);
  const undisturbed = await storedData(database.db);
  for (let failing = 1, reached = true; reached; failing++) {
    reached = false;
    await emptyDatabase(database.db);
    const { id } = await acceptRun(context, run.url);
    // From then on it is gone, so not even the failure can be noted.
    const db = unreliable(database.db, (statement) => {
      reached ||= statement >= failing;
      return statement >= failing && (statement === failing ? 'after' : 'before');
    });
    await ingestRun({ ...context, db }, id).catch(() => {});
    await ingestRun(context, id, { forced: true });
    expect(await storedData(database.db)).toEqual(undisturbed);
  }
});

test('the database goes away in the middle of a backfill, and comes back', async () => {
  let backAt = 0;
  const db = unreliable(database.db, (statement) => {
    if (statement === 50) backAt = Date.now() + 700;
    return Date.now() < backAt && 'before';
  });
  expect((await backfill({ ...context, db }, { since: 0 })).left).toEqual([]);
  expect(backAt).toBeGreaterThan(0);
  expect(await storedData(database.db)).toEqual(calm);
});

// Runs that are stored through one handle share transactions. Through several, they meet at the database's locks.
describe.each([
  ['one process', () => database.db],
  ['a process each', (): Db => Object.create(database.db)],
])('in %s', (_, handle) => {
  const ingestAtOnce = async (url: string) =>
    ingestRun({ ...context, db: handle() }, (await acceptRun(context, url, { again: true })).id, { forced: true });

  test('20 different runs are ingested at once, and then 20 times the same one', async () => {
    const results = await Promise.all(runs.map(({ url }) => ingestAtOnce(url)));
    expect(results.map(({ outcome }) => outcome)).toEqual(Array(20).fill('ingested'));
    expect(await storedData(database.db)).toEqual(calm);

    const failed = runs.find(({ status }) => status.state === 'failure') ?? runs[0];
    await database.db.execute(sql`delete from runs where build = ${failed.build}`);
    const repeats = await Promise.all(runs.map(() => ingestAtOnce(failed.url)));
    expect(repeats.filter(({ outcome }) => outcome !== 'ingested' && outcome !== 'skipped')).toEqual([]);
    expect(await storedData(database.db)).toEqual(calm);
  });

  test('20 first runs of one failure, with tests in any order, make one flake and one set', async () => {
    const specs = Array.from({ length: 200 }, (_, n) => `Spec number ${n}`);
    const rivals = runs.map((_, n) =>
      prowRun({ pr: n + 1, passed: n % 2 ? specs.toReversed() : specs, failed: [FLAKES[0]] }),
    );
    gcs.put(rivals.flatMap(({ objects }) => objects));
    await Promise.all(rivals.map(({ url }) => ingestAtOnce(url)));
    const counts = await Promise.all(
      ['failures', 'flakes', 'test_sets', 'tests'].map((table) => database.db.$count(sql.raw(table))),
    );
    expect(counts).toEqual([20, 1, 1, 201]);
  });
});

test('pruning does not take a set from under an ingest', async () => {
  const passed = ['Spec of old and new runs'];
  await seedRuns(context, [{ startedAt: Date.parse('2020-01-01'), passed }]);
  const fresh = runs.map(() => ({ passed }));
  await Promise.all([...fresh.map((run) => seedRuns(context, [run])), prune(context)]);
  expect((await storedData(database.db)).map(({ executed }) => executed)).toEqual(fresh.map(() => [`${passed[0]}|`]));
});

test('poisonous runs block no other, and a later backfill gets them once they are mended', async () => {
  const [garbled, forbidden, refused] = runs.filter(({ status }) => status.state === 'success');
  gcs.put(['prowjob.json', 'finished.json'].map((file) => [`${garbled.path}/${file}`, '\0{']));
  gcs.setFaults(({ name }) => name === `${forbidden.path}/artifacts/junit.xml` && 403);
  await database.db.execute(
    sql.raw(`alter table runs add constraint poison check (build <> '${refused.build}' or result is null)`),
  );
  const { left } = await backfill(context, { since: 0 }).finally(() =>
    database.db.execute(sql`alter table runs drop constraint poison`),
  );

  const leftOf = ({ build }: { build: string }) => left.find((run) => run.build === build);
  expect(leftOf(garbled)).toMatchObject({
    state: 'abandoned',
    failed: true,
    reason: expect.stringMatching(/finished\.json is malformed/),
  });
  expect(leftOf(forbidden)).toMatchObject({ state: 'pending', failed: true, reason: expect.stringMatching(/403/) });
  expect(leftOf(refused)).toMatchObject({ state: 'pending', failed: true, reason: expect.stringMatching(/poison/) });
  const healthy = (rows: typeof calm) => rows.filter(({ build }) => !leftOf({ build: String(build) }));
  expect(healthy(await storedData(database.db))).toEqual(healthy(calm));

  reset();
  expect(await backfill(context, { since: 0 })).toMatchObject({ ingested: 3, left: [] });
  expect(await storedData(database.db)).toEqual(calm);
});
