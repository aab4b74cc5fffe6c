import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/time.js';
import { survivorOf } from '../../src/store/merges.js';
import { abandonRun, claimDueRuns, countUnread, ingestStatus, wakePendingRuns } from '../../src/store/pending.js';
import { beginAttempt } from '../../src/store/pending-attempts.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { BUCKET, REPO, testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';
import { storedData } from '../support/stored-data.js';

const world = useWorld();
const PROW = 'https://prow.example.test';
const [A, B, C] = ['Queue admits a job', 'Queue evicts a job', 'Queue resizes a job'];
const onlyRun = async () => (await storedData(world.context.db))[0];
const withProw = (prow: object) => {
  world.context.config = testConfig({}, { prow: { url: PROW, bucket: `gs://${BUCKET}`, ...prow } });
};
const downloads = () =>
  world.bucket.requests.filter((line) => line.startsWith('get')).map((line) => line.split('/').at(-1));

async function ingested(description: RunDescription) {
  expect(await world.deliver(world.upload(description).url)).toMatchObject({ outcome: 'ingested', repo: REPO });
  return onlyRun();
}

/** Follows the run's own schedule until it is no longer `later`. */
async function followToEnd(id: number) {
  for (let looks = 1; ; looks++) {
    const result = await ingestRun(world.context, id);
    if (result.outcome !== 'later') return { ...result, looks };
    world.now += result.delayMs;
  }
}

/** Runs `meanwhile` once, when an attempt has listed the run's files and got the first one named so. */
function whileReading(file: string, meanwhile: () => Promise<unknown>) {
  const { bucket } = world;
  world.context.bucket = {
    list: bucket.list,
    async open(name) {
      const bytes = await bucket.open(name);
      if (name.endsWith(file) && world.context.bucket !== bucket) {
        world.context.bucket = bucket;
        world.now += SECOND;
        await meanwhile();
      }
      return bytes;
    },
  };
}

describe('what is stored', () => {
  test('failed and flaked tests get a row; they and the passed ones form the set', async () => {
    const failed = [{ name: B, message: 'the job is still there', location: 'test/e2e/queue_test.go:40' }];
    expect(await ingested({ pr: 7, passed: [A], failed, flaked: [C], skipped: ['Queue is skipped'] })).toMatchObject({
      state: 'ingested',
      result: 'failure',
      pr: 7,
      counts: { passed: 1, failed: 1, flaked: 1, skipped: 1 },
      warnings: [],
      executed: [`${A}|`, `${B}|`, `${C}|`],
      failures: expect.toSatisfy((rows) => rows.length === 2),
    });
    expect((await onlyRun()).failures).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          test: B,
          status: 'failed',
          message: failed[0].message,
          location: failed[0].location,
        }),
        expect.objectContaining({ test: C, status: 'flaked' }),
      ]),
    );
  });

  test('runs of the same tests share a set, and no test id is wasted', async () => {
    for (const run of [{ passed: [A, B] }, { passed: [B], failed: [A] }, { passed: [A, B, C] }]) await ingested(run);
    expect(await world.rows('select cardinality(test_ids) as size from test_sets order by 1')).toEqual([
      { size: 2 },
      { size: 3 },
    ]);
    expect(await world.rows('select max(id) from tests')).toEqual([{ max: 3 }]);
  });

  test.each(['aborted', 'conflict'] as const)('an %s run is evidence of nothing', async (result) => {
    expect(await ingested({ pr: 7, result, passed: [A], failed: [B] })).toMatchObject({
      result,
      executed: null,
      failures: null,
    });
    expect(downloads()).not.toContain('build-log.txt');
  });

  test.each<[RunDescription, RegExp]>([
    [
      { result: 'failure', log: 'ERROR: failed to create cluster: no space left on device\n' },
      /failed to create cluster/,
    ],
    [{ result: 'failure', log: '' }, /^Job failed\.$/],
    [{ result: 'error', description: 'Job pod was OOM killed by the cluster.' }, /OOM killed/],
  ])('a failed run with no test to blame gets one job failure: %j', async (description, message) => {
    expect((await ingested(description)).failures).toMatchObject([
      { test: null, message: expect.stringMatching(message) },
    ]);
  });

  test('a green run has no job failure, whatever its log says', async () => {
    expect((await ingested({ log: 'ERROR: failed to create cluster: retrying\n' })).failures).toBeNull();
  });

  test('a mass failure keeps a row for each test, and few whole messages', async () => {
    const failed = Array.from({ length: 600 }, (_, n) => ({
      name: `Spec number ${n}`,
      message: 'dial tcp 127.0.0.1:6443: connect: connection refused\na dump',
    }));
    await ingested({ failed });
    const counts =
      await world.rows(`select count(distinct test_id)::int as tests, count(distinct flake_id)::int as flakes,
      (count(*) filter (where message like '%a dump%'))::int as whole from failures`);
    expect(counts).toEqual([{ tests: 600, flakes: 1, whole: 5 }]);
  });

  test('NUL, broken Unicode, secrets and a huge name in a report are stored safely', async () => {
    const noise = `a\0b&#0;&#xD800; ghp_${'x1'.repeat(18)}`;
    const name = `${noise} ${randomBytes(4000).toString('hex')}`;
    const junit = `<testsuite name="${noise}"><testcase name="${name}" classname="${noise}"><failure>${noise}</failure></testcase></testsuite>`;
    const run = await ingested({ result: 'failure', files: { 'artifacts/junit.xml': junit } });
    expect(run.failures).toMatchObject([{ test: expect.stringMatching(/^a/) }]);
    expect(JSON.stringify(run)).not.toContain('ghp_');
  });

  test('a cut-off JUnit file leaves a warning on the run', async () => {
    const files = { 'artifacts/junit.xml': '<testsuite name="s"><testcase name="a b"/><testcase name="c d"><fail' };
    expect(await ingested({ files })).toMatchObject({
      executed: ['a b|'],
      warnings: [expect.stringContaining('junit.xml')],
    });
  });
});

describe('which files are read', () => {
  const junit = (name: string) => `<testsuite name="s"><testcase name="${name}" classname="s"/></testsuite>`;

  test('JUnit at any depth and compressed, and no other artifact', async () => {
    const files = {
      'artifacts/e2e/step/artifacts/junit/e2e_1.xml': junit(A),
      'artifacts/junit_02.xml.gz': gzipSync(junit(B)),
      'artifacts/kind/pods/kubelet.log': 'noise',
      'artifacts/coverage.xml': junit(C),
    };
    expect((await ingested({ files })).executed).toEqual([`${A}|`, `${B}|`]);
    expect(downloads()).not.toContain('kubelet.log');
  });

  test("a green run's large log and Ginkgo report are read only if there is no JUnit", async () => {
    const extras = { log: 'ok\n'.repeat(400_000), files: { 'artifacts/e2e.json': '[]' } };
    await ingested({ pr: 7, passed: [A], ...extras });
    expect(downloads().sort()).toEqual(['finished.json', 'junit.xml', 'prowjob.json']);
    await ingested({ pr: 7, ...extras });
    expect(downloads()).toEqual(expect.arrayContaining(['build-log.txt', 'e2e.json']));
  });

  test.each(['artifacts/junit.xml', 'prowjob.json', 'started.json', 'finished.json', 'build-log.txt'])(
    'a finished run without %s is ingested at once',
    async (file) => {
      expect((await ingested({ pr: 7, failed: [A], files: { [file]: null } })).failures).toMatchObject([{ test: A }]);
    },
  );
});

describe('intake', () => {
  test.each<RunDescription>([{ pr: 7 }, { batch: [7, 8] }, {}])("Deck's live URL finds %j", async (description) => {
    const run = world.upload(description);
    await world.deliver(`${PROW}/log?job=${run.job}&id=${run.build}`);
    expect(await onlyRun()).toMatchObject({ state: 'ingested', path: run.path, bucket: BUCKET });
  });

  test('another bucket or Prow is refused by name, and an alias is read from our bucket', async () => {
    const run = world.upload({ bucket: 'old-name' });
    await expect(world.deliver(run.url)).rejects.toThrow(/bucket old-name is not configured/);
    await expect(world.deliver('https://other.example.test/log?job=a&id=1')).rejects.toThrow(/not the configured Prow/);
    expect(await onlyRun()).toBeUndefined();
    withProw({ bucket_aliases: ['old-name'] });
    await world.deliver(run.url);
    expect(await onlyRun()).toMatchObject({ state: 'ingested', bucket: BUCKET });
  });

  test('with a local copy, links name the bucket that the run does', async () => {
    withProw({ bucket: 'file:///copies/bucket' });
    const run = world.upload({ bucket: 'original' });
    await world.deliver(`${PROW}/view/prowjob/${run.job}/${run.build}`);
    expect((await onlyRun()).bucket).toBe('original');
  });

  test('a repeated event changes nothing, nor does reading the same files again', async () => {
    const run = world.upload({ failed: [A] });
    const { id } = await world.deliver(run.url);
    const before = await world.rows('select * from runs');
    world.now += MINUTE;
    expect(await acceptRun(world.context, run.url)).toMatchObject({ id, state: 'ingested', queue: false });
    expect((await ingestRun(world.context, id)).outcome).toBe('skipped');
    expect(await world.rows('select * from runs')).toEqual(before);
    expect((await world.deliver(run.url, { again: true })).outcome).toBe('ingested');
    expect(await world.rows('select id::int from failures')).toEqual([{ id: 1 }]);
  });

  test('a run of an unconfigured repo is dropped, without waiting for it', async () => {
    const result = await world.deliver(world.upload({ pr: 7, repo: 'other/repo', result: 'running' }).url);
    expect(result).toMatchObject({ outcome: 'dropped', reason: 'other/repo is not a configured repo' });
    expect(await onlyRun()).toBeUndefined();
  });
});

describe('waiting', () => {
  test('an unfinished run costs no attempt, is looked at ever more rarely, and an event makes it due', async () => {
    const run = world.upload({ pr: 7, build: '12', result: 'running' });
    const { id } = await acceptRun(world.context, run.url);
    const delays = [];
    for (let look = 0; look < 20; look++) {
      const result = await ingestRun(world.context, id);
      if (result.outcome !== 'later') throw new Error(result.outcome);
      delays.push(result.delayMs);
      world.now += result.delayMs;
    }
    expect([delays[0], delays[19]]).toEqual([SECOND, 5 * MINUTE]);
    expect(world.bucket.requests).toHaveLength(40);
    expect(await world.rows('select attempts, result from runs')).toEqual([{ attempts: 0, result: null }]);

    world.now -= MINUTE;
    world.upload({ pr: 7, build: '12' });
    expect((await ingestRun(world.context, id)).outcome).toBe('skipped');
    expect((await world.deliver(run.url)).outcome).toBe('ingested');
  });

  test('an event that arrives during a look is not lost', async () => {
    const run = world.upload({ build: '12', result: 'running' });
    whileReading('prowjob.json', async () => {
      world.upload({ build: '12' });
      expect((await world.deliver(run.url)).outcome).toBe('skipped');
    });
    const result = await world.deliver(run.url);
    expect(result).toMatchObject({ outcome: 'later', delayMs: 0 });
    expect((await ingestRun(world.context, result.id)).outcome).toBe('ingested');
  });

  const justEnded = () => ({ build: '12', startedAt: world.now - 20 * MINUTE, failed: [A] });

  test('a log that is still uploading is waited for', async () => {
    const description = justEnded();
    const result = await world.deliver(world.upload({ ...description, files: { 'build-log.txt': null } }).url);
    expect(result).toMatchObject({ outcome: 'later', delayMs: SECOND, failed: false });
    world.upload(description);
    world.now += SECOND;
    await ingestRun(world.context, result.id);
    expect(await onlyRun()).toMatchObject({ state: 'ingested', warnings: [] });
  });

  test('a log that never comes is done without', async () => {
    const { id } = await acceptRun(
      world.context,
      world.upload({ ...justEnded(), files: { 'build-log.txt': null } }).url,
    );
    expect((await followToEnd(id)).outcome).toBe('ingested');
    expect(await onlyRun()).toMatchObject({ warnings: ['the run has no build log'], failures: [{ test: A }] });
  });

  test("a revived pod's first folder, and a run that does not exist, are abandoned in the end", async () => {
    const revived = await acceptRun(
      world.context,
      world.upload({ result: 'running', startedAt: world.now - 2 * DAY }).url,
    );
    expect(await followToEnd(revived.id)).toMatchObject({ outcome: 'abandoned', reason: 'the run never finished' });
    const missing = await acceptRun(world.context, prowRun().url);
    expect(await followToEnd(missing.id)).toMatchObject({
      outcome: 'abandoned',
      reason: expect.stringMatching(/holds nothing/),
    });
  });
});

describe('failed attempts', () => {
  const breakBucket = () => {
    world.context.bucket = { ...world.bucket, open: () => Promise.reject(new Error('GCS answered 403')) };
  };

  test('back off for hours, end in abandonment with the reason, and can be retried', async () => {
    const { url } = world.upload({ passed: [A] });
    const began = world.now;
    breakBucket();
    expect(await followToEnd((await acceptRun(world.context, url)).id)).toMatchObject({
      outcome: 'abandoned',
      looks: 11,
    });
    expect(world.now - began).toBeGreaterThan(7 * HOUR);
    expect(await onlyRun()).toMatchObject({ state: 'abandoned', reason: 'GCS answered 403' });
    world.context.bucket = world.bucket;
    expect(await acceptRun(world.context, url)).toMatchObject({ state: 'abandoned', queue: false });
    await world.deliver(url, { again: true });
    expect(await onlyRun()).toMatchObject({ state: 'ingested', reason: null });
  });

  test('a link that leads to another run is not followed', async () => {
    const [run, other] = [world.upload({ pr: 7 }), world.upload({ pr: 8 })];
    const link = `pr-logs/directory/${run.job}/${run.build}`;
    world.bucket.put([[`${link}.txt`, `gs://${BUCKET}/${other.path}`]]);
    const { id } = await acceptRun(world.context, `gs://${BUCKET}/${link}`);
    expect(await followToEnd(id)).toMatchObject({
      outcome: 'abandoned',
      looks: 3,
      reason: expect.stringMatching(/not a link/),
    });
  });

  test('a run that ends the process each time is abandoned', async () => {
    const { id } = await acceptRun(world.context, world.upload().url);
    for (let crash = 0; crash < 11; crash++) {
      await beginAttempt(world.context.db, id, world.now, false);
      if (crash % 2) world.now += 10 * MINUTE;
      else await wakePendingRuns(world.context.db, world.now);
    }
    expect(await ingestRun(world.context, id)).toMatchObject({
      outcome: 'abandoned',
      reason: expect.stringMatching(/ended the process/),
    });
  });

  test('ingesting again replaces the results; a read error never does', async () => {
    const { url } = world.upload({ build: '12', failed: [A] });
    await world.deliver(url);
    const first = await onlyRun();
    breakBucket();
    await followToEnd((await acceptRun(world.context, url, { again: true })).id);
    expect(await onlyRun()).toEqual(first);

    world.context.bucket = world.bucket;
    world.upload({ build: '12', passed: [A], failed: [B] });
    await world.deliver(url, { again: true });
    expect((await onlyRun()).failures).toMatchObject([{ test: B }]);
  });

  test('a failure that reads differently the second time takes its flake along', async () => {
    const { url } = world.upload({ build: '12', failed: [{ name: A, message: 'the workload was never admitted' }] });
    await world.deliver(url);
    const [before] = await world.rows('select flake_id from failures');
    world.upload({ build: '12', failed: [{ name: A, message: 'Expected\n    <int>: 3\nto equal\n    <int>: 2' }] });
    await world.deliver(url, { again: true });
    const [after] = await world.rows('select flake_id from failures');
    expect(await survivorOf(world.context.db, String(before.flake_id))).toBe(after.flake_id);
  });

  test('a slower, older attempt does not replace the results of a newer one', async () => {
    const { url } = world.upload({ build: '12', failed: [A] });
    whileReading('junit.xml', () => world.deliver(world.upload({ build: '12', failed: [B] }).url, { again: true }));
    expect((await world.deliver(url)).outcome).toBe('skipped');
    expect((await onlyRun()).failures).toMatchObject([{ test: B }]);
  });
});

describe('the sweep', () => {
  test('claims a due run once, and again if its message is lost', async () => {
    const { db } = world.context;
    const { id } = await acceptRun(world.context, world.upload().url);
    expect([await claimDueRuns(db, world.now, 10), await claimDueRuns(db, world.now, 10)]).toEqual([[id], []]);
    expect(await claimDueRuns(db, world.now + 5 * MINUTE, 10)).toEqual([id]);
    await ingestRun(world.context, id);
    await abandonRun(db, id, 'a late dead letter');
    expect(await claimDueRuns(db, world.now + DAY, 10)).toEqual([]);
    expect((await onlyRun()).state).toBe('ingested');
  });

  test('the lag counts runs that are owed, and not those that are running', async () => {
    const { db } = world.context;
    const done = world.upload();
    await world.deliver(done.url);
    await world.deliver(world.upload({ result: 'running' }).url);
    await abandonRun(db, (await acceptRun(world.context, world.upload().url)).id, 'a dead letter');
    const status = { pending: 1, waiting: 1, abandoned: 1, lastIngestedAt: world.now, newestRunAt: done.startedAt };
    expect(await ingestStatus(db, world.now)).toEqual({ ...status, oldestPendingAt: null, oldestPollAt: null });
    await acceptRun(world.context, world.upload().url);
    expect(await ingestStatus(db, world.now + HOUR)).toMatchObject({ pending: 2, oldestPendingAt: world.now });
    expect([await countUnread(db, world.now, 10), await countUnread(db, world.now - DAY, 10)]).toEqual([1, 0]);
  });
});
