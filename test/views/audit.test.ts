import { afterAll, beforeAll, expect, test } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { catchUpWithTracker } from '../../src/tasks/catch-up.js';
import { judgeDirty } from '../../src/tasks/judge.js';
import { testApp } from '../support/app.js';
import { REPO, testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { seedRuns } from '../support/seed.js';
import { FLAKY, REGRESSED, RETRIED, STOPPED, week } from '../support/week.js';

const NOW = Date.UTC(2026, 4, 20, 12);
const PARKED = { name: 'Pilot should board in a storm', message: 'the ladder swung away' };
const ELSEWHERE = 'Buoy should blink on the other platform';
const STEADY = 'Anchor should hold against the tide';

let database;
let context;
let tracker;
let unread;
const request = (path) => testApp(context).request(path);
const get = async (path) => (await request(path)).json();

/** A second job. It has skipped one flaky spec for three days, and has always left another to a third job. */
const secondJob = Array.from({ length: 10 }, (_, day) => ({
  ...{ job: 'periodic-widget-pilot', startedAt: NOW - (10 - day) * DAY, base: `main ${3 * day}` },
  passed: day < 7 && day % 3 !== 1 ? [STEADY, PARKED.name] : [STEADY],
  failed: day < 7 && day % 3 === 1 ? [PARKED] : [],
  skipped: day < 7 ? [ELSEWHERE] : [ELSEWHERE, PARKED.name],
}));

beforeAll(async () => {
  database = await createTestDatabase();
  tracker = memoryRepos(() => NOW);
  context = testContext({ db: database.db, now: () => NOW, forge: memoryForge(tracker) });
  await seedRuns(context, [
    ...week(NOW),
    ...secondJob,
    { job: 'periodic-widget-buoy', startedAt: NOW - 2 * DAY, passed: [ELSEWHERE] },
  ]);
  await judgeDirty(context, REPO);
  unread = await get('/v1/audit');
  const open = (daysAgo, title, fields = {}) =>
    tracker.openIssue(REPO, { title, createdAt: NOW - daysAgo * DAY, ...fields });
  open(2, `[Flaky test] ${FLAKY.name}`, { assignees: ['someone'] });
  open(9.5, STOPPED.name, { labels: ['kind/bug'], body: 'It failed on my PR.' });
  open(30, 'Flaky: Lighthouse should turn its lamp at dusk');
  open(4, `${PARKED.name} <script>`, { labels: ['kind/flake'], body: `Flaky: ${PARKED.name}` });
  open(1, 'e2e fails', { body: `${FLAKY.name}\n\n${FLAKY.message}` });
  open(1, `Flaky: ${STEADY}`);
  open(1, 'Support larger ships', { labels: ['kind/feature'], body: 'Berthing fails for them.' });
  expect(await catchUpWithTracker(context, undefined)).toBeNull();
});
afterAll(() => database.close());

test('a tracker that was never read is an error, not a clean bill', () => {
  expect(unread).toMatchObject({
    status: 404,
    detail: expect.stringContaining(`the issues of ${REPO} have not been read`),
  });
});

test('each open flake issue gets its status, and nothing is written', async () => {
  const { issues, duplicates, unreported, markdown } = await get('/v1/audit');
  expect(issues).toMatchObject([
    { number: 1, status: 'failing', assignees: ['someone'] },
    { number: 2, status: 'quiet', passes: 11 },
    { number: 3, status: 'unseen' },
    { number: 4, status: 'skipped', reason: expect.stringContaining('2026-05-17') },
    { number: 5, status: 'failing' },
    { number: 6, status: 'quiet', passes: 10, lastFailedAt: null },
  ]);
  expect(duplicates).toMatchObject([{ numbers: [1, 5] }]);
  expect(unreported.map(({ title }) => title)).toEqual([REGRESSED.name, RETRIED.name]);
  expect(markdown).toContain('6 open flake issues: 2 failing, 2 quiet, 1 skipped, 1 unseen.');
  expect(tracker.issues(REPO).map(({ comments }) => comments)).toEqual(Array(7).fill([]));
  expect((await get('/v1/flakes?issue=2')).items).toMatchObject([{ title: STOPPED.name, issue: { number: 2 } }]);
});

test('the quarantine list says what is skipped, but not what one job leaves to another', async () => {
  const since = new Date(NOW - 3 * DAY).toISOString();
  expect((await get('/v1/quarantine')).skipped).toMatchObject([
    { name: PARKED.name, since, issue: { number: 4, state: 'open' } },
  ]);
});

test('the backtest opens an issue only once the runs of that time prove the flake', async () => {
  const { caught, missed, extra } = await get('/v1/backtest');
  // Its first failure lies between passes, and the eighth run is its second.
  const proven = NOW - 10 * DAY + 7 * 8 * HOUR + 30 * MINUTE;
  expect(caught[0]).toMatchObject({
    number: 1,
    openedAt: new Date(proven).toISOString(),
    minutesSooner: (NOW - 2 * DAY - proven) / MINUTE,
  });
  expect(caught.map(({ number, minutesSooner }) => [number, minutesSooner > 0])).toEqual([
    [1, true],
    [2, false],
    [4, true],
    [5, true],
  ]);
  expect(missed).toMatchObject([{ number: 6, flakeId: null }]);
  expect(extra.map(({ title }) => title)).toEqual([RETRIED.name, REGRESSED.name]);
});

test.each([
  ['/audit', '2 failing, 2 quiet'],
  ['/backtest', 'Of 5 flake issues by people, Flakehound would have opened 4'],
  ['/report?branch=main', 'Healthy'],
  ['/quarantine', 'Skipped today'],
])('%s shows the same on a page', async (path, text) => {
  const page = await (await request(path)).text();
  expect(page).toContain(text);
  expect(page).not.toContain('<script>');
});

test("the service's plan asks GitHub nothing", async () => {
  const forge = {
    ...context.forge,
    tracker: (repo) => ({ ...context.forge.tracker(repo), list: expect.unreachable, read: expect.unreachable }),
  };
  const { actions } = await (await testApp({ ...context, forge }).request('/v1/plan')).json();
  expect(actions.filter(({ action }) => action === 'open').map(({ flake }) => flake.title)).toEqual([
    REGRESSED.name,
    RETRIED.name,
  ]);
});
