import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { readFlakeMarker } from '../../src/issues/marker.js';
import { DAY, HOUR } from '../../src/model/time.js';
import { queryRows } from '../../src/store/db.js';
import { followConfig } from '../../src/tasks/follow-config.js';
import { judgeDirty, markStale } from '../../src/tasks/judge.js';
import { regroupIfStale } from '../../src/tasks/regroup.js';
import { syncIssues } from '../../src/tasks/sync-issues.js';
import { testApp } from '../support/app.js';
import { REPO, testConfig, testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { seedRuns, watchJobs } from '../support/seed.js';

// One story, in order, on the database and the tracker that commit 3efc784 left.

const fixture = (name: string) => readFileSync(new URL(`../fixtures/version-1/${name}`, import.meta.url), 'utf8');
const released = JSON.parse(fixture('issues.json'));
let time = released.now + HOUR;
let database, context;
const tracker = memoryRepos(() => time);
const issueOf = (word: string) => tracker.issues(REPO).find(({ title }) => title.includes(word));
const states = () => tracker.issues(REPO).map(({ state }) => state);
const get = async (path: string) => (await testApp(context).request(path)).json();

async function sync(...runs: object[]) {
  for (const run of runs) {
    time += HOUR;
    await seedRuns(context, [{ startedAt: time - HOUR / 2, base: `at ${time}`, ...run }]);
  }
  const [repo] = context.config.repos;
  await watchJobs(context, 0, time);
  await regroupIfStale(context, repo);
  await markStale(context, REPO);
  await judgeDirty(context, REPO);
  expect(await syncIssues(context, repo, { wait: async () => {} })).toMatchObject({ error: null });
}

beforeAll(async () => {
  database = await createTestDatabase(fixture('database.sql'));
  for (const issue of released.issues) tracker.openIssue(REPO, structuredClone(issue));
  const config = testConfig({ issues: { mode: 'file', max_per_day: 50 } }, { public: true });
  context = testContext({ db: database.db, config, forge: memoryForge(tracker), now: () => time });
  await followConfig(context);
});
afterAll(() => database.close());

test('the upgrade keeps every run and failure, and files, closes and comments on nothing', async () => {
  await sync();
  time += 2 * DAY;
  await sync();
  expect(tracker.issues(REPO)).toMatchObject(released.issues.map(({ state, comments }) => ({ state, comments })));
  for (const table of ['runs', 'failures']) {
    const [{ rows }] = await queryRows(database.db, sql`select count(*)::int as rows from ${sql.identifier(table)}`);
    expect(rows).toBe(fixture('database.sql').split(`INSERT INTO public.${table} `).length - 1);
  }
});

test('each marker still leads to a flake that has an issue, also where its runs were pruned', async () => {
  for (const { number, title, body } of released.issues) {
    expect(readFlakeMarker(tracker.issue(REPO, number).body)).toBe(readFlakeMarker(body));
    const flake = await get(`/v1/flakes/${readFlakeMarker(body)}`);
    // The new rules make one flake of the two that fail in one helper.
    const numbers = /Tug|Crane/.test(title) ? ['Tug', 'Crane'].map((word) => issueOf(word).number) : [number];
    expect(numbers, title).toContain(flake.issue?.number);
  }
});

test('a flake that fails again keeps its issue, or its silence', async () => {
  const before = states();
  const pilot = { name: 'Pilot should board in a storm', message: 'the ladder swung away from the hull' };
  const flaked = [pilot, 'Buoy should blink at night', 'Dock should berth a ferry'];
  await sync(...flaked.flatMap((spec) => [1, 2].map((pr) => ({ pr, flaked: [spec] }))));
  const specs = Array.from({ length: 6 }, (_, index) => `Radio should hail harbour ${'abcdef'[index]}`);
  const radio = { job: 'periodic-widget-radio' };
  const chart = { job: 'periodic-widget-chart', result: 'failure', log: 'ERROR: the chart is invalid\n' };
  await sync({ ...radio, failed: specs }, { ...radio, passed: specs }, chart);
  expect(states()).toEqual(before);
  expect(issueOf('Pilot').body).toContain(new Date(time).toISOString().slice(0, 10));
});

test('the new rules act once a flake has failed again', async () => {
  const helper = { message: 'the control plane machines never appeared', location: 'test/e2e/helpers.go:115' };
  const { length } = states();
  await sync(
    { flaked: [{ name: 'Tug should tow a barge', ...helper }] },
    { job: 'periodic-widget-a', failed: ['Anchor should hold against the tide'] },
  );
  expect([issueOf('Tug').state, issueOf('Crane').state].sort()).toEqual(['closed', 'open']);
  expect(tracker.issues(REPO).slice(length)).toMatchObject([{ title: expect.stringContaining('Anchor') }]);
});
