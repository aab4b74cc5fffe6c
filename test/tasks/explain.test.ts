import { beforeEach, expect, test } from 'vitest';
import { TransientError } from '../../src/model/source.js';
import { HOUR, MINUTE } from '../../src/model/time.js';
import { loadFlakeExplanation } from '../../src/store/explanations/read.js';
import { storeExplanation } from '../../src/store/explanations/work.js';
import { findTracker } from '../../src/store/tracker/lease.js';
import { explainRepos } from '../../src/tasks/explain/index.js';
import { weighFindings } from '../../src/tasks/judge.js';
import { perform } from '../../src/tasks/perform.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { settleWork, type Work } from '../../src/tasks/work.js';
import { explainedFlake } from '../../src/views/explanations.js';
import { recordingQueue, testApp } from '../support/app.js';
import { REPO, testContext } from '../support/context.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { commit, type RunDescription } from '../support/prow-runs.js';
import { KUBELET, OTHER_NS, SPEC, specLogs, TIMEOUT } from '../support/spec-logs.js';
import { OTHER_SPEC, useWorld } from './tracker/world.js';

const world = useWorld();
const FAILURE = { name: SPEC, message: TIMEOUT, location: 'test/e2e/widget_test.go:60' };
let bucket = memoryBucket();
let opened: string[] = [];

beforeEach(() => {
  [bucket, opened] = [memoryBucket(), []];
  const open = (name: string) => (opened.push(name) ? bucket.open(name) : Promise.resolve(null));
  world.context = testContext({ ...world.context, bucket: { list: (options) => bucket.list(options), open } });
  world.configure({ min_failures: 1 });
});

/** A run in which the pod was marked Succeeded `late` seconds after the spec gave up. */
async function fail(late: number | null, run: RunDescription = {}) {
  const { spec, added, status, exited } = specLogs(world.now() + 5 * MINUTE);
  const kubelet = [
    added(1),
    status(3, 'Running'),
    ...(late === null ? [] : [exited(38, 0), status(40 + late, 'Succeeded')]),
  ];
  const [stored] = await world.runs({
    failed: [FAILURE],
    log: spec(),
    files: { [KUBELET]: kubelet.join('\n'), 'artifacts/junit.xml': null },
    ...run,
  });
  bucket.put(stored.objects);
}

const pass = (run: RunDescription = {}) => world.runs({ passed: [SPEC], ...run });
async function explainAndSync() {
  await world.sync();
  await explainRepos(world.context);
  return (await world.sync()).writes;
}
const get = async (path: string) => await testApp(world.context).request(path);
const logsRead = () => opened.filter((name) => name.endsWith(KUBELET)).length;

test('a download that breaks off costs no finding', async () => {
  await pass({ base: 'a' });
  await fail(5, { base: 'c' });
  await pass({ base: 'c' });
  const { open } = bucket;
  async function* broken() {
    yield Buffer.from('Mar 04');
    throw new TransientError('the connection was reset');
  }
  bucket.open = async (name) => (name.endsWith(KUBELET) && logsRead() === 1 ? broken() : open(name));
  await explainAndSync();
  expect([logsRead(), world.issues()[0].body]).toEqual([2, expect.stringContaining('after the spec gave up')]);
});

test('an issue is filed first, then leads with the finding, and is not edited for it again', async () => {
  world.github.files.set('test/OWNERS', 'approvers: [ann]');
  await pass({ base: 'a' });
  await fail(5, { base: 'c' });
  await pass({ base: 'c' });
  await world.sync();
  expect([world.issues().length, opened]).toEqual([1, []]);

  expect(await explainAndSync()).toBe(1);
  const { body } = world.issues()[0];
  expect(body.split('\n')[2]).toMatch(
    /^- The pod `spinner` was marked Succeeded 5\.0 s after the spec gave up.*\[`worker\/kubelet\.log:4`\]\(https:.*kubelet\.log\)/,
  );
  expect(body).toMatch(/<details><summary>Timeline[\s\S]* ! build-log: \[FAILED\][\s\S]*<\/details>/);
  expect(body).not.toMatch(/began|\/compare\//);
  expect(body).toContain('[`ann`](https://github.com/ann)');
  expect(body).not.toContain('@ann');

  await fail(9);
  await pass();
  expect([await explainAndSync(), logsRead()]).toEqual([0, 2]);

  bucket = memoryBucket();
  const id = world.flakeOf(1);
  const served = await (await get(`/v1/flakes/${id}/explanation`)).json();
  expect(served).toMatchObject({
    recurring: [{ text: 'Late in 2 of 2 explained failures, by 5 to 9 s.' }],
    owners: { names: ['ann'] },
  });
  const [{ run, timeline }] = served.failures;
  expect((await (await get(`/v1/runs/${run.id}/explanation`)).json()).failures[0].timeline).toEqual(timeline);
  for (const page of [`/flakes/${id}`, `/runs/${run.id}`])
    expect(await (await get(page)).text()).toMatch(/9\.0 s after the spec gave up[\s\S]*class="timeline"/);
});

test('the commits of an onset are counted, and are no longer suspected once the logs blame the infrastructure', async () => {
  world.github.addCommits(commit('a'), commit('b'), commit('c'));
  await world.runs(...Array(32).fill({ passed: [SPEC], base: 'a' }));
  for (let turn = 0; turn < 5; turn++) {
    await fail(null, { base: 'c' });
    await pass({ base: 'c' });
  }
  await explainAndSync();
  const url = `https://github.com/${REPO}/compare/${commit('a')}...${commit('c')}`;
  expect(world.issues()[0].body).toContain(`after 32 passes in a row. See [2 commits](${url})`);

  const explanation = { findings: [{ kind: 'error', text: 'No space left on device', lines: [] }], timeline: [] };
  for (const { id } of (await loadFlakeExplanation(world.context.db, world.flakeOf(1))).failures) {
    await storeExplanation(world.context.db, id, explanation, false);
    await weighFindings(world.context, id, explanation);
  }
  const { onset } = await explainedFlake(world.context, world.flakeOf(1));
  expect(onset).toMatchObject({ passesBefore: 32, range: null, commits: null });
});

/** Does what the service does with one message and all that follow at once. */
async function drainQueue() {
  const waiting: Work[] = [settleWork(REPO)];
  const queue = { send: async (work: Work[], delayMs = 0) => void (delayMs === 0 && waiting.push(...work)) };
  for (const work of waiting) await perform(world.context, queue, work);
}

test.each([
  ['the service', drainQueue],
  ['a sync', () => syncOnce(world.context)],
])('%s opens an issue with its finding, in one write', async (_, run) => {
  await pass();
  await fail(5);
  await pass();
  await fail(9);
  await pass();
  await world.judge();
  await run();
  expect(world.issues()).toMatchObject([{ body: expect.stringContaining('after the spec gave up') }]);
  expect((await findTracker(world.context.db, REPO))?.writesThisHour).toBe(1);
});

test("what one author's runs show is on the page, and in the issue only once another's do", async () => {
  await pass();
  await fail(null);
  await pass();
  await fail(5, { pr: 1, author: 'eve' });
  await fail(5, { pr: 2, author: 'eve' });
  await explainAndSync();
  expect(world.issues()[0].body).not.toContain('Succeeded');
  expect(await (await get(`/flakes/${world.flakeOf(1)}`)).text()).toContain('marked Succeeded');
  await fail(7, { pr: 3, author: 'bo' });
  await explainAndSync();
  expect(world.issues()[0].body).toContain('Late in 3 of 4 explained failures, by 5 to 7 s.');
});

test('it reads five failed runs of a flake, no green one, and none when turned off or past its day', async () => {
  await world.flake(FAILURE, 2);
  for (let times = 0; times < 7; times++) await fail(5);
  await world.judge();
  world.configure({}, { explain: { budget_mb: 0 } });
  await explainRepos(world.context);
  expect(opened).toEqual([]);
  world.configure({}, { explain: { runs_per_day: 2 } });
  await explainRepos(world.context);
  expect(logsRead()).toBe(2);
  world.configure();
  await Promise.all([explainRepos(world.context), explainRepos(world.context)]);
  expect([logsRead(), opened.length]).toEqual([5, 10]);
});

/** An envtest run, whose controller admits the widget unless the spec is to fail. */
async function envtest(fails: boolean, run: RunDescription = {}) {
  const { spec, zap } = specLogs(world.now() + 5 * MINUTE);
  const output = [zap(1.1, 'Queued', 'a'), ...(fails ? [] : [zap(1.2, 'Admitted', 'a')])];
  const [stored] = await world.runs({
    ...(fails ? { failed: [FAILURE] } : { passed: [SPEC] }),
    log: spec({ output, ...(fails ? {} : { to: 2, message: null }) }),
    files: { 'artifacts/junit.xml': null },
    ...run,
  });
  bucket.put(stored.objects);
  return stored.objects.map(([name]) => name).find((name) => name.endsWith('build-log.txt')) as string;
}

test('an issue leads with what passing runs log, and the next failure fetches none of them again', async () => {
  await envtest(false, { base: 'a' });
  await envtest(true, { base: 'c' });
  const retest = await envtest(false, { base: 'c' });
  await explainAndSync();
  const lead = world.issues()[0].body.split('\n')[2];
  expect(lead).toMatch(/^- Both passing runs log `Admitted` for `a` in this step\. This run never does\./);
  expect(lead).toContain(`${retest}) of a passing run`);

  opened = [];
  const next = await envtest(true, { base: 'd' });
  await explainAndSync();
  expect(opened).toEqual([next]);
  const page = await (await get(`/flakes/${world.flakeOf(1)}`)).text();
  expect([page.match(/Both passing runs log/g)?.length, page]).toEqual([
    1,
    expect.stringContaining('The same missing line in 2 of 2'),
  ]);
});

test('a failure that had nothing to compare with is explained again, once, when its retest has passed', async () => {
  const failed = await envtest(true, { base: 'c' });
  await explainAndSync();
  await envtest(false, { base: 'c' });
  await explainAndSync();
  await envtest(false, { base: 'c' });
  await explainAndSync();
  expect(world.issues()[0].body).toContain('The passing run logs `Admitted`');
  expect(opened.filter((name) => name === failed)).toHaveLength(2);
});

test("the newest failure is explained, until half of the day's runs are spent, and then the flake says why not", async () => {
  world.configure({ min_failures: 1 }, { explain: { runs_per_day: 12 } });
  const whyNot = [];
  for (let times = 0; times < 7; times++) {
    await fail(5);
    if (times < 4) continue;
    await explainAndSync();
    whyNot.push((await (await get(`/v1/flakes/${(await world.flakeIds())[0]}/explanation`)).json()).whyNotNewest);
  }
  expect(whyNot).toEqual([null, null, expect.stringContaining('newest failure has not been explained')]);
});

test("the findings of all flakes in a set reach the set's issue, each with its spec's name", async () => {
  const other = { name: OTHER_SPEC, namespace: OTHER_NS, message: 'the object has been modified' };
  for (const base of ['a', 'b', 'c']) {
    await pass({ base, passed: [SPEC, OTHER_SPEC] });
    const { spec } = specLogs(world.now() + 5 * MINUTE);
    await fail(5, { base, log: [spec(), spec({ ...other, from: 50, to: 60 }).replaceAll(':60 ', ':90 ')].join('\n') });
    await pass({ base, passed: [SPEC, OTHER_SPEC] });
  }
  await explainAndSync();
  expect(world.issues().map(({ body }) => body.split('\n').slice(2, 4))).toEqual([
    [
      expect.stringMatching(`^- The pod .* of \`${SPEC}\``),
      expect.stringMatching(`^- An update .* of \`${OTHER_SPEC}\``),
    ],
  ]);
  expect(await explainAndSync()).toBe(0);
});

test('the queue explains after settling, and comes back to a run that it could not list', async () => {
  await fail(5);
  const queue = recordingQueue();
  async function drain() {
    await perform(world.context, queue, { kind: 'settle', repo: REPO });
    for (let next = queue.sent.shift(); next; next = queue.sent.shift()) await perform(world.context, queue, next.work);
  }
  const { list } = bucket;
  bucket.list = () => expect.fail('the bucket is away');
  await drain();
  bucket.list = list;
  await drain();
  expect(logsRead()).toBe(0);
  world.advance(HOUR);
  await drain();
  expect(logsRead()).toBe(1);
});

test("a renamed spec's issue links the one under its former name, with its fix", async () => {
  await world.flake(FAILURE);
  await world.sync();
  world.github.closeIssue(REPO, 1, { commit: commit('fix'), pull: 77 });
  await world.flake({ ...FAILURE, name: 'Widget queue completes what it admits' });
  await explainAndSync();
  expect(world.issues()[1].body).toContain(`Earlier issues for this spec: #1 (fixed by [PR 77]`);
  const { formerNames } = await (await get(`/v1/flakes/${world.flakeOf(2)}/explanation`)).json();
  expect(formerNames).toEqual([SPEC]);
});
