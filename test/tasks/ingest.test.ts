import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../src/model/time.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { BUCKET, REPO, testConfig } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import type { RunDescription } from '../support/prow-runs.js';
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

  test('a build that only the log tells of gets a row beside the test that only JUnit has', async () => {
    const log = '# example.com/till\ntill.go:4:2: undefined: coins\nFAIL\texample.com/till [build failed]\n';
    const { failures } = await ingested({ pr: 7, failed: [A], log });
    expect(failures).toHaveLength(2);
    expect(failures).toContainEqual(expect.objectContaining({ message: expect.stringContaining('undefined: coins') }));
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

  test.each([
    ['success', []],
    ['failure', ['build-log.txt holds no test output.']],
  ] as const)('a job with no tests that ends in %s has the warnings %j', async (result, warnings) => {
    expect(await ingested({ result, log: 'Verifying the boilerplate\n' })).toMatchObject({ warnings });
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
