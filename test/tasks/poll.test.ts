import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { openGcsBucket } from '../../src/node/open-bucket.js';
import { firstBuildAt } from '../../src/sources/prow/layout.js';
import { ingestStatus } from '../../src/store/runs/pending.js';
import { backfill, ingestDue } from '../../src/tasks/backfill.js';
import { discoverFeeds, pollFeed } from '../../src/tasks/poll.js';
import { BUCKET, testConfig } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { useWorld } from '../support/ingest-world.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';

const world = useWorld();
const gcs = await startFakeGcs();
const bucket = await openGcsBucket(BUCKET, { GCS_ENDPOINT: gcs.url });
const PERIODIC = 'periodic-widget-e2e';

beforeEach(() => {
  gcs.reset();
  world.context.bucket = bucket;
});
afterAll(() => gcs.close());

function upload(description: RunDescription = {}) {
  const run = prowRun({ startedAt: world.now - HOUR, ...description });
  gcs.put(run.objects);
  return run;
}

const discoverJobs = (context) => discoverFeeds(context, context.sources[0]);

/** The first poll of a job follows a search. Only the poll's own requests are kept. */
async function pollJob(context, job: string) {
  if ((await world.rows('select from feeds')).length === 0) {
    await discoverJobs(context);
    gcs.requests.length = 0;
  }
  return pollFeed(context, context.sources[0], job);
}

async function pass() {
  world.now += 6 * MINUTE;
  for (const job of await discoverJobs(world.context)) await pollJob(world.context, job);
  return ingestDue(world.context);
}

const builds = async (state = 'ingested') =>
  (await world.rows(`select build from runs where state = '${state}' order by build::numeric`)).map(
    ({ build }) => build,
  );

/** Folders with only a start time, one every `apart`, the last of them an hour ago. */
function history(count: number, apart: number, idOf: (index: number, time: number) => string) {
  for (let index = 1; index <= count; index++) {
    const time = world.now - HOUR - (count - index) * apart;
    gcs.put([[`logs/${PERIODIC}/${idOf(index, time)}/started.json`, JSON.stringify({ timestamp: time / 1000 })]]);
  }
}

describe('discovery', () => {
  test('lists only what each glob starts with, and notices a new job', async () => {
    world.context.config = testConfig({ jobs: ['pull-widget-*', 'pull-widget-e2e-?', '!*-optional', 'nightly'] });
    for (const job of ['pull-widget-unit', 'pull-widget-optional', 'pull-other']) upload({ job, pr: 1 });
    expect(await discoverJobs(world.context)).toEqual(['pull-widget-unit']);
    const asked = gcs.requests.map(({ name }) => name.split('/').at(-1));
    expect(asked.sort()).toEqual([...Array(3).fill('nightly'), ...Array(3).fill('pull-widget-')]);
    upload({ job: 'pull-widget-batched', batch: [1, 2] });
    expect(await discoverJobs(world.context)).toContain('pull-widget-batched');
  });

  test('many globs and names share a few searches', async () => {
    world.context.config = testConfig({ jobs: Array.from({ length: 300 }, (_, n) => `team${n}-e2e`) });
    for (const job of ['team3-e2e', 'team3-unit', 'team299-e2e']) upload({ job });
    expect((await discoverJobs(world.context)).sort()).toEqual(['team299-e2e', 'team3-e2e']);
    expect(gcs.requests.length).toBeLessThanOrEqual(36);
  });

  test('a job that has expired from the bucket, and has no runs, is forgotten', async () => {
    const { objects } = upload({ startedAt: world.now - 80 * DAY });
    expect(await discoverJobs(world.context)).toEqual([PERIODIC]);
    for (const [name] of objects) gcs.remove(name);
    expect(await discoverJobs(world.context)).toEqual([]);
  });

  test('a job that left the configuration does not count as unpolled', async () => {
    upload();
    await pass();
    expect((await ingestStatus(world.context.db, world.now)).oldestPollAt).toBe(world.now);
    world.context.config = testConfig({ jobs: ['pull-*'] });
    await pass();
    expect((await ingestStatus(world.context.db, world.now)).oldestPollAt).toBeNull();
  });
});

describe('polling', () => {
  test('finds every type of run, under every path strategy, once', async () => {
    const parents = ['pr-logs/pull/example-org_widget/7', 'pr-logs/pull/widget/7', 'pr-logs/pull/7'];
    const runs = [
      ...parents.map((parent) => ({ pr: 7, parent })),
      { batch: [7, 8] },
      { type: 'postsubmit' as const },
      {},
    ].map(upload);
    expect((await pass()).ingested).toBe(6);
    expect((await pass()).ingested).toBe(0);
    expect(await builds()).toEqual(runs.map(({ build }) => build));
    expect(gcs.requests.filter(({ kind, name }) => kind === 'get' && name.includes('directory'))).toEqual([]);
  });

  test('follows a path prefix, and a link that names the bucket by an alias', async () => {
    world.context.config = testConfig(
      {},
      { prow: { url: 'https://p.example.test', bucket: `gs://${BUCKET}`, path_prefix: 'ci/x' } },
    );
    upload({ parent: 'ci/x/logs' });
    upload({ pr: 7, parent: 'ci/x/pr-logs/pull/7', bucket: 'old-name' });
    await pass();
    expect(await world.rows('select state, bucket from runs')).toEqual(
      Array(2).fill({ state: 'ingested', bucket: BUCKET }),
    );
  });

  test('misses no run that finishes or appears after later ones', async () => {
    const slow = { build: firstBuildAt(world.now - 3 * HOUR), startedAt: world.now - 3 * HOUR };
    upload({ ...slow, result: 'running' });
    upload();
    expect(await pass()).toMatchObject({ ingested: 1, later: 1 });
    upload(slow);
    upload({ startedAt: world.now - 5 * HOUR });
    upload({ startedAt: world.now - 5 * DAY });
    expect((await pass()).ingested).toBe(2);
    world.now += DAY;
    expect((await pass()).ingested).toBe(1);
  });

  test('looks back two weeks at first, and after an outage as far as its last poll', async () => {
    upload({ startedAt: world.now - 15 * DAY });
    const recent = upload({ startedAt: world.now - 13 * DAY });
    await pass();
    const missed = upload({ startedAt: world.now + HOUR });
    world.now += 20 * DAY;
    await pass();
    expect(await builds()).toEqual([recent.build, missed.build]);
  });

  test('a listing that fails moves no cursor', async () => {
    upload({ pr: 7 });
    upload({ batch: [7, 8], startedAt: world.now - 3 * DAY });
    await discoverJobs(world.context);
    gcs.setFaults(({ name }) => name.includes('batch') && 403);
    await expect(pollJob(world.context, 'pull-widget-e2e')).rejects.toThrow(/403/);
    gcs.setFaults();
    expect(await pollJob(world.context, 'pull-widget-e2e')).toHaveLength(2);
  });

  test('an id from the future hides nothing', async () => {
    upload({ build: firstBuildAt(world.now + 400 * DAY) });
    await pass();
    upload();
    expect((await pass()).ingested).toBe(1);
  });

  test('a dropped run is read again only under a new configuration', async () => {
    upload({ repo: 'other/repo' });
    expect([(await pass()).dropped, (await pass()).dropped]).toEqual([1, 0]);
    world.context.config = testConfig({ repo: 'other/repo' });
    expect((await pass()).ingested).toBe(1);
  });

  test.each([
    ['snowflake', (_: number, time: number) => firstBuildAt(time), 2, 1],
    ['sequential', (index: number) => String(index), 28, 3],
  ])('with %s ids, a long history costs few requests', async (_, idOf, first, routine) => {
    history(5000, HOUR, idOf);
    expect(await pollJob(world.context, PERIODIC)).toHaveLength(14 * 24);
    expect(gcs.requests.splice(0).length).toBeLessThanOrEqual(first);
    expect(await pollJob(world.context, PERIODIC)).toEqual([]);
    expect(gcs.requests.length).toBeLessThanOrEqual(routine);
  });

  test.each([
    [8, [9, 10, 11]],
    [98, [99, 100, 101]],
    [998, [999, 1000, 1001, 1150, 1290]],
    [998, [1500]],
  ])('sequential ids go on from %i to %j', async (last, next) => {
    history(last, DAY, String);
    await pollJob(world.context, PERIODIC);
    for (const build of next) upload({ build: String(build) });
    // A leap of more than a hundred is found by the next day's first poll.
    if (next[0] > last + 100) world.now += DAY;
    expect(await pollJob(world.context, PERIODIC)).toHaveLength(next.length);
  });

  test('a job with sequential ids that no longer runs is cheap to poll, and is noticed when it runs again', async () => {
    history(3000, HOUR, String);
    world.now += 20 * DAY;
    await pollJob(world.context, PERIODIC);
    gcs.requests.length = 0;
    expect(await pollJob(world.context, PERIODIC)).toEqual([]);
    expect(gcs.requests).toHaveLength(2);
    upload({ build: '3001' });
    expect(await pollJob(world.context, PERIODIC)).toHaveLength(1);
  });

  test('thousands of exported logs cost one more listing', async () => {
    const files = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`artifacts/cluster/pod-${n}.log`, '']));
    const run = upload({ failed: ['Queue admits a job'], files });
    await pass();
    expect(await world.rows('select count(*)::int from failures where test_id is not null')).toEqual([{ count: 1 }]);
    expect(gcs.requests.filter(({ name }) => name.startsWith(run.path)).map(({ kind }) => kind)).toEqual([
      ...Array(2).fill('list'),
      ...Array(5).fill('get'),
    ]);
  });
});

describe('backfill', () => {
  test.each([true, false])(
    'takes the runs since a time, and a second one only the rest (counted ids: %s)',
    async (counted) => {
      for (const days of [40, 30, 20, 10])
        upload({ pr: 7, startedAt: world.now - days * DAY, build: counted ? String(120 - days) : undefined });
      expect(await backfill(world.context, { since: world.now - 25 * DAY })).toMatchObject({
        ingested: 2,
        jobs: 1,
        left: [],
      });
      expect((await backfill(world.context, { since: world.now - 35 * DAY })).ingested).toBe(1);
    },
  );

  test('takes up what an earlier, shorter one left', async () => {
    for (const days of [3, 2, 1])
      upload({ startedAt: world.now - days * DAY, build: String(10 - days), result: 'running' });
    await backfill(world.context, { since: world.now - 30 * DAY });
    for (const days of [3, 2, 1]) upload({ startedAt: world.now - days * DAY, build: String(10 - days) });
    world.now += MINUTE;
    expect((await backfill(world.context, { since: world.now - 30 * DAY })).ingested).toBe(3);
  });

  test('reports an unfinished run as pending, and does not wait for an old log', async () => {
    const { job, build } = upload({ result: 'running' });
    upload({ result: 'failure', files: { 'build-log.txt': null } });
    expect(await backfill(world.context, { since: 0 })).toMatchObject({
      ingested: 1,
      left: [{ job, build, state: 'pending', reason: 'the run has not finished', failed: false }],
    });
  });

  test('stops between runs when asked to, and resumes', async () => {
    for (let n = 0; n < 6; n++) upload();
    const stop = new AbortController();
    const first = await backfill(
      { ...world.context, signal: stop.signal },
      { since: 0, concurrency: 1, onResult: () => stop.abort() },
    );
    expect(first.interrupted).toBe(true);
    expect(await builds()).toHaveLength(first.ingested);
    expect(first.ingested).toBeLessThanOrEqual(2);
    expect(await backfill(world.context, { since: 0 })).toMatchObject({
      ingested: 6 - first.ingested,
      interrupted: false,
    });
  });
});
