import { sql } from 'drizzle-orm';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/config.js';
import type { Context } from '../../src/context.js';
import { githubForge } from '../../src/github/forge.js';
import { answer } from '../../src/http/app.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { ActionsApi } from '../../src/sources/actions/api.js';
import { sourcesFor } from '../../src/sources/index.js';
import { firstBuildAt } from '../../src/sources/prow/layout.js';
import { queryRows } from '../../src/store/db.js';
import { backfill } from '../../src/tasks/backfill.js';
import { checkActions } from '../../src/tasks/doctor/actions.js';
import { proposeActionsConfig } from '../../src/tasks/init.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { perform } from '../../src/tasks/perform.js';
import { pollFeed } from '../../src/tasks/poll.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { tick } from '../../src/tasks/tick.js';
import type { Work } from '../../src/tasks/work.js';
import { testContext, useDatabase } from '../support/context.js';
import { type FakeActions, startFakeActions } from '../support/fake-actions.js';
import { commit } from '../support/fake-actions-state.js';
import { type FakeGitHub, startFakeGitHub } from '../support/fake-github.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { prowRun } from '../support/prow-runs.js';

const [KUEUE, OPERATOR, CAPSULE] = ['example-org/kueue', 'example-org/operator', 'example-org/capsule'];
const SPEC = 'Pod groups when one pod fails should finish the group';
const PROWS = {
  [KUEUE]: { url: 'https://prow.one.test', bucket: 'gs://one' },
  [OPERATOR]: { url: 'https://prow.two.test', bucket: 'gs://two' },
};
const ON_ACTIONS = { repo: CAPSULE, actions: { workflows: ['e2e.yml'] } };
const START = Date.UTC(2026, 7, 3, 12);

const database = useDatabase();
let now: number;
let github: FakeGitHub;
let actions: FakeActions;

beforeEach(async () => {
  now = START;
  github = await startFakeGitHub({ now: () => now });
  actions = await startFakeActions({ repo: CAPSULE, github, now: () => now });
});
afterEach(() => Promise.all([github.close(), actions.close()]));

/** Both Prows have the same job, with the same build ids. */
function runsOf(repo: string) {
  const bucket = PROWS[repo].bucket.slice('gs://'.length);
  const startedAt = (pr: number) => START - DAY + pr * HOUR;
  const runOf = (pr: number) => ({ pr, startedAt: startedAt(pr), build: firstBuildAt(startedAt(pr)) });
  return [1, 2].map((pr) => prowRun({ repo, bucket, job: 'pull-e2e', flaked: [SPEC], ...runOf(pr) }));
}

function contextOf(settings: object) {
  const config = parseConfig(stringify(settings));
  function bucketAt(url: string) {
    const bucket = memoryBucket();
    bucket.put(runsOf(url === 'gs://one' ? KUEUE : OPERATOR).flatMap(({ objects }) => objects));
    return bucket;
  }
  const clock = () => now;
  const sources = sourcesFor(config, actions.env, bucketAt, clock);
  return testContext({ db: database.db, config, sources, forge: githubForge(actions.env, clock), now: clock });
}

const addRuns = (count: number, jobs = [{ name: 'E2E (v1.35)' }]) =>
  Array.from({ length: count }, (_, index) => actions.addRun({ at: START - DAY + index * MINUTE, jobs }));

test('two Prows and an Actions repo backfill, and a downstream flake shows its upstream issue', async () => {
  const context = contextOf({
    prow: PROWS[KUEUE],
    repos: [
      { repo: KUEUE, jobs: ['pull-*'] },
      { repo: OPERATOR, jobs: ['pull-*'], prow: PROWS[OPERATOR], upstream: KUEUE },
      ON_ACTIONS,
    ],
  });
  github.openIssue(KUEUE, { title: `[Flaky test] ${SPEC}` });
  addRuns(1);
  expect(await backfill(context, { since: START - 2 * DAY })).toMatchObject({ ingested: 5, left: [], unlisted: [] });

  const get = (path: string) => answer(new Request(`http://localhost${path}`), context, { send: async () => {} });
  const list = async (path: string) => (await (await get(path)).json()).items;
  const hosts = async (repo: string) =>
    (await list(`/v1/runs?repo=${repo}`)).map(({ links }) => new URL(links.spyglass).host);
  expect(await Promise.all([KUEUE, OPERATOR, CAPSULE].map(hosts))).toEqual([
    ['prow.one.test', 'prow.one.test'],
    ['prow.two.test', 'prow.two.test'],
    ['github.com'],
  ]);
  const [[origin], [downstream]] = await Promise.all([KUEUE, OPERATOR].map((repo) => list(`/v1/flakes?repo=${repo}`)));
  expect(origin).toMatchObject({ upstream: null, rate: { failures: 2 } });
  expect(downstream.upstream).toMatchObject({ issue: { repo: KUEUE, number: 1 }, flake: { id: origin.id } });

  const jobs = await list('/v1/jobs');
  expect(jobs.map(({ name }) => name).sort()).toEqual(['e2e / E2E (v1.35)', 'pull-e2e', 'pull-e2e']);
  for (const { links, repo } of jobs) {
    const [self, page] = [links.self, links.page].map((url) => url.replace('http://localhost', ''));
    expect([(await (await get(self)).json()).repo, (await get(page)).status]).toEqual([repo, 200]);
  }
  const [one, two] = await Promise.all([KUEUE, OPERATOR].map((repo) => acceptRun(context, runsOf(repo)[0].url)));
  expect([one.build, one.state, two.state]).toEqual([two.build, 'ingested', 'ingested']);
  expect(one.id).not.toBe(two.id);
  expect(github.writes()).toEqual([]);
});

test('backfill waits for the rate limit, says so, and leaves the poller nothing to list again', async () => {
  actions.settings.rateLimit = 20;
  addRuns(15);
  const context = contextOf({ repos: [ON_ACTIONS] });
  const notices: string[] = [];
  const options = {
    since: START - 2 * DAY,
    concurrency: 1,
    onNotice: (notice: string) => notices.push(notice),
    async wait(ms: number) {
      now += ms;
    },
  };
  expect(await backfill(context, options)).toMatchObject({ ingested: 15, left: [], unlisted: [] });
  expect(actions.seen.overLimit).toBe(0);
  expect(notices[0]).toBe('Waiting for the rate limit until 2026-08-03 13:00 UTC.');

  now += HOUR;
  actions.seen.requests.length = 0;
  expect(await pollFeed(context, context.sources[0], 'e2e.yml')).toEqual([]);
  expect(actions.seen.requests).toHaveLength(1);
});

const stored = (state: string) =>
  queryRows<{ job: string; build: string }>(
    database.db,
    sql`select job, build from runs where state = ${state} order by started_at desc`,
  );

test('each sync keeps what its requests bought, newest first, until all is read', async () => {
  actions.settings.rateLimit = 40;
  const newestFirst = addRuns(45)
    .map(({ jobs }) => String(jobs[0].id))
    .reverse();
  const read: string[][] = [];
  for (let pass = 0; pass < 5; pass++, now += HOUR + MINUTE) {
    // A process of its own remembers nothing.
    actions.env.GITHUB_TOKEN = `pass-${pass}`;
    const { ingested, pending } = await syncOnce(contextOf({ repos: [ON_ACTIONS] }));
    expect(ingested + pending + (read.at(-1)?.length ?? 0)).toBe(45);
    read.push((await stored('ingested')).map(({ build }) => build));
  }
  expect(read[0].length).toBeGreaterThan(5);
  expect(newestFirst.slice(0, 20)).toEqual(expect.arrayContaining(read[0]));
  expect([read.at(-1), actions.seen.overLimit]).toEqual([newestFirst, 0]);
});

test('a poll that has to wait for the rate limit is no error of a sync', async () => {
  actions.settings.rateLimit = 5;
  addRuns(1);
  expect(await syncOnce(contextOf({ repos: [ON_ACTIONS] }))).toMatchObject({ jobs: 1, ingested: 0, errors: [] });
});

test('a run whose jobs answer 502 holds up no other, and is read once they do', async () => {
  const [, hidden] = addRuns(3);
  hidden.hidesJobs = true;
  const context = contextOf({ repos: [ON_ACTIONS] });
  expect(await syncOnce(context)).toMatchObject({
    ingested: 2,
    errors: [expect.stringMatching(/1 run could not be read.*502/)],
  });
  expect(await stored('pending')).toEqual([{ job: 'e2e.yml', build: `${hidden.id}.1` }]);
  hidden.hidesJobs = false;
  expect(await syncOnce(context)).toMatchObject({ ingested: 1, errors: [] });
  expect(await stored('pending')).toEqual([]);
});

test('such a run leaves open only the answers that it may bear on', async () => {
  const pull = (number: number) => ({ number, owner: 'ada', branch: `fix-${number}`, sha: commit(number) });
  const add = (hours: number, spec = {}) =>
    actions.addRun({ at: START - hours * HOUR, jobs: [{ name: 'a' }], ...spec });
  add(9);
  add(8, { hidesJobs: true });
  add(7, { pull: pull(1) });
  add(6, { pull: { ...pull(1), sha: commit('pushed') }, hidesJobs: true });
  add(5, { pull: pull(2) });
  const context = contextOf({ repos: [ON_ACTIONS] });
  async function answers() {
    await syncOnce(context);
    const get = (path: string) => answer(new Request(`http://localhost/v1/${path}`), context, { send: async () => {} });
    const paths = [`pulls/${CAPSULE}/1`, `pulls/${CAPSULE}/2`, `report?repo=${CAPSULE}&branch=main`];
    return Promise.all(paths.map(async (path) => (await (await get(path)).json()).answer));
  }
  expect(await answers()).toEqual(['unknown', 'yes', 'unknown']);
  add(1);
  expect(await answers()).toEqual(['unknown', 'yes', 'yes']);
});

test('a job that is stored under an earlier name is not read again', async () => {
  addRuns(1);
  const context = contextOf({ repos: [ON_ACTIONS] });
  await syncOnce(context);
  await database.db.execute(
    sql`with jobs as (update jobs set name = 'e2e / old'), runs as (update runs set job = 'e2e / old') delete from dropped_runs`,
  );
  expect(await syncOnce(context)).toMatchObject({ ingested: 0, errors: [] });
});

/** The schedule's beats, without judging. */
async function serve(context: Context, beats: number) {
  const waiting: Work[] = [];
  const queue = { send: async (work: Work[]) => void waiting.push(...work.filter(({ kind }) => kind !== 'settle')) };
  for (let beat = 0; beat < beats; beat++, now += MINUTE) {
    await tick(context, queue);
    for (let work = waiting.shift(); work; work = waiting.shift()) await perform(context, queue, work);
  }
}

test('an idle repo of ten workflows takes fewer than 100 requests an hour, also over midnight', async () => {
  now = START + 11.5 * HOUR;
  for (let index = 0; index < 10; index++)
    actions.addRun({ at: START, workflow: `w${index}.yml`, jobs: [{ name: 'a' }] });
  const context = contextOf({ repos: [{ repo: CAPSULE, actions: { workflows: ['*.yml'] } }] });
  await serve(context, 1);
  expect(await stored('ingested')).toHaveLength(10);
  actions.seen.requests.length = 0;
  await serve(context, 60);
  expect(actions.seen.requests.length).toBeGreaterThan(60);
  expect(actions.seen.requests.length).toBeLessThan(80);
});

test('after the clock steps back, new workflows are found, and runs that were due are read', async () => {
  const [hidden] = addRuns(1);
  hidden.hidesJobs = true;
  const context = contextOf({ repos: [{ repo: CAPSULE, actions: { workflows: ['*.yml'] } }] });
  await serve(context, 1);
  now -= 5 * HOUR;
  hidden.hidesJobs = false;
  actions.addRun({ at: now - HOUR, workflow: 'new.yml', jobs: [{ name: 'a' }] });
  await serve(context, 1);
  expect((await stored('ingested')).map(({ job }) => job)).toEqual(['new / a', 'e2e / E2E (v1.35)']);
});

test('init makes a configuration from a run, and doctor names a permission that it lacks', async () => {
  const pull = { number: 1, owner: 'ada', branch: 'fix', sha: commit(1) };
  const run = actions.addRun({ at: START, pull, jobs: [{ name: 'a' }] });
  const { text, jobs } = await proposeActionsConfig(new ActionsApi(actions.env, CAPSULE, Date.now), run.id);
  const [repo] = parseConfig(text).repos;
  expect([repo.repo, repo.actions.workflows, jobs]).toEqual([CAPSULE, ['e2e.yml'], ['e2e / a']]);

  async function troubles(permissions: string[], settings = repo.actions) {
    actions.settings.permissions = permissions;
    const findings = await checkActions({ ...actions.env, GITHUB_TOKEN: `${permissions}.` }, CAPSULE, settings);
    return findings.filter(({ status }) => status !== 'ok').map(({ status, what }) => `${status}: ${what}`);
  }
  expect(await troubles(['actions', 'checks', 'pull_requests'])).toEqual([]);
  expect(await troubles(['actions', 'pull_requests'])).toEqual([expect.stringMatching(/^note: .*checks=read/)]);
  expect(await troubles(['actions'])).toEqual([expect.stringMatching(/^failed: .*pull_requests=read/)]);
  expect(await troubles([])).toEqual([expect.stringMatching(/^failed: .*actions=read/)]);
  expect(await troubles(['actions'], { ...repo.actions, workflows: ['ci.yml'] })).toEqual([
    expect.stringMatching(/^failed: no workflow/),
  ]);
});

test('doctor asks a fine-grained token for nothing that it cannot have, and says what the repo needs', async () => {
  const jobs = Array.from({ length: 18 }, (_, index) => ({ name: `leg ${index}` }));
  // Twenty runs an hour, of twenty requests each.
  for (let index = 1; index <= 120; index++) actions.addRun({ at: Date.now() - index * 3 * MINUTE + 9000, jobs });
  async function findings(rateLimit: number) {
    actions.settings.rateLimit = rateLimit;
    const env = { ...actions.env, GITHUB_TOKEN: `github_pat_${rateLimit}` };
    return checkActions(env, CAPSULE, { workflows: ['*'], branches: [] });
  }
  const [annotations, budget] = (await findings(5000)).slice(-2);
  expect(`${annotations.what} ${annotations.mend}`).toMatch(/^a fine-grained token cannot(?!.*Checks)/);
  expect(budget.what).toMatch(/needs about 466 requests an hour, of the 4500 .* 34 hours/);
  expect((await findings(500)).at(-1).status).toBe('failed');
});
