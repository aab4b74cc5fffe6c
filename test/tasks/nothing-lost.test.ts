import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { sitesOf } from '../../src/sources/prow/site.js';
import { prowSource } from '../../src/sources/prow/source.js';
import { backfill, ingestDue } from '../../src/tasks/backfill.js';
import { followConfig } from '../../src/tasks/follow-config.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { findDelays, readVitals } from '../../src/views/health.js';
import { BUCKET, REPO, testConfig } from '../support/context.js';
import { emptyDatabase } from '../support/database.js';
import { useWorld } from '../support/ingest-world.js';
import { prowRun } from '../support/prow-runs.js';
import { storedData } from '../support/stored-data.js';

const world = useWorld();
const SPEC = 'Dock berths a ferry';
const red = { failed: [SPEC], passed: ['Dock floods'] };

test('runs that the bucket refused for a day are reported meanwhile, and then read by themselves', async () => {
  world.upload(red);
  world.context.bucket = { ...world.bucket, open: () => Promise.reject(new Error('GCS answered 403')) };
  for (let hours = 0; hours < 24; hours += 2, world.now += 2 * HOUR) {
    expect((await syncOnce(world.context)).errors).toEqual([expect.stringMatching(/could not be read.*403/)]);
    if (hours > 0) expect(findDelays(await readVitals(world.context))).not.toEqual([]);
  }
  world.context.bucket = world.bucket;
  world.now += 6 * HOUR;
  expect(await ingestDue(world.context)).toMatchObject({ ingested: 1 });
  expect(await readVitals(world.context)).toMatchObject({ abandoned: 0, unreadable: 0 });
});

test.each([/\.xml$/, /build-log/, /\.xml$|build-log/, /./])(
  'a run keeps what is stored when %s has expired',
  async (gone) => {
    const { url, objects } = world.upload(red);
    await world.deliver(url);
    const before = await storedData(world.context.db);
    for (const [name] of objects) if (gone.test(name)) world.bucket.objects.delete(name);
    world.now += 80 * DAY;
    const source = world.context.sources[0];
    const inspect = (run, request) => source.inspect(run, { ...request, patient: false });
    world.context = { ...world.context, sources: [{ ...source, inspect }] };
    expect(await world.deliver(url, { again: true })).toMatchObject({ outcome: 'abandoned', failed: false });
    expect(await storedData(world.context.db)).toEqual(before);
  },
);

test('a run of a former bucket that was not copied is given up at once, and says why', async () => {
  const prow = { url: 'https://prow.example.test', bucket: `gs://${BUCKET}`, bucket_aliases: ['closed-logs'] };
  world.context.config = testConfig({}, { prow });
  const { url } = prowRun({ bucket: 'closed-logs', startedAt: world.now - 30 * DAY });
  expect(await world.deliver(url)).toMatchObject({
    outcome: 'abandoned',
    reason: expect.stringContaining('closed-logs'),
  });
  world.bucket.requests.length = 0;
  world.now += DAY;
  await ingestDue(world.context);
  expect(world.bucket.requests).toEqual([]);
});

test('an excluded job is dropped however it is heard of', async () => {
  world.context.config = testConfig({ jobs: ['pull-*', '!*-optional'] });
  const outcomes = [];
  for (const job of ['pull-widget-optional', 'other-optional', 'other']) {
    outcomes.push((await world.deliver(world.upload({ job, pr: 1, ...red }).url)).outcome);
  }
  expect(outcomes).toEqual(['dropped', 'dropped', 'ingested']);
});

describe('a run that is read in part', () => {
  const suite = (name: string, body = '') =>
    `<testsuite name="${name}"><testcase classname="${name}" name="works">${body}</testcase></testsuite>`;
  const log = '[ERROR] BUILD FAILURE\n';
  const cut = 'Running Suite: Dock - /src/dock\nWill run 2 of 2 specs\n•\n';
  const stored = () => world.rows('select incomplete, (select count(*)::int from failures) as failures from runs');

  test('is not one of 600 JUnit files', async () => {
    const body = (index: number) => (index === 519 ? '<failure message="no berth"/>' : '');
    const files = Array.from({ length: 600 }, (_, at) => [
      `artifacts/TEST-C${1000 + at}.xml`,
      suite(`C${at}`, body(at)),
    ]);
    await world.deliver(world.upload({ result: 'failure', log, files: Object.fromEntries(files) }).url);
    expect(await world.rows('select message from failures')).toEqual([
      { message: expect.stringContaining('no berth') },
    ]);
    expect(await stored()).toEqual([{ incomplete: false, failures: 1 }]);
  });

  test('keeps the first 5,000 of 30,000 failures', async () => {
    const cases = Array.from(
      { length: 30_000 },
      (_, at) => `<testcase name="t${at}"><failure message="no"/></testcase>`,
    );
    const files = { 'artifacts/junit.xml': `<testsuite>${cases.join('')}</testsuite>` };
    await world.deliver(world.upload({ result: 'failure', files }).url);
    expect(await stored()).toEqual([{ incomplete: true, failures: 5000 }]);
  });

  test.each([
    ['a refused file', { log, files: { 'artifacts/junit.xml': `<!DOCTYPE a [<!ENTITY b "c">]>${suite('C')}` } }],
    ['a log that stops in mid-suite', { log: cut }],
    ['no log', { files: { 'build-log.txt': null } }],
  ])('with %s proves no job failure', async (_, description) => {
    world.upload({ result: 'failure', ...description });
    await backfill(world.context, { since: 0 });
    expect(await stored()).toEqual([{ incomplete: true, failures: 0 }]);
  });

  test.each([
    ['a red run with an empty report', { ...red, files: { 'artifacts/junit_2.xml': '' } }, true],
    ['a red run with a failed test and no log', { ...red, files: { 'build-log.txt': null } }, false],
    ['a green run with an empty report', { passed: [SPEC], files: { 'artifacts/junit_2.xml': '' } }, false],
    ['a run that lost its pod in mid-suite', { result: 'error', log: cut }, false],
  ] as const)('%s', async (_, description, incomplete) => {
    world.upload(description);
    await backfill(world.context, { since: 0 });
    expect(await stored()).toMatchObject([{ incomplete }]);
  });
});

test('a run dated 2099 is placed when it was heard of', async () => {
  await world.deliver(world.upload({ ...red, startedAt: Date.UTC(2099, 0) }).url);
  const [{ started, finished }] = await world.rows(
    'select started_at::text as started, finished_at::text as finished from runs',
  );
  expect([started, finished].map((time) => new Date(time as string).getTime())).toEqual([world.now, world.now]);
});

test('waiting for a run to finish lists its folder once', async () => {
  const { url } = world.upload({ result: 'running' });
  await world.deliver(url);
  for (let looks = 0; looks < 5; looks++) {
    world.now += 5 * MINUTE;
    expect(await ingestDue(world.context)).toMatchObject({ later: 1 });
  }
  expect(world.bucket.requests.filter((request) => request.startsWith('list'))).toHaveLength(1);
});

describe('the stored data follows the configuration', () => {
  const RENAMED = 'new-org/gadget';
  const flakes = () => world.rows('select distinct flake_id, name from failures join repos on repos.id = repo_id');
  async function configure(repo: object) {
    world.context.config = testConfig(repo);
    await followConfig(world.context);
    return syncOnce(world.context);
  }

  test.each([true, false])('a renamed repo keeps its runs and ids (the new name came first: %s)', async (wasHasty) => {
    world.upload(red);
    await configure({});
    const [{ flake_id }] = await flakes();
    world.upload({ ...red, repo: RENAMED, startedAt: world.now - 30 * MINUTE });
    expect((await configure({})).errors).toEqual([expect.stringMatching(/new-org\/gadget.*former_names/)]);
    if (wasHasty) await configure({ repo: RENAMED });
    for (const isLost of [false, true]) {
      if (isLost) await emptyDatabase(world.context.db);
      expect((await configure({ repo: RENAMED, former_names: [REPO] })).errors).toEqual([]);
      expect(await flakes()).toEqual([{ flake_id, name: RENAMED }]);
      expect(await world.rows('select from failures')).toHaveLength(2);
    }
  });

  test('a Prow that moves within the configuration reads no run twice', async () => {
    world.upload(red);
    await configure({});
    const moved = prowSource({
      ...sitesOf(world.context.config)[0],
      id: 'prow:moved',
      bucket: world.bucket,
      access: 'public',
      isSole: true,
    });
    const context = { ...world.context, sources: [moved] };
    await followConfig(context);
    expect(await syncOnce(context)).toMatchObject({ jobs: 1, ingested: 0 });
    expect(await world.rows('select source from runs')).toEqual([{ source: 'prow:moved' }]);
  });
});
