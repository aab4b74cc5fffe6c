import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { readFlakeMarker } from '../../src/issues/marker.js';
import { DAY, HOUR, SECOND } from '../../src/model/time.js';
import { queryRows } from '../../src/store/db.js';
import { followConfig } from '../../src/tasks/follow-config.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { testApp } from '../support/app.js';
import { REPO, testConfig, testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';

// Each version is one story, in order, on the database and the tracker that it left.

const fixture = (version: number, name: string) =>
  readFileSync(new URL(`../fixtures/version-${version}/${name}`, import.meta.url), 'utf8');

/** What a version left, migrated but not yet judged again, an hour later. */
function useRelease(version: number) {
  const dump = fixture(version, 'database.sql');
  const { now, issues, commits = [], settings = { max_per_day: 50 } } = JSON.parse(fixture(version, 'issues.json'));
  let time = now + HOUR;
  let database, context;
  // A second passes with each write, so that the writer need not pause.
  const tracker = memoryRepos(() => (time += SECOND));
  const bucket = memoryBucket();
  const rows = (query: string) => queryRows<Record<string, string>>(database.db, sql.raw(query));
  const request = (path: string, init?: RequestInit) => testApp(context).request(path, init);

  beforeAll(async () => {
    database = await createTestDatabase(dump);
    for (const issue of issues) tracker.openIssue(REPO, structuredClone(issue));
    for (const line of commits) tracker.addCommits(...line);
    const config = testConfig({ issues: { mode: 'file', ...settings } }, { public: true });
    context = testContext({ db: database.db, config, bucket, forge: memoryForge(tracker), now: () => time });
    await followConfig(context);
    // A job is polled only while the bucket has a run of it.
    for (const { job, build, pr } of await rows("select job, build, pr from runs where state = 'ingested'"))
      bucket.put(prowRun({ job, build, pr: pr === null ? undefined : Number(pr) }).objects);
  });
  afterAll(() => database.close());

  return {
    dump,
    issues,
    tracker,
    rows,
    request,
    now: () => time,
    get: async (path: string) => (await request(path)).json(),
    issueOf: (word: string) => tracker.issues(REPO).find(({ title }) => title.includes(word)),
    states: () => tracker.issues(REPO).map(({ state }) => state),
    advance(milliseconds: number) {
      time += milliseconds;
    },
    async sync(...runs: RunDescription[]) {
      for (const run of runs) {
        time += HOUR;
        bucket.put(prowRun({ startedAt: time - HOUR / 2, base: `at ${time}`, ...run }).objects);
      }
      expect(await syncOnce(context)).toMatchObject({ ingested: runs.length, errors: [] });
    },
  };
}

type Release = ReturnType<typeof useRelease>;

async function expectNoRowLost({ dump, rows }: Release, tables: string[]) {
  for (const table of tables) {
    const written = dump.split(`INSERT INTO public.${table} `).length - 1;
    expect(await rows(`select from ${table}`), table).toHaveLength(written);
  }
}

async function expectEverythingToOpen({ rows, request }: Release) {
  const ids = async (query: string) => (await rows(query)).map(({ id }) => id);
  const flakes = await ids('select id from flakes where merged_into is null');
  const pulls = await ids(
    'select max(pr)::text as id from failures join runs on runs.id = run_id where pr is not null group by flake_id',
  );
  // One of each state and result, on each job.
  const runs = await ids('select max(id)::text as id from runs group by job, state, result');
  const branches = await ids('select distinct branch as id from runs where branch is not null');
  const onPagesToo = [
    ...['/flakes', '/failures', '/tests', '/jobs', '/runs', '/report', '/audit', '/backtest', '/quarantine'],
    ...flakes.flatMap((id) => [`/flakes/${id}`, `/failures?flake=${id}`]),
    ...branches.flatMap((branch) => [`/report?branch=${branch}`, `/quarantine?branch=${branch}`]),
    ...pulls.map((pr) => `/pulls/${REPO}/${pr}`),
    ...runs.map((id) => `/runs/${id}`),
    ...(await ids('select id::text from tests')).map((id) => `/tests/${id}`),
    ...(await ids('select name as id from jobs')).map((name) => `/jobs/${name}`),
  ];
  const paths = [
    ...['/', '/search?q=should', '/metrics', '/v1/overview'],
    ...onPagesToo.flatMap((path) => [path, `/v1${path}`]),
    ...flakes.map((id) => `/v1/flakes/${id}/explanation`),
    ...pulls.map((pr) => `/v1/check?pr=${pr}`),
  ];
  const refused = [];
  for (const path of paths) {
    const { status } = await request(path);
    if (status !== 200) refused.push(`${status} ${path}`);
  }
  expect(refused).toEqual([]);

  const { objects } = prowRun({ failed: ['Dock should berth a ferry'] });
  const [, body] = objects.find(([name]) => name.endsWith('.xml'));
  expect((await request('/v1/check', { method: 'POST', body })).status).toBe(200);
}

/** What holds for every version. `expectSameFlakes` is checked before the first sync, and after each. */
function testUpgrade(release: Release, expectSameFlakes: () => Promise<void>) {
  test('the migration keeps every row', async () => {
    const tables = new Set(release.dump.match(/(?<=^INSERT INTO public\.)\w+/gm));
    await expectNoRowLost(release, [...tables]);
  });

  test('every page and answer opens before anything is judged again', async () => {
    await expectEverythingToOpen(release);
    // A reader cannot set off the regrouping, which would hold up everyone else.
    expect((await release.get('/v1/plan')).detail).toContain('being grouped anew');
    await expectSameFlakes();
  });

  test('syncing keeps every run and failure, and files, closes, reopens and comments on nothing', async () => {
    // After a day, every verdict that can still change is judged again.
    for (const pause of [0, 2 * DAY]) {
      release.advance(pause);
      await release.sync();
      await expectSameFlakes();
    }
    expect(release.tracker.numbered(REPO)).toMatchObject(
      release.issues.map(({ state, stateReason, closedAt, comments }) => ({
        ...{ state, stateReason, closedAt },
        // The text of our comment on a PR or on a person's issue is kept up to date.
        comments: comments.map(({ id }) => ({ id })),
      })),
    );
    await expectNoRowLost(release, ['runs', 'failures']);
  });

  test('every page and answer opens afterwards', async () => {
    await expectEverythingToOpen(release);
    expect((await release.request('/v1/plan')).status).toBe(200);
  });
}

describe('what commit c92263a wrote', () => {
  const release = useRelease(2);
  /** As that commit's API gave them. */
  const flakes = JSON.parse(fixture(2, 'flakes.json'));

  testUpgrade(release, async () => {
    const { items } = await release.get('/v1/flakes?limit=100');
    expect(items.map(({ id }) => id).sort()).toEqual(flakes.map(({ id }) => id).sort());
    for (const { issue, rate, ...flake } of flakes) {
      const answer = await release.get(`/v1/flakes/${flake.id}`);
      expect(answer, flake.title).toMatchObject(flake);
      // A resolved flake's last passes leave the window as the days go by.
      if (flake.verdict !== 'resolved') expect(answer.rate, flake.title).toMatchObject(rate);
      // A follower is covered by its lead's issue, whichever of the two names it.
      const covering = flake.company.lead ? flakes.find(({ id }) => id === flake.company.lead.id).issue : issue;
      expect({ issue: answer.issue ?? answer.company.lead?.issue ?? null }, flake.title).toMatchObject({
        issue: covering,
      });
    }
  });

  test('a flake that fails again keeps its issue, and a missing backport is not pointed out twice', async () => {
    const before = release.tracker.issues(REPO).map(({ state, comments }) => [state, comments.length]);
    const anchor = { name: 'Anchor should hold against the tide', message: 'the anchor dragged' };
    const sonar = { name: 'Sonar should sound the channel', message: 'no echo came back' };
    await release.sync(
      { pr: 400, job: 'pull-widget-anchor', branch: 'release-1.0', base: 'stable', flaked: [anchor] },
      { pr: 401, job: 'pull-widget-sonar', flaked: [sonar] },
    );
    expect(release.tracker.issues(REPO).map(({ state, comments }) => [state, comments.length])).toEqual(before);
    const { id, rate } = flakes.find(({ title }) => title === sonar.name);
    expect((await release.get(`/v1/flakes/${id}`)).rate.failures).toBe(rate.failures + 1);
  });
});

describe('what commit 3efc784 wrote', () => {
  const release = useRelease(1);

  // Each marker still leads to a flake that has an issue, also where its runs were pruned.
  testUpgrade(release, async () => {
    for (const { number, title, body } of release.issues) {
      expect(readFlakeMarker(release.tracker.issue(REPO, number).body)).toBe(readFlakeMarker(body));
      const flake = await release.get(`/v1/flakes/${readFlakeMarker(body)}`);
      // The new rules make one flake of the two that fail in one helper.
      const numbers = /Tug|Crane/.test(title) ? ['Tug', 'Crane'].map((word) => release.issueOf(word).number) : [number];
      expect(numbers, title).toContain(flake.issue?.number);
    }
  });

  test('a flake that fails again keeps its issue, or its silence', async () => {
    const before = release.states();
    const pilot = { name: 'Pilot should board in a storm', message: 'the ladder swung away from the hull' };
    const flaked = [pilot, 'Buoy should blink at night', 'Dock should berth a ferry'];
    await release.sync(...flaked.flatMap((spec) => [1, 2].map((pr) => ({ pr, flaked: [spec] }))));
    const specs = Array.from({ length: 6 }, (_, index) => `Radio should hail harbour ${'abcdef'[index]}`);
    const radio = { job: 'periodic-widget-radio' };
    const chart = { job: 'periodic-widget-chart', result: 'failure', log: 'ERROR: the chart is invalid\n' };
    await release.sync({ ...radio, failed: specs }, { ...radio, passed: specs }, chart);
    expect(release.states()).toEqual(before);
    expect(release.issueOf('Pilot').body).toContain(new Date(release.now()).toISOString().slice(0, 10));
  });

  test('the new rules act once a flake has failed again', async () => {
    const helper = { message: 'the control plane machines never appeared', location: 'test/e2e/helpers.go:115' };
    const { length } = release.states();
    await release.sync(
      { flaked: [{ name: 'Tug should tow a barge', ...helper }] },
      { job: 'periodic-widget-a', failed: ['Anchor should hold against the tide'] },
    );
    expect([release.issueOf('Tug').state, release.issueOf('Crane').state].sort()).toEqual(['closed', 'open']);
    expect(release.tracker.issues(REPO).slice(length)).toMatchObject([{ title: expect.stringContaining('Anchor') }]);
  });
});
