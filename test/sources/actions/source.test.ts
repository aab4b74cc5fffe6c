import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { type ListedRun, RateLimitError, RefusedError } from '../../../src/model/source.js';
import { DAY, HOUR, MINUTE } from '../../../src/model/time.js';
import { ActionsApi } from '../../../src/sources/actions/api.js';
import { noting } from '../../../src/sources/actions/log.js';
import { actionsSource } from '../../../src/sources/actions/source.js';
import { parseActionsUrl } from '../../../src/sources/actions/urls.js';
import { testConfig } from '../../support/context.js';
import { type FakeActions, startFakeActions } from '../../support/fake-actions.js';
import {
  commit,
  type FakeRun,
  type JobSpec,
  type PullSpec,
  type RunSpec,
  zipOf,
} from '../../support/fake-actions-state.js';

const NOW = Date.UTC(2026, 7, 3, 12);
const FEED = { name: 'e2e.yml', place: '' };
const FAILING = readFileSync(
  new URL('../../extract/fixtures/generated/g2-default-it/build-log.txt', import.meta.url),
  'utf8',
);
const junit = (name: string) =>
  `<testsuite name="s"><testcase name="${name}"><failure message="boom">boom</failure></testcase></testsuite>`;
const fork = { number: 7, owner: 'Ada', branch: 'main', sha: commit('head') };

let fake: FakeActions;
let source: ReturnType<typeof actionsSource>;
let now: number;
let repo: string;

beforeEach(async () => {
  now = NOW;
  repo = `example-org/widget-${randomBytes(4).toString('hex')}`;
  fake = await startFakeActions({ repo, now: () => now });
  source = actionsSource(new ActionsApi(fake.env, repo, () => now), { workflows: ['e2e*'], branches: ['release*'] });
});
afterEach(async () => {
  expect(fake.seen.leakedTokens).toBe(0);
  await fake.close();
});

const list = (cursor: string | null = null, earlier: string | null = null) =>
  source.list(FEED, { since: now - 14 * DAY, now, cursor, earlier });
async function expand(bundles: ListedRun[]) {
  const found = await Promise.all(
    bundles.map((bundle) => source.inspect(bundle, { now, hintedAt: now, patient: true })),
  );
  return found.flatMap((inspection) => (inspection.is === 'bundle' ? inspection.runs : []));
}
const listJobs = async () => expand((await list()).runs);
const addMany = (count: number, from: number, spec: Partial<RunSpec> = {}) =>
  Array.from({ length: count }, (_, index) => addRun([], { at: from + index * 500, ...spec }));
const addRun = (jobs: JobSpec[], spec: Partial<RunSpec> = {}) => fake.addRun({ at: NOW - DAY, jobs, ...spec });

async function addressOf(run: FakeRun, index = 0) {
  const [address] = await source.resolve(`https://github.com/${repo}/actions/runs/${run.id}/job/${run.jobs[index].id}`);
  return address;
}
const inspect = async (run: FakeRun, index = 0) =>
  source.inspect(await addressOf(run, index), { now, hintedAt: now, patient: true });

async function read(run: FakeRun, index = 0) {
  const ready = await inspect(run, index);
  if (ready.is !== 'ready') throw new Error(ready.reason);
  const extraction = await ready.extract([]);
  return { ...ready.facts, ...extraction, names: extraction.failures.map(({ name }) => name) };
}

describe('listing', () => {
  test('finds the workflows that the globs match', async () => {
    for (const workflow of ['e2e.yml', 'e2e-arm.yaml', 'lint.yml']) addRun([], { workflow });
    expect((await source.discover()).map(({ name }) => name)).toEqual(['e2e.yml', 'e2e-arm.yaml']);
  });

  test('lists each execution once, and no job that never ran', async () => {
    const run = addRun([
      { name: 'a', conclusion: 'failure' },
      { name: 'b', conclusion: 'failure' },
      { name: 'c', conclusion: 'skipped' },
      { name: 'd', conclusion: 'action_required' },
    ]);
    fake.rerun(run, NOW - HOUR, [{ name: 'a' }]);
    expect((await listJobs()).map(({ job, startedAt }) => [job, startedAt > NOW - HOUR])).toEqual([
      ['e2e / a', false],
      ['e2e / b', false],
      ['e2e / a', true],
    ]);
  });

  test('lists a run once it has finished, and then spends nothing on it', async () => {
    const run = addRun([{ name: 'a' }], { running: true });
    const first = await list();
    expect(first.runs).toEqual([]);
    run.running = false;
    const second = await list(first.cursor);
    expect(second.runs).toHaveLength(1);
    const { charged } = fake.seen;
    expect((await list(second.cursor)).runs).toEqual(second.runs);
    expect(fake.seen.charged).toBe(charged);
  });

  test('finds the re-run of a run that is older than the lookback, at two more requests an hour', async () => {
    const old = addRun([{ name: 'a', conclusion: 'failure' }], { at: NOW - 25 * DAY });
    addMany(250, NOW - 20 * DAY);
    let listing = await list();
    expect(listing.runs).toEqual([]);
    fake.rerun(old, NOW, [{ name: 'a' }]);
    fake.seen.requests.length = 0;
    for (let poll = 0; poll < 4; poll++) {
      now += 15 * MINUTE;
      listing = await list(listing.cursor);
    }
    expect(fake.seen.requests).toHaveLength(4 + 2);
    expect((await expand(listing.runs)).map(({ build }) => Number(build))).toEqual(old.jobs.map(({ id }) => id));
  });

  test('reads back to a run that was still going, however many have come since', async () => {
    const slow = addRun([{ name: 'a' }], { at: NOW - HOUR, running: true });
    addMany(110, NOW - 30 * MINUTE, { event: 'issue_comment' });
    const { cursor } = await list();
    slow.running = false;
    now += MINUTE;
    expect((await list(cursor)).runs.map(({ build }) => build)).toEqual([`${slow.id}.1`]);
  });

  test('lists the jobs of a large run in short pages', async () => {
    addRun(Array.from({ length: 70 }, (_, index) => ({ name: `leg ${index}` })));
    expect(await listJobs()).toHaveLength(70);
  });

  test('numbers the jobs that share a name, so that only a re-run can clear a failure', async () => {
    const leg = (name: string, conclusion: JobSpec['conclusion']) => ({ name: 'x'.repeat(100) + name, conclusion });
    const run = addRun([leg('a', 'success'), leg('b', 'failure')]);
    fake.rerun(run, NOW - 3 * HOUR, [leg('b', 'failure'), leg('a', 'success')]);
    fake.rerun(run, NOW - 2 * HOUR, [leg('b', 'success')]);
    const legOf = (build: string) => run.jobs.find(({ id }) => String(id) === build).name.at(-1);
    const numbered = (await listJobs()).map(({ job, build }) => legOf(build) + job.slice('e2e / '.length + 100));
    expect(numbered).toEqual(['a #2', 'b', 'b', 'a #2', 'b']);
  });

  test("a push to a PR's branch is another job than the run of its merge", async () => {
    const pull = { ...fork, owner: 'example-org', branch: 'fix' };
    for (const spec of [{ pull, event: 'push' }, { pull }, {}]) addRun([{ name: 'a' }], spec);
    expect((await listJobs()).map(({ job }) => job)).toEqual(['e2e / a (push)', 'e2e / a', 'e2e / a']);
  });

  test.each([false, true])('reaches past 1,000 runs; every list is capped: %s', async (capsEveryList) => {
    Object.assign(fake.settings, { capsEveryList, isIndexed: () => capsEveryList });
    addRun([{ name: 'oldest' }], { at: NOW - 2 * DAY });
    for (let index = 0; index < 1050; index++) addRun([], { at: NOW - DAY + index * 500, event: 'issue_comment' });
    expect((await expand((await list(null, (await list()).cursor)).runs)).map(({ job }) => job)).toEqual([
      'e2e / oldest',
    ]);
  });

  test('stops short of the rate limit, keeps the newest pages, and says how long to wait for the others', async () => {
    fake.settings.rateLimit = 6;
    const all = addMany(250, NOW - DAY).map(({ id }) => `${id}.1`);
    const first = await list();
    expect(first.hasMore).toBe(true);
    const error = await list(null, first.cursor).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RateLimitError);
    expect(error.waitMs).toBeGreaterThanOrEqual(HOUR);
    now += error.waitMs;
    const second = await list(null, first.cursor);
    expect([...new Set([...first.runs, ...second.runs].map(({ build }) => build))]).toEqual(all.toReversed());
    expect([second.hasMore, fake.seen.overLimit]).toEqual([false, 0]);
  });

  test('the repos of one token share its budget', async () => {
    fake.settings.rateLimit = 5;
    await source.discover();
    await expect(new ActionsApi(fake.env, 'example-org/other', () => now).workflows()).rejects.toThrow(
      /nearly used up/,
    );
    expect(fake.seen.requests).toHaveLength(1);
  });

  test.each([
    ['is nearly spent', 5],
    ['is spent', 0],
  ])('pauses when the limit %s, though by our clock its reset has passed', async (_, rateLimit) => {
    fake.settings.rateLimit = rateLimit;
    const ahead = new ActionsApi(fake.env, repo, () => now + 2 * HOUR);
    for (let tries = 0; tries < 3; tries++) await ahead.workflows().catch(() => {});
    expect(fake.seen.requests).toHaveLength(1);
  });

  test('names the permission that is missing', async () => {
    fake.settings.permissions = [];
    const error = await source.discover().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RefusedError);
    expect(error.message).toContain('actions=read');
  });
});

describe('what a run tested', () => {
  const sha = commit('tip');
  const merged = { base: sha, pulls: [] };
  const ofFork = [{ number: 7, sha: fork.sha, author: 'ada', lacksSecrets: true }];
  test.each<[string, Partial<RunSpec>, object]>([
    ['a push to the default branch', { sha }, { type: 'postsubmit', branch: 'main', ...merged }],
    [
      'a push to a release branch',
      { sha, branch: 'release-1' },
      { type: 'postsubmit', branch: 'release-1', ...merged },
    ],
    ['a schedule', { sha, event: 'schedule' }, { type: 'periodic', ...merged }],
    ["a fork's main", { pull: fork }, { type: 'presubmit', branch: 'main', base: commit('base'), pulls: ofFork }],
    ['a PR checked out at its head', { pull: fork, base: null }, { base: null, pulls: ofFork }],
    ['a backport', { pull: { ...fork, base: 'release-1' } }, { branch: 'release-1' }],
    ["a push to a PR's branch", { event: 'push', pull: { ...fork, branch: 'fix' } }, { type: 'presubmit' }],
    [
      'the merge queue',
      { sha, event: 'merge_group', branch: `gh-readonly-queue/release/1/pr-9-${commit('base')}` },
      { type: 'batch', branch: 'release/1', base: commit('base'), pulls: [{ number: 9, sha }] },
    ],
  ])('%s', async (_, spec, want) => {
    expect(await read(addRun([{ name: 'a' }], spec))).toMatchObject({ ...want, repo, access: 'public' });
  });

  test.each<Partial<RunSpec>>([
    { branch: 'v1.2.3' },
    { event: 'issue_comment' },
    { event: 'workflow_dispatch' },
    { event: 'pull_request', branch: 'main' },
  ])('is no evidence: %o', async (spec) => {
    expect(await inspect(addRun([{ name: 'a' }], spec))).toMatchObject({ is: 'foreign' });
  });

  test.each([
    ['release-notes-tool', 'presubmit'],
    ['main', 'postsubmit'],
  ])('a push to %s, from which a PR is open, is a %s', async (branch, type) => {
    const pull = { ...fork, owner: 'example-org', branch };
    expect((await read(addRun([{ name: 'a' }], { event: 'push', pull }))).type).toBe(type);
  });

  test('by default, only a branch that is named for a version is a release branch', () => {
    const { branches } = testConfig({ actions: { workflows: ['e2e.yml'] } }).repos[0].actions;
    const names = ['release-1.2', 'release-v2', 'release/2.x', 'release-notes-tool', 'release-please--branches--main'];
    expect(names.filter((name) => picomatch.isMatch(name, branches))).toEqual(names.slice(0, 3));
  });

  test('a PR has the same author in the merge queue', async () => {
    addRun([], { pull: fork });
    const branch = `gh-readonly-queue/main/pr-7-${commit('base')}`;
    expect((await read(addRun([{ name: 'a' }], { event: 'merge_group', branch }))).pulls[0].author).toBe('ada');
  });

  const inRepo = { owner: 'example-org', author: 'Ada' };
  test.each<[string, Partial<PullSpec>, Record<string, string> | null, string[]]>([
    ['a branch of the repo', inRepo, null, ['canPush']],
    ["Dependabot's branch", { ...inRepo, author: 'dependabot[bot]' }, null, ['lacksSecrets']],
    ["a maintainer's fork", {}, { ada: 'write' }, ['canPush', 'lacksSecrets']],
    ["a reader's fork", { association: 'COLLABORATOR' }, {}, ['lacksSecrets']],
    [
      "a collaborator's fork, if GitHub tells no more",
      { association: 'COLLABORATOR' },
      null,
      ['canPush', 'lacksSecrets'],
    ],
    ["a member's fork, if GitHub tells no more", { association: 'MEMBER' }, null, ['lacksSecrets']],
  ])('what is known of a PR from %s', async (_, pull, collaborators, facts) => {
    fake.settings.collaborators = collaborators;
    const { pulls } = await read(addRun([{ name: 'a' }], { pull: { ...fork, ...pull } }));
    expect(Object.keys(pulls[0])).toEqual(['number', 'sha', 'author', ...facts]);
  });

  test('one branch that heads two PRs in turn', async () => {
    const early = addRun([{ name: 'a' }], { at: NOW - 5 * DAY, pull: fork });
    addRun([], { at: NOW - 4 * DAY, pull: { ...fork, sha: commit('pushed'), closedAt: NOW - 3 * DAY } });
    const late = addRun([{ name: 'a' }], { pull: { ...fork, number: 8 } });
    expect([(await read(early)).pulls[0].number, (await read(late)).pulls[0].number]).toEqual([7, 8]);
  });

  test("a PR's own output cannot name the base", async () => {
    const output = `HEAD is now at 1234567 Merge ${fork.sha} into ${commit('other')}`;
    expect((await read(addRun([{ name: 'a', output }], { pull: fork }))).base).toBe(commit('base'));
  });

  test("a private repo's runs are private", async () => {
    fake.settings.isPrivate = true;
    expect((await read(addRun([{ name: 'a' }]))).access).toBe('private');
  });
});

describe('how a job ended', () => {
  const late = ['The job has exceeded the maximum execution time of 30m0s'];

  test('a timeout is a failure, and any other cancellation is void', async () => {
    const run = addRun([
      { name: 'late', conclusion: 'cancelled', annotations: late },
      { name: 'stopped', conclusion: 'cancelled', annotations: ['The strategy configuration was canceled'] },
      { name: 'failed', conclusion: 'failure', output: FAILING },
    ]);
    expect(await read(run, 0)).toMatchObject({ result: 'failure', jobError: { kind: 'timeout' } });
    expect(await read(run, 1)).toMatchObject({ result: 'aborted' });
    const failed = await read(run, 2);
    expect(failed).toMatchObject({ result: 'failure', jobError: null, incomplete: false });
    expect(failed.names.length).toBeGreaterThan(0);
    fake.settings.permissions = ['actions'];
    expect(await read(run, 0)).toMatchObject({ result: 'aborted' });
  });

  test("a job that only collects the others' results is void", async () => {
    const run = addRun([
      { name: 'e2e', conclusion: 'failure', output: FAILING },
      { name: 'all green', conclusion: 'failure', after: 11, minutes: 0.1 },
    ]);
    expect((await read(run, 1)).result).toBe('aborted');
  });

  test.each([
    ['lint', 'pkg/cart/cart.go:9:2: undefined: total', 'failure'],
    ['all lint', 'README.md:3 MD013 The line is too long', 'failure'],
    ['gofmt', '', 'failure'],
    ['ci', 'Some of the required jobs failed', 'aborted'],
    ['status', 'e2e: failure', 'aborted'],
  ])('a short job "%s" that prints "%s" just after another failed is stored as: %s', async (name, output, result) => {
    const run = addRun([
      { name: 'e2e', conclusion: 'failure', output: FAILING },
      { name, output, conclusion: 'failure', after: 10.1, minutes: 0.5 },
    ]);
    expect((await read(run, 1)).result).toBe(result);
  });

  test('a job that is cancelled after its own step failed is a failure', async () => {
    const output = 'cart.go:9:2: undefined: total\n##[error]Process completed with exit code 1.';
    const run = addRun([
      { name: 'failed first', conclusion: 'cancelled', output, steps: ['failure', 'cancelled'] },
      { name: 'stopped first', conclusion: 'cancelled', output, steps: ['cancelled', 'failure'] },
    ]);
    expect(await read(run, 0)).toMatchObject({ result: 'failure', jobError: { kind: 'build' } });
    expect(await read(run, 1)).toMatchObject({ result: 'aborted' });
  });

  test('a second failed step is kept beside the failed tests, unless it was allowed to fail', async () => {
    const output = `${FAILING}##[error]Process completed with exit code 1.\n##[group]Run make verify\nerror: stale CRDs`;
    const run = addRun([
      { name: 'both', conclusion: 'failure', output, steps: ['success', 'failure', 'failure'] },
      { name: 'excused', conclusion: 'failure', output, steps: ['success', 'failure', 'success'] },
    ]);
    expect((await read(run, 0)).jobError).toEqual({ kind: 'other', message: 'error: stale CRDs' });
    expect((await read(run, 1)).jobError).toBeNull();
  });

  test.each(['expired', 'missing'] as const)('a log that is %s blames nothing, and says so', async (log) => {
    expect(await read(addRun([{ name: 'a', conclusion: 'failure', log }]))).toMatchObject({
      result: 'failure',
      incomplete: true,
      jobError: null,
      warnings: [expect.stringMatching(/read only in part: .*log/)],
    });
  });

  test.each([
    [undefined, ['actions', 'checks']],
    [undefined, ['actions']],
    ['missing', ['actions', 'checks']],
    ['missing', ['actions']],
  ] as const)(
    'a lost runner is the cause, with its log cut or %s, and the permissions %s',
    async (log, permissions) => {
      fake.settings.permissions = [...permissions];
      const { jobError } = await read(addRun([{ name: 'a', losesRunner: true, output: 'error: retrying', log }]));
      expect(jobError).toEqual({ kind: 'pod', message: 'The runner lost communication with the server.' });
    },
  );

  test('the log of a job that just ended is waited for', async () => {
    const run = addRun([{ name: 'a', log: 'missing' }], { at: NOW - 11 * MINUTE });
    expect(await inspect(run)).toMatchObject({ is: 'awaited' });
  });

  test('seven jobs of a fork cost eleven requests', async () => {
    addRun(
      Array.from({ length: 7 }, (_, index) => ({ name: `job ${index}` })),
      { pull: fork },
    );
    const runs = await listJobs();
    await Promise.all(runs.map((run) => source.inspect(run, { now, hintedAt: now, patient: true })));
    expect(fake.seen.requests).toHaveLength(11);
  });
});

describe('artifacts', () => {
  const uploading = async (name: string, test: string, more = {}): Promise<JobSpec> => ({
    name,
    conclusion: 'failure',
    artifacts: [{ name: 'results', body: await zipOf({ 'out/a.xml': junit(test), 'pom.xml': '<project/>' }), ...more }],
  });

  test('go to the job that uploaded them, though two attempts use one name', async () => {
    const run = addRun([await uploading('a', 'first'), await uploading('b', 'other')]);
    fake.rerun(run, NOW - HOUR, [await uploading('a', 'second')]);
    const names = [0, 1, 3].map(async (index) => (await read(run, index)).names);
    expect(await Promise.all(names)).toEqual([['first'], ['other'], ['second']]);
  });

  test('with no id in the log, go by times and names, or are left unread', async () => {
    const run = addRun([
      await uploading('e2e (1.34)', 'old', { unlogged: true, name: 'junit-1.34' }),
      await uploading('e2e (1.35)', 'new', { unlogged: true, name: 'junit-1.35' }),
      { name: 'lint' },
    ]);
    expect((await read(run, 1)).names).toEqual(['new']);
    expect(await read(run, 2)).toMatchObject({ names: [], incomplete: false });
    const twins = addRun([
      await uploading('a', 'x', { unlogged: true }),
      await uploading('b', 'y', { unlogged: true }),
    ]);
    expect(await read(twins)).toMatchObject({ names: [], incomplete: true, jobError: null });
  });

  test.each([
    ['junit-linux-amd64', 2 ** 20, true],
    ['e2e-logs', 2 ** 20, true],
    ['ubuntu-24.04', 2000, true],
    ['test-binaries', 2000, false],
    ['widget-linux-amd64', 2 ** 20, false],
  ])("a green job's %s of %i bytes is fetched: %s", async (name, size, isFetched) => {
    const job = await uploading('a', 't', { name, size });
    const run = addRun([{ ...job, conclusion: 'success' }, job]);
    expect(await read(run, 0)).toMatchObject({ hasTestOutput: isFetched, incomplete: false });
    expect((await read(run, 1)).names).toEqual(['t']);
  });

  test('may be a file that is not zipped', async () => {
    const file = { name: 'junit.xml', type: 'application/xml', body: Buffer.from(junit('plain')) };
    expect((await read(addRun([await uploading('a', '', file)]))).names).toEqual(['plain']);
  });

  const flipped = async () => {
    const body = await zipOf({ 'junit.xml': junit('t').repeat(3) }, 0);
    return body.with(Buffer.from(body).indexOf('boom'), 0x41);
  };
  test.each<[RegExp, () => Promise<object>]>([
    [/broken zip/, async () => ({ body: Buffer.from('not a zip at all, whatever its type says') })],
    [/broken zip/, async () => ({ body: (await zipOf({ 'junit.xml': junit('t') })).subarray(0, 100) })],
    [/broken zip/, async () => ({ body: await flipped() })],
    [/expired/, async () => ({ expired: true })],
    [/larger than 1 GiB/, async () => ({ size: 2 ** 31 })],
    [/larger than GitHub said/, async () => ({ size: 10, body: new Uint8Array(9 * 2 ** 20) })],
  ])("the log is still read, and the run says that an artifact's fault is: %s", async (why, fault) => {
    const run = await read(addRun([{ ...(await uploading('a', 't', await fault())), output: FAILING }]));
    expect(run).toMatchObject({ incomplete: true, warnings: [expect.stringMatching(why)] });
    expect(run.names.length).toBeGreaterThan(0);
    expect(run.names).not.toContain('t');
  });

  test('that a re-run of all jobs took away are missed', async () => {
    const run = fake.rerun(addRun([await uploading('a', 't')]), NOW - HOUR, [{ name: 'a' }]);
    expect(await read(run)).toMatchObject({ incomplete: true, jobError: null });
  });

  test('of a large one only the reports are fetched, with renewed URLs', async () => {
    const body = await zipOf({ 'junit.xml': junit('deep'), 'cluster.tar': new Uint8Array(12 * 2 ** 20) }, 0);
    const run = addRun([await uploading('a', '', { body })]);
    fake.settings.usesOfSignedUrl = 2;
    expect((await read(run)).names).toEqual(['deep']);
    expect(fake.seen.bytesServed).toBeLessThan(3 * 2 ** 20);
    fake.settings.honoursRanges = false;
    expect(await read(run)).toMatchObject({ names: [], incomplete: true });
  });

  test("are among a run's files, beside its log", async () => {
    const address = await addressOf(addRun([await uploading('a', 't')]));
    const names = [];
    for await (const { name } of source.files(address)) names.push(name);
    expect(names).toEqual(['job.log', 'artifacts/results/out/a.xml', 'artifacts/results/pom.xml']);
    expect(String(await buffer(await source.open(address, names[1])))).toBe(junit('t'));
    expect(await source.open(address, 'other')).toBeNull();
  });
});

test("a log's marks are found however it is cut into chunks", async () => {
  const text = Buffer.from(`é\nHEAD is now at 1a2b3c4 Merge ${commit(1)} into ${commit(2)}\nArtifact ID is 123456\n`);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: text.length }), async (size) => {
      async function* chunks() {
        for (let at = 0; at < text.length; at += size) yield text.subarray(at, at + size);
      }
      const marks = { merge: null, artifactIds: new Set<number>(), hasEnd: false, size: 0 };
      expect(await buffer(noting(marks, chunks()))).toEqual(text);
      expect(marks).toMatchObject({ merge: { head: commit(1), base: commit(2) }, artifactIds: new Set([123456]) });
    }),
    { seed: 1, numRuns: 50 },
  );
});

test.each([
  ['https://github.com/a/b/actions/runs/12', null],
  [' <https://github.com/a/b/actions/runs/12/attempts/2?pr=7>\n', null],
  ['github.com/a/b/actions/runs/12/job/34#step:5:100', 34],
  ['https://api.github.com/repos/a/b/actions/runs/12', null],
])('%s names a run', (url, jobId) => {
  expect(parseActionsUrl(url)).toEqual({ repo: 'a/b', runId: 12, jobId });
});
