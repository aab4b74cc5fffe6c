import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/time.js';
import { backfill } from '../../src/tasks/backfill.js';
import { testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';

const world = useWorld();
const SPEC = 'Dock berths a ferry';
const PADDING = ' '.repeat(1024 * 1024);

/** Runs an hour apart whose JUnit is over 1 MiB, and whose log names no test. */
function upload(count: number, describe: (index: number) => RunDescription = () => ({})) {
  return Array.from({ length: count }, (_, index) => {
    const startedAt = world.now - 10 * DAY + index * HOUR;
    const description = { startedAt, build: String(100 + index), passed: [SPEC], log: 'done\n', ...describe(index) };
    const run = prowRun(description);
    world.bucket.put(run.objects.map(([name, text]) => [name, name.endsWith('.xml') ? `${text}${PADDING}` : text]));
    return run;
  });
}

const downloads = () => world.bucket.requests.filter((request) => /^get .*\.xml$/.test(request)).length;
const readInFull = async () =>
  (
    await world.rows('select build::int - 100 as index from runs where not unsampled and build::int > 0 order by 1')
  ).map(({ index }) => index);
const fill = () => backfill(world.context, { since: world.now - 30 * DAY });

/** Earlier runs of both jobs, which were read: enough for the next ones to be sampled. */
const fillQuota = () =>
  world.rows(`insert into runs (source, job, build, bucket, path, state, result, started_at, discovered_at)
    select '${world.context.sources[0].id}', job, -n, '', '', 'ingested', 'success', to_timestamp(${(world.now - 11 * DAY) / 1000}), now()
    from generate_series(1, 20) n, unnest(array['pull-widget-e2e', 'periodic-widget-e2e']) job`);

test('of many green runs a few are read, and the others pass no test', async () => {
  upload(50);
  // These short build ids hold no time, so a run that is still being read is taken to have begun at `since`.
  expect((await backfill(world.context, { since: world.now - 11 * DAY })).ingested).toBe(50);
  const read = await readInFull();
  expect([read[19], read.length]).toEqual([19, downloads()]);
  expect(read.length).toBeGreaterThan(20);
  expect(read.length).toBeLessThanOrEqual(28);
  expect(await world.rows('select from runs where unsampled and set_id is not null')).toEqual([]);
});

test('a repo can ask for all of them', async () => {
  world.context.config = testConfig({ junit: 'all' });
  await fillQuota();
  upload(12);
  await fill();
  expect(downloads()).toBe(12);
});

const failed = { passed: [], failed: [SPEC] };

test.each([
  ['the retest of a failed head', (at: number) => ({ pr: at === 9 ? 5 : at + 1, ...(at === 4 && failed) }), [9]],
  [
    'the runs around a failure of merged code',
    (at: number) => ({ base: `b${at}`, ...(at === 5 && failed) }),
    [4, 6, 7, 8],
  ],
  [
    'the next head of a PR that failed',
    (at: number) => ({ pr: at === 9 ? 5 : at + 1, head: `h${at}`, ...(at === 4 && failed) }),
    [9],
  ],
  ['the runs around a failure of a PR', (at: number) => ({ pr: at + 1, ...(at === 6 && failed) }), [5, 7]],
  [
    'a job that has retried a spec, before it did and after',
    (at: number) => ({ pr: at + 1, ...(at === 5 && { ...failed, flaked: ['Dock floods'] }) }),
    [0, 1, 2, 3, 7, 11],
  ],
])('%s is read, in whatever order the runs come', async (_, describe, wanted) => {
  await fillQuota();
  upload(12, describe);
  await fill();
  expect(await readInFull()).toEqual(expect.arrayContaining(wanted));
  expect(await world.rows('select from runs where due_at is not null')).toEqual([]);
});

test('a failure that comes late makes the retest due again, and asking for a run reads all of it', async () => {
  await fillQuota();
  const runs = upload(4, (at) => ({ pr: [1, 2, 2, 3][at], ...(at === 1 && failed) }));
  await world.deliver(runs[0].url);
  const retest = await world.deliver(runs[2].url);
  await world.deliver(runs[3].url);
  expect(await readInFull()).toEqual([]);
  expect(await world.deliver(runs[1].url)).toMatchObject({ followUps: expect.arrayContaining([retest.id]) });
  await world.deliver(runs[3].url, { again: true });
  expect(await readInFull()).toEqual([1, 3]);
});
