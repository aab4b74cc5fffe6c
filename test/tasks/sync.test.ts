import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.js';
import { syncOnce } from '../../src/tasks/sync.js';
import { testContext } from '../support/context.js';
import { emptyDatabase } from '../support/database.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { prowRun } from '../support/prow-runs.js';
import { SPEC, useWorld } from './tracker/world.js';

const world = useWorld();
const refusal = new Error('GCS answered 403');

/** Syncs with a bucket of these runs, which refuses whatever name includes `refused`. */
function syncWith(runs: ReturnType<typeof prowRun>[], refused?: string) {
  const stored = memoryBucket();
  stored.put(runs.flatMap(({ objects }) => objects));
  function guard(name: string) {
    if (refused && name.includes(refused)) throw refusal;
  }
  const bucket = {
    async *list(options) {
      guard(options.prefix);
      yield* stored.list(options);
    },
    async open(name: string) {
      guard(name);
      return stored.open(name);
    },
  };
  return syncOnce(testContext({ ...world.context, bucket }));
}

test('a job that cannot be polled costs only that job', async () => {
  const runs = ['a', 'b'].map((name) => prowRun({ job: `periodic-widget-${name}`, startedAt: world.now() - DAY }));
  expect(await syncWith(runs, 'periodic-widget-a/')).toMatchObject({
    jobs: 2,
    ingested: 1,
    errors: ['polling periodic-widget-a: GCS answered 403'],
  });
});

test('a run that has not finished is left pending', async () => {
  const running = prowRun({ result: 'running', startedAt: world.now() });
  expect(await syncWith([running])).toMatchObject({ ingested: 0, pending: 1, errors: [] });
});

test('a run that only an open issue led to is reported if it cannot be read', async () => {
  const runs = [...(await world.pass(SPEC, 4)), ...(await world.fail(SPEC, 4))];
  await world.sync();
  await emptyDatabase(world.context.db);
  world.advance(19 * DAY);
  const recent = prowRun({ startedAt: world.now() - DAY, passed: [SPEC] });
  expect(await syncWith([...runs, recent], runs[0].path)).toMatchObject({
    ingested: 8,
    pending: 1,
    errors: [expect.stringMatching(/^1 run could not be read.*403/)],
  });
});
