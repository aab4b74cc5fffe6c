import { eq, sql } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../src/model/time.js';
import { mergeAsDuplicate } from '../../../src/store/flakes/merges.js';
import { abandonRun } from '../../../src/store/runs/pending.js';
import { flakes } from '../../../src/store/schema/flakes.js';
import { flakeIssues, trackerIssues } from '../../../src/store/schema/issues.js';
import { runs } from '../../../src/store/schema/runs.js';
import { judgeDirty } from '../../../src/tasks/judge.js';
import { REPO, testContext, useDatabase } from '../../support/context.js';
import { prowRun } from '../../support/prow-runs.js';
import { seedRuns } from '../../support/seed.js';
import { apiClient } from './client.js';

const database = useDatabase();
const start = Math.floor(Date.now() / HOUR) * HOUR - DAY;

function setUp(env = {}) {
  const context = testContext({ db: database.db, env });
  async function ingest(...descriptions) {
    const seeded = await seedRuns(context, descriptions);
    await judgeDirty(context, REPO);
    return seeded;
  }
  return { api: apiClient(context), ingest };
}

const spec = (word: string) => ({ name: `Widgets should ${word}`, message: `the widget did not ${word}` });
const idsOf = (items) => items.map(({ id }) => id);

describe('paging while runs arrive', () => {
  test.each(['runs', 'failures'])('gives each of the %s once, also among equal times', async (list) => {
    const { api, ingest } = setUp();
    const failing = (build: number, startedAt: number) => ({ build: `${build}`, startedAt, failed: [spec('spin')] });
    await ingest(...[0, 0, 0, 1, 1, 2].map((minute, index) => failing(index + 1, start + minute * MINUTE)));
    const before = await api.all(`/v1/${list}`);
    const paged = await api.all(`/v1/${list}?limit=2`, (items) => ingest(failing(100 + items.length, start + HOUR)));
    expect(before).toHaveLength(6);
    expect(idsOf(paged)).toEqual(idsOf(before));
  });

  test('gives each run once when reading one moves its estimated start', async () => {
    const { api, ingest } = setUp();
    const seeded = await ingest(
      ...[1, 2, 3, 4].map((minute) => ({ startedAt: start + minute * MINUTE, passed: ['a spec'] })),
    );
    const move = (index: number, startedAt: number) =>
      database.db.update(runs).set({ startedAt }).where(eq(runs.id, seeded[index].id));
    const paged = await api.all('/v1/runs?limit=2', () => Promise.all([move(3, start - HOUR), move(0, start + HOUR)]));
    expect(paged.map(({ build }) => build)).toEqual([3, 2, 0, 1].map((index) => seeded[index].build));
  });

  test('gives each flake once when a later one overtakes those already served', async () => {
    const { api, ingest } = setUp();
    const words = ['spin', 'glow', 'hum'];
    await ingest(...words.map((word, index) => ({ pr: index + 1, flaked: [spec(word)] })));
    const before = await api.all('/v1/flakes');
    const last = spec(before[2].title.split(' ').at(-1));
    const paged = await api.all('/v1/flakes?limit=1', (items) => ingest({ pr: 10 + items.length, flaked: [last] }));
    expect((await api.all('/v1/flakes'))[0].id).toBe(before[2].id);
    expect(idsOf(paged).sort()).toEqual(idsOf(before).sort());
  });
});

describe('a merged flake', () => {
  async function mergeTwo() {
    const { api, ingest } = setUp();
    await ingest({ pr: 1, flaked: [spec('spin')] }, { pr: 2, flaked: [spec('glow')] });
    const [old, survivor] = idsOf(await api.all('/v1/flakes'));
    await database.db.transaction((tx) => mergeAsDuplicate(tx, old, survivor));
    return { api, ingest, old, survivor };
  }

  test('leaves the list, and its id leads to the survivor', async () => {
    const { api, old, survivor } = await mergeTwo();
    expect(idsOf(await api.all('/v1/flakes'))).toEqual([survivor]);
    expect((await api.get(`/v1/flakes/${old}`)).id).toBe(survivor);
    expect((await api.all(`/v1/failures?flake=${old}`)).map(({ flake }) => flake.id)).toEqual([survivor, survivor]);
  });

  test('hands its issue to the survivor, which then has no draft', async () => {
    const { api, ingest, old, survivor } = await mergeTwo();
    await ingest();
    const address = { tracker: REPO, number: 12 };
    const counts = { comments: 0, spentComments: 0, locked: false };
    await database.db.insert(trackerIssues).values({
      ...address,
      ...counts,
      title: '',
      body: '',
      state: 'open',
      createdAt: start,
      updatedAt: start,
      readAt: start,
    });
    await database.db.insert(flakeIssues).values({
      ...address,
      flakeId: old,
      origin: 'matched',
      linkedAt: start,
      recurredAt: start,
    });

    const issue = { url: `https://github.com/${REPO}/issues/12`, recurredAt: new Date(start).toISOString() };
    expect(await api.get(`/v1/flakes/${survivor}`)).toMatchObject({ issue, draft: null, notFiled: null });
    expect(await api.all('/v1/failures')).toMatchObject([{ issue }, { issue }]);
    const section = { items: [{ id: survivor, issue }] };
    expect(await api.get('/v1/overview')).toMatchObject({ recurred: section });
  });
});

test('search finds a failure under thousands of others, and every flake of a very common message', async () => {
  const { api, ingest } = setUp();
  const [, common] = await ingest({ pr: 1, failed: [spec('levitate')] }, { pr: 2, failed: [spec('spin')] });
  await database.db.execute(sql`
    insert into failures (run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, message)
    select run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, message
    from failures, generate_series(1, 3100) where run_id = ${common.id}`);
  await ingest({ pr: 3, failed: [spec('glow')] });

  const old = [{ name: 'Widgets should levitate' }];
  expect(await api.all('/v1/failures?q=did not levitate')).toMatchObject(old);
  expect(await api.all('/v1/failures?q=should levitate')).toMatchObject(old);
  expect(await api.all('/v1/flakes?q=the widget did not')).toHaveLength(3);
});

test('a flake that is not judged yet is not shown, but its failure is', async () => {
  const { api, ingest } = setUp();
  await ingest({ pr: 1, failed: [spec('spin')] });
  await database.db.update(flakes).set({ verdict: null, judgement: null });
  expect(await api.all('/v1/flakes')).toEqual([]);
  expect(await api.all('/v1/failures')).toMatchObject([{ flake: { verdict: null } }]);
});

test('a Go test that runs name by a longer and a shorter package is one test', async () => {
  const { api, ingest } = setUp();
  const junit = (classname: string, body = '') => ({
    'artifacts/junit.xml': `<testsuite><testcase name="TestSpin" classname="${classname}">${body}</testcase></testsuite>`,
  });
  await ingest(
    { result: 'failure', files: junit('pkg/wheel', '<failure>no spin</failure>') },
    { files: junit('example.org/widget/pkg/wheel') },
    { files: junit('example.org/widget/pkg/top') },
  );
  const listed = await api.all('/v1/tests');
  const histories = await Promise.all(listed.map(async ({ links }) => (await api.get(links.self)).history));
  expect(histories.map((history) => history.map(({ outcome }) => outcome))).toEqual([['passed', 'failed'], ['passed']]);
});

test.each([1e30, 1.5, Number.POSITIVE_INFINITY])('a run whose log claims %d passes is still listed', async (passed) => {
  const { api, ingest } = setUp();
  await ingest({ passed: ['a spec'] });
  await database.db.update(runs).set({ counts: { passed, failed: 2, flaked: 0, skipped: 0 } });
  expect(await api.all('/v1/runs')).toMatchObject([{ counts: { passed: 0, failed: 2 } }]);
});

test('an empty installation answers with empty lists', async () => {
  const { api } = setUp();
  for (const list of ['flakes', 'failures', 'tests', 'jobs', 'runs']) {
    expect(await api.get(`/v1/${list}`)).toEqual({ items: [], next: null });
  }
  expect(await api.get('/v1/overview')).toMatchObject({ counts: { flaky: 0 }, lastIngestedAt: null });
  expect((await api.get('/v1/quarantine')).items).toEqual([]);
});

describe('POST /v1/runs', () => {
  const env = { FLAKEHOUND_TOKEN: 'write-secret' };
  const run = prowRun({ pr: 1 });
  const post = (api, body = JSON.stringify({ url: run.url }), authorization = 'Bearer write-secret') =>
    api.call('/v1/runs', { method: 'POST', body, headers: { authorization } });

  test('commits a pending run, queues it and says where to follow it', async () => {
    const { api } = setUp(env);
    const { status, body, headers } = await post(api);
    expect([status, api.queued]).toEqual([202, [{ kind: 'ingest', runId: Number(body.id) }]]);
    expect(await api.get(headers.get('location'))).toMatchObject({ id: body.id, build: run.build, state: 'pending' });
  });

  test('retries an abandoned run', async () => {
    const { api } = setUp(env);
    const { id, links } = (await post(api)).body;
    await abandonRun(database.db, Number(id), 'the bucket answered 503', Date.now() + 3_600_000);
    expect(await api.get(links.self)).toMatchObject({ state: 'abandoned', reason: 'the bucket answered 503' });
    expect((await post(api)).body).toMatchObject({ id, state: 'pending' });
    expect(api.queued).toHaveLength(2);
  });

  test.each([
    [env, 'Bearer wrong'],
    [{ ...env, FLAKEHOUND_READ_TOKEN: 'read-secret' }, 'Bearer read-secret'],
    [env, `Basic ${btoa(':write-secret')}`],
    [env, ''],
    [{}, 'Bearer undefined'],
  ])('with %j refuses %j, and stores nothing', async (secrets, authorization) => {
    const { api } = setUp(secrets);
    expect((await post(api, undefined, authorization)).status).toBe(401);
    expect(await setUp().api.all('/v1/runs')).toEqual([]);
  });

  test.each([
    ['', 400, 'body'],
    ['{"url":', 400, 'body'],
    ['null', 400, 'body'],
    ['{}', 400, 'url'],
    ['{"url":7}', 400, 'url'],
    ['{"url":"not a URL\\u0000"}', 400, 'url'],
    [JSON.stringify({ url: prowRun({ bucket: 'another-bucket' }).url }), 400, 'url'],
    [JSON.stringify({ url: 'x'.repeat(20_000) }), 413, 'body'],
  ])('names the fault in body %#', async (body, status, parameter) => {
    expect((await post(setUp(env).api, body)).body).toMatchObject({ status, parameter });
  });
});
