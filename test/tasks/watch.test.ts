import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/time.js';
import { storedRepos } from '../../src/store/queries/scope.js';
import { ensureRepo } from '../../src/store/repos.js';
import { loadWatches } from '../../src/store/runs/watch.js';
import { backfill } from '../../src/tasks/backfill.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { REPO, testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { memoryBucket } from '../support/memory-bucket.js';

const world = useWorld();
const refusing = () => Promise.reject(new Error('GCS answered 403'));

async function watch(at = world.now) {
  const [job] = await loadWatches(world.context.db, await ensureRepo(world.context.db, REPO), at);
  return job;
}

async function syncAfter(time: number) {
  world.now += time;
  return syncOnce(world.context);
}

test('a backfill is watched from its start, as of any time since', async () => {
  const since = world.now - 40 * DAY;
  world.upload({ startedAt: world.now - 35 * DAY });
  await backfill(world.context, { since });
  expect(await watch()).toMatchObject({ configured: true, since, until: world.now, lastRunAt: world.now - 35 * DAY });
  expect(await watch(world.now - 10 * DAY)).toMatchObject({ since, until: world.now - 10 * DAY });
  expect(await watch(since - DAY)).toMatchObject({ since: null, until: null, lastRunAt: null });
});

test.each([
  [
    'the bucket refuses',
    true,
    () => ({ bucket: { list: () => ({ [Symbol.asyncIterator]: () => ({ next: refusing }) }) } }),
  ],
  ['the bucket is empty', true, () => ({ bucket: memoryBucket() })],
  ['the globs leave the job out', false, () => ({ config: testConfig({ jobs: ['pull-*'] }) })],
])('the record stands still while %s, and then closes the gap', async (_, configured, fault) => {
  world.upload();
  await syncAfter(0);
  const { since, until } = await watch();
  const missed = world.upload({ startedAt: world.now + DAY });
  Object.assign(world.context, fault());
  for (let day = 0; day < 3; day++) await syncAfter(10 * DAY);
  expect(await watch()).toMatchObject({ configured, since, until });

  Object.assign(world.context, { bucket: world.bucket, config: testConfig() });
  await syncAfter(DAY);
  expect(await watch()).toMatchObject({ configured: true, since, until: world.now });
  expect(await world.rows(`select state from runs where build = '${missed.build}'`)).toEqual([{ state: 'ingested' }]);
});

test('a run that cannot be read ends the record, then is a gap in it, and is read once it can be', async () => {
  world.upload({ startedAt: world.now - 3 * DAY });
  const startedAt = world.now - 2 * DAY;
  const { path } = world.upload({ startedAt, result: 'failure' });
  const open = (name: string) => (name.startsWith(path) ? refusing() : world.bucket.open(name));
  world.context.bucket = { ...world.bucket, open };
  for (let tries = 0; tries < 12; tries++) await syncAfter(HOUR);
  expect(await world.rows("select count(*)::int from runs where state = 'abandoned'")).toEqual([{ count: 1 }]);
  expect((await watch()).until).toBeCloseTo(startedAt, -4);

  world.upload();
  await syncAfter(HOUR);
  expect(await watch()).toMatchObject({ since: expect.closeTo(startedAt, -4), until: world.now });

  world.context.bucket = world.bucket;
  expect(await syncAfter(HOUR)).toMatchObject({ ingested: 1 });
  expect((await watch()).since).toBeLessThan(startedAt - 10 * DAY);
});

test('a run says which tests it skipped', async () => {
  await world.deliver(world.upload({ passed: ['Dock berths'], skipped: ['Dock floods'] }).url);
  expect(
    await world.rows(
      `select name from runs join test_sets s on s.id = skipped_set_id join tests t on t.id = any(test_ids)`,
    ),
  ).toEqual([{ name: 'Dock floods' }]);
});

test('data that was read with credentials stays private', async () => {
  await world.deliver(world.upload().url);
  expect(await storedRepos(world.context.db)).toMatchObject([{ access: 'public' }]);
  for (const env of [{ GCS_CREDENTIALS: '{}' }, {}]) {
    world.context.env = env;
    await world.deliver(world.upload().url);
    expect(await storedRepos(world.context.db)).toMatchObject([{ access: 'private' }]);
  }
});
