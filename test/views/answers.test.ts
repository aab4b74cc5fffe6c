import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { serve } from '@hono/node-server';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { answer } from '../../src/http/app.js';
import { judgeDirty } from '../../src/tasks/judge.js';
import { recordingQueue, testApp } from '../support/app.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { REPO, testConfig, testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun } from '../support/prow-runs.js';
import { seedRuns } from '../support/seed.js';
import {
  FLAKY,
  MAIN_JOB,
  OWN_BUG,
  PULLS,
  REGRESSED,
  RELEASE,
  RELEASE_JOB,
  RETRIED,
  ranWith,
  STOPPED,
  week,
} from '../support/week.js';

let database;
let context;

beforeAll(async () => {
  database = await createTestDatabase();
  context = testContext({ db: database.db });
  await seedRuns(context, week(Date.now()));
  await judgeDirty(context, REPO);
});
afterAll(() => database.close());

const get = async (path, init?, over = {}) => (await testApp({ ...context, ...over }).request(path, init)).json();
const logOf = (failed, flaked = []) =>
  prowRun(ranWith(failed, flaked)).objects.find(([name]) => name.endsWith('build-log.txt'))[1];
const titles = (flakes) => flakes.map(({ title }) => title);

describe('report', () => {
  test("a release branch's regression is its alone", async () => {
    const release = await get(`/v1/report?branch=${RELEASE}`);
    expect(release).toMatchObject({
      healthy: false,
      broken: [{ title: REGRESSED.name, branch: RELEASE }],
      red: [{ run: { job: RELEASE_JOB }, flakes: [{ title: REGRESSED.name }] }],
      costliest: [],
    });
    expect(await get('/v1/report?branch=main')).toMatchObject({ healthy: true, broken: [], red: [], mergedJobs: 1 });
    expect((await get('/v1/report')).healthy).toBe(false);
  });

  test('counts what flakes cost, beside the period before', async () => {
    const { costliest, now, before, markdown, ...lists } = await get('/v1/report?branch=main&since=110h');
    expect(costliest).toMatchObject([
      { title: FLAKY.name, retests: 1, failures: 4, failuresBefore: 2, minutesLost: 120 },
      { title: STOPPED.name, retests: 0, failures: 1, minutesLost: 30 },
      { title: RETRIED.name, retests: 0, minutesLost: 0 },
    ]);
    expect(now).toMatchObject({ runs: 16, failedRuns: 6, mergedRuns: 13, retests: 1, minutesLost: 150 });
    expect(before).toMatchObject({ runs: 14, retests: 0 });
    expect(markdown).toContain(
      `\`${FLAKY.name}\` (flake ${costliest[0].id}): 1 retest and 2 hours lost, in 4 failures (2 the period before)`,
    );
    expect(lists.new.items).toEqual([]);
    expect(titles((await get('/v1/report?since=11d')).new.items)).toEqual([FLAKY.name, RETRIED.name, STOPPED.name]);
  });

  test('a period with no run still goes by the latest runs', async () => {
    expect(await get(`/v1/report?branch=${RELEASE}&since=1h`)).toMatchObject({ healthy: false, now: { runs: 0 } });
  });
});

describe('check', () => {
  test.each([
    [PULLS.flaked, false, ['flaky']],
    [PULLS.ownBug, true, ['new']],
    [PULLS.green, false, []],
  ])('PR %i', async (pr, hasNew, standings) => {
    expect(await get(`/v1/check?pr=${pr}`)).toMatchObject({
      hasNew,
      failures: standings.map((standing) => ({ standing })),
    });
  });

  test.each([
    ['a known flake', '', [FLAKY], false],
    [
      "a flaky spec's other failure",
      '',
      [{ ...FLAKY, message: 'Expected\n    <int>: 3\nto equal\n    <int>: 2', location: 'test/e2e/dock_test.go:60' }],
      true,
    ],
    ["one PR's failure, seen again", '', [OWN_BUG], true],
    ['a breakage', `?branch=${RELEASE}`, [REGRESSED], false],
    ['a breakage of a branch that it may not be from', '', [REGRESSED], true],
    ["another branch's breakage", '?branch=main', [REGRESSED], true],
    ['a green run', '', [], false],
  ])('a log with %s', async (_, query, failed, hasNew) => {
    const checked = await get(`/v1/check${query}`, { method: 'POST', body: logOf(failed) });
    expect([checked.hasNew, checked.failures.length]).toEqual([hasNew, failed.length]);
  });

  test('a failure that a rule ignores is not new', async () => {
    const config = testConfig({ rules: [{ message: 'rope', ignore: true }] });
    const checked = await get('/v1/check', { method: 'POST', body: logOf([OWN_BUG]) }, { config });
    expect(checked).toMatchObject({ hasNew: false, failures: [{ standing: 'ignored' }] });
  });

  test("a log's text mentions nobody", async () => {
    expect((await get(`/v1/check?pr=${PULLS.ownBug}`)).markdown).toMatch(
      /`` the rope @\u200boctocat tied is `too short` ``/,
    );
  });
});

test('quarantine lists the flake, and says what it left out', async () => {
  const reasons = ({ leftOut }) => Object.fromEntries(leftOut.map(({ name, reason }) => [name, reason]));
  const main = await get('/v1/quarantine');
  expect(main).toMatchObject({ branch: 'main', items: [{ name: FLAKY.name, job: MAIN_JOB }] });
  expect(reasons(main)).toEqual({
    [REGRESSED.name]: 'regression',
    [STOPPED.name]: 'quiet',
    [RETRIED.name]: 'passes-on-retry',
    [OWN_BUG.name]: 'unproven',
  });
  for (const query of [`branch=${RELEASE}`, `job=${RELEASE_JOB}`]) {
    const release = await get(`/v1/quarantine?${query}`);
    expect(release).toMatchObject({ branch: RELEASE, items: [], skip: '^$' });
    expect(reasons(release)[REGRESSED.name]).toBe('regression');
  }
});

test.each([
  ['/v1/report?branch=release-9', 404, 'release-9'],
  ['/v1/report?repo=nope/nope', 404, 'nope/nope'],
  ['/v1/report?since=2999-01-01', 400, 'since'],
  ['/v1/quarantine?branch=release-9', 404, 'release-9'],
  ['/v1/check?pr=9999', 404, 'PR 9999'],
  ['/v1/check', 400, 'no test result', 'Dear diary'],
  ['/v1/check?branch=release-9', 404, 'release-9', logOf([FLAKY])],
  ['/v1/check/failures', 400, 'not JSON', '{'],
  ['/v1/check/failures', 400, 'failures', '{"failures": [{}]}'],
])('%s is no "all clear"', async (path, status, named, body = undefined) => {
  expect(await get(path, body && { method: 'POST', body })).toMatchObject({
    status,
    detail: expect.stringContaining(named),
  });
});

test('the commands ask a server, with no configuration, and exit by its answer', async () => {
  const secret = { ...context, config: testConfig({}, { public: false }), env: { FLAKEHOUND_READ_TOKEN: 'sesame' } };
  const server = serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: (request) => answer(request, secret, recordingQueue()),
  });
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = scratchFolder();
  writeFileSync(join(folder.path, 'log.gz'), gzipSync(logOf([FLAKY, OWN_BUG])));
  const run = (args, env: object = secret.env) => runCli([...args, '--server', `${url}/`], { cwd: folder.path, env });
  try {
    const [release, main, known, fresh, locked] = await Promise.all([
      run(['report', '--branch', RELEASE, '--check']),
      run(['report', '--branch', 'main', '--check', '--json']),
      run(['check', `https://github.com/${REPO}/pull/${PULLS.flaked}/files`]),
      run(['check', 'log.gz']),
      run(['check', '1'], {}),
    ]);
    expect(release).toMatchObject({ status: 3, stdout: expect.stringContaining('### Broken') });
    expect([main.status, JSON.parse(main.stdout).healthy]).toEqual([0, true]);
    expect(known).toMatchObject({ status: 0, stdout: expect.stringContaining('/test pull-widget-e2e') });
    expect(fresh).toMatchObject({ status: 3, stdout: expect.stringContaining('2 failures, 1 of them new') });
    expect(locked).toMatchObject({ status: 1, stderr: expect.stringContaining('FLAKEHOUND_READ_TOKEN') });
  } finally {
    await new Promise((closed) => server.close(closed));
  }
  expect(await run(['check', '1'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining(`cannot reach ${url}`),
  });
  folder.remove();
});

test("check takes a run's URL for that run, on its own branch and job, whether or not it is stored", async () => {
  const server = serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: (request) => answer(request, context, recordingQueue()),
  });
  const [gcs] = await Promise.all([startFakeGcs(), once(server, 'listening')]);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const check = (run: string) => runCli(['check', run, '--server', url], { env: { GCS_ENDPOINT: gcs.url } });
  const unstored = (description) => {
    const run = prowRun(description);
    gcs.put(run.objects);
    return run.url;
  };
  try {
    const { items } = await get(`/v1/runs?pr=${PULLS.flaked}`);
    const [stored, onRelease, onMain, running] = await Promise.all([
      check(items[0].links.spyglass),
      check(unstored({ job: RELEASE_JOB, branch: RELEASE, ...ranWith([REGRESSED]) })),
      check(unstored({ job: MAIN_JOB, ...ranWith([REGRESSED]) })),
      check(unstored({ job: MAIN_JOB, result: 'running', files: { 'build-log.txt': logOf([]) } })),
    ]);
    expect(stored).toMatchObject({ status: 0, stderr: '', stdout: expect.stringContaining('/test pull-widget-e2e') });
    expect(onRelease).toMatchObject({ status: 0, stdout: expect.stringContaining('has failed every time') });
    expect(onMain).toMatchObject({ status: 3, stdout: expect.stringContaining('no excuse here') });
    expect(running).toMatchObject({ status: 4, stdout: expect.stringContaining('has not finished') });
  } finally {
    await Promise.all([gcs.close(), new Promise((closed) => server.close(closed))]);
  }
});

test('a log that stops in mid-suite is no all clear on the search page either', async () => {
  const text = 'Running Suite: Widget Suite - /src/e2e\n======\nWill run 8 of 8 specs\n••••\n';
  expect(await get('/v1/check', { method: 'POST', body: text })).toMatchObject({ answer: 'unknown' });
  expect(await get('/v1/extract', { method: 'POST', body: text })).toMatchObject({ incomplete: true });
  const page = await testApp(context).request('/search', { method: 'POST', body: new URLSearchParams({ q: text }) });
  expect(await page.text()).toContain('This log could not be read whole');
});
