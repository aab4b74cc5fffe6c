import { eq } from 'drizzle-orm';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { runs } from '../../src/store/schema/runs.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { perform } from '../../src/tasks/perform.js';
import { discoverFeeds, pollFeed } from '../../src/tasks/poll.js';
import { isCatchingUp } from '../../src/tasks/settle.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { tick } from '../../src/tasks/tick.js';
import { ingestWork, settleWork } from '../../src/tasks/work.js';
import { listFlakes } from '../../src/views/flakes.js';
import { consume } from '../../src/worker/consume.js';
import { recordingQueue } from '../support/app.js';
import { REPO, testConfig, testContext, useDatabase } from '../support/context.js';
import { emptyDatabase } from '../support/database.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { FLAKES, prowHistory, seededRandom } from '../support/prow-history.js';
import { prowRun } from '../support/prow-runs.js';
import { storedData } from '../support/stored-data.js';

const database = useDatabase();
let github;
beforeEach(async () => {
  github = await startFakeGitHub();
});
afterEach(() => github.close());

function world(history, parts = {}) {
  const bucket = memoryBucket();
  bucket.put(history.flatMap((run) => run.objects));
  const clock = { offset: 0 };
  const context = testContext({ db: database.db, bucket, now: () => Date.now() + clock.offset, ...parts });
  return { context, bucket, clock, queue: recordingQueue() };
}

const filing = () => ({ config: testConfig({ issues: { mode: 'file' } }), env: github.env });

/** Delivers each message as often as `deliveries` says, until none is left. Delayed ones are lost. */
async function drain({ context, queue }, deliveries = () => 1) {
  while (queue.sent.length > 0) {
    const { work, delayMs } = queue.sent.shift();
    for (let left = delayMs > 0 ? 0 : deliveries(); left > 0; left--) await perform(context, queue, work);
  }
}

test('messages that are lost or delivered twice leave the data of an undisturbed run', async () => {
  const history = [...prowHistory(40)];
  const calm = world(history);
  await tick(calm.context, calm.queue);
  await drain(calm);
  const expected = await storedData(database.db);
  expect(await database.db.$count(runs)).toBe(40);

  await emptyDatabase(database.db);
  const stormy = world(history);
  const random = seededRandom(3);
  for (const deliveries of [...Array(4).fill(() => (random() < 0.3 ? 0 : 2)), () => 1]) {
    await tick(stormy.context, stormy.queue);
    await drain(stormy, deliveries);
    stormy.clock.offset += 5 * MINUTE;
  }
  expect(await storedData(database.db)).toEqual(expected);
});

test('catching up does not file a breakage that has long ended', async () => {
  const spec = 'Gate opens once the quota is back';
  const history = Array.from({ length: 30 }, (_, index) => {
    const isBroken = index >= 8 && index < 16;
    return prowRun({ startedAt: Date.now() - 5 * DAY + index * HOUR, [isBroken ? 'failed' : 'passed']: [spec] });
  });
  const { context, queue } = world(history, filing());
  const ids = [];
  for (const run of history) ids.push((await acceptRun(context, run.url)).id);
  for (const id of ids) {
    await perform(context, queue, ingestWork(id));
    await perform(context, queue, settleWork(REPO));
  }
  expect(github.issues(REPO)).toEqual([]);
});

test('a sync files what polling finds, and a second one writes nothing', async () => {
  const { context } = world([...prowHistory(60)], filing());
  expect(await syncOnce(context)).toMatchObject({ jobs: 2, ingested: 60, errors: [] });
  expect(
    github
      .issues(REPO)
      .map(({ title }) => title)
      .sort(),
  ).toEqual(FLAKES.map(({ name }) => `Flaky: ${name}`).sort());
  expect(await syncOnce(context)).toMatchObject({ ingested: 0, writes: 0, errors: [] });
});

test("a sync reports GitHub's refusal", async () => {
  const { context } = world([...prowHistory(30)], { ...filing(), env: { ...github.env, GITHUB_TOKEN: 'wrong' } });
  expect(await syncOnce(context)).toMatchObject({ ingested: 30, errors: [expect.stringContaining(REPO)] });
});

test('a sync whose globs match no job says so', async () => {
  const { context } = world([...prowHistory(3)], { config: testConfig({ jobs: ['pul-*'] }) });
  expect((await syncOnce(context)).errors).toEqual([expect.stringContaining('no job in the bucket matches')]);
});

function message(body: unknown, attempts = 1) {
  const fate = {};
  return {
    body,
    attempts,
    fate,
    ack: () => Object.assign(fate, { acked: true }),
    retry: (how) => Object.assign(fate, how),
  };
}

test('a message that fails is retried with backoff, and the rest of its batch goes on', async () => {
  const run = prowRun({ pr: 1 });
  const { context, queue } = world([run]);
  const { id } = await acceptRun(context, run.url);
  const messages = [message({ kind: 'unknown' }, 1), message({ kind: 'unknown' }, 3), message(ingestWork(id))];
  await consume(context, queue, { queue: 'flakehound', messages });
  expect(messages.map(({ fate }) => fate)).toEqual([{ delaySeconds: 3 }, { delaySeconds: 27 }, { acked: true }]);
});

test('a dead letter abandons its run with the reason, and the run can be retried', async () => {
  const run = prowRun({ pr: 1 });
  const { context, queue } = world([run]);
  const { id } = await acceptRun(context, run.url);
  const stored = () => database.db.select({ state: runs.state, reason: runs.reason }).from(runs);
  await consume(context, queue, { queue: 'flakehound-dead-letters', messages: [message(ingestWork(id))] });
  expect(await stored()).toEqual([{ state: 'abandoned', reason: expect.stringContaining('queue message') }]);

  await acceptRun(context, run.url, { again: true });
  await consume(context, queue, { queue: 'flakehound', messages: [message(ingestWork(id))] });
  expect(await stored()).toEqual([{ state: 'ingested', reason: null }]);
});

test('a catch-up takes a few messages for each run, however many there are', async () => {
  const count = 120;
  const { context, clock, queue } = world([...prowHistory(count)]);
  await tick(context, queue);
  let delivered = 0;
  // Ten consumers, at two seconds a message. What is delayed comes when its time has.
  for (let waiting = []; queue.sent.length + waiting.length > 0; clock.offset += 2000) {
    waiting.push(...queue.sent.splice(0).map(({ work, delayMs }) => ({ work, at: clock.offset + delayMs })));
    const due = waiting.filter(({ at }) => at <= clock.offset).slice(0, 10);
    waiting = waiting.filter((each) => !due.includes(each));
    for (const { work } of due) await perform(context, queue, work);
    delivered += due.length;
  }
  expect(await database.db.$count(runs, eq(runs.state, 'ingested'))).toBe(count);
  expect(delivered).toBeLessThan(1.5 * count);
});

test("one repo's backlog does not hold up the judging of another", async () => {
  const OTHER = 'example-org/gadget';
  const repos = [
    { repo: REPO, jobs: ['pull-widget-*', 'periodic-widget-*'] },
    { repo: OTHER, jobs: ['pull-gadget-*'] },
  ];
  const gadgets = [1, 2].map((pr) => prowRun({ repo: OTHER, job: 'pull-gadget-e2e', pr, flaked: ['Gate opens'] }));
  const { context, queue } = world([prowRun({ startedAt: Date.now() - 2 * DAY }), ...gadgets], {
    config: testConfig({}, { repos }),
  });
  const [source] = context.sources;
  for (const feed of await discoverFeeds(context, source)) {
    const found = await pollFeed(context, source, feed);
    if (feed.includes('gadget')) queue.sent.push(...found.map((id) => ({ work: ingestWork(id), delayMs: 0 })));
  }
  await drain({ context, queue });
  expect(await Promise.all([REPO, OTHER].map((repo) => isCatchingUp(context, repo)))).toEqual([true, false]);
  await perform(context, queue, settleWork(OTHER));
  expect((await listFlakes(context, { repo: OTHER, limit: 5 })).items).toMatchObject([{ verdict: 'flaky' }]);
});
