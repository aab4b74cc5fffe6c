import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/time.js';
import { survivorOf } from '../../src/store/flakes/merges.js';
import { beginAttempt } from '../../src/store/runs/attempts.js';
import {
  abandonRun,
  claimDueRuns,
  hasUnreadRuns,
  ingestStatus,
  wakePendingRuns,
} from '../../src/store/runs/pending.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { BUCKET } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { prowRun } from '../support/prow-runs.js';
import { storedData } from '../support/stored-data.js';

const world = useWorld();
const [A, B] = ['Queue admits a job', 'Queue evicts a job'];
const onlyRun = async () => (await storedData(world.context.db))[0];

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

  test.each([
    ['has JUnit', () => ({ ...justEnded(), failed: [], passed: [A] })],
    ['ended hours ago', () => ({ startedAt: world.now - DAY })],
  ])('a green run that %s does not wait for its log', async (_, description) => {
    const { url } = world.upload({ ...description(), files: { 'build-log.txt': null } });
    expect((await world.deliver(url)).outcome).toBe('ingested');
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
    await abandonRun(db, id, 'a late dead letter', Date.now() + 3_600_000);
    expect(await claimDueRuns(db, world.now + DAY, 10)).toEqual([]);
    expect((await onlyRun()).state).toBe('ingested');
  });

  test('the lag counts runs that are owed, and not those that are running', async () => {
    const { db } = world.context;
    const done = world.upload();
    await world.deliver(done.url);
    await world.deliver(world.upload({ result: 'running' }).url);
    await abandonRun(db, (await acceptRun(world.context, world.upload().url)).id, 'a dead letter', world.now + HOUR);
    const status = {
      pending: 1,
      waiting: 1,
      abandoned: 1,
      unreadable: 1,
      lastIngestedAt: world.now,
      newestRunAt: done.startedAt,
    };
    expect(await ingestStatus(db, world.now)).toEqual({ ...status, oldestPendingAt: null, oldestPollAt: null });
    await acceptRun(world.context, world.upload().url);
    expect(await ingestStatus(db, world.now + HOUR)).toMatchObject({ pending: 2, oldestPendingAt: world.now });
    const repo = { name: 'example-org/widget', sources: ['prow'] };
    expect(await hasUnreadRuns(db, repo, world.now, world.now)).toBe(true);
    expect(await hasUnreadRuns(db, repo, world.now - 2 * HOUR, world.now)).toBe(false);
  });
});
