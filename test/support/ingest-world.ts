import { sql } from 'drizzle-orm';
import { beforeEach } from 'vitest';
import { queryRows } from '../../src/store/db.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { type TestContext, testContext, useDatabase } from './context.js';
import { memoryBucket } from './memory-bucket.js';
import { prowRun, type RunDescription } from './prow-runs.js';

/** A database, a bucket in memory and a clock that only the test moves. All are new for each test. */
export function useWorld() {
  const database = useDatabase();
  const world = {
    now: 0,
    bucket: memoryBucket(),
    context: {} as TestContext,
    /** Puts a run in the bucket. */
    upload(description: RunDescription = {}) {
      const run = prowRun({ startedAt: world.now - 3_600_000, ...description });
      world.bucket.put(run.objects);
      return run;
    },
    /** What a webhook sets off. */
    async deliver(url: string, options = {}) {
      const { id } = await acceptRun(world.context, url, options);
      return { id, ...(await ingestRun(world.context, id)) };
    },
    rows: (query: string) => queryRows<Record<string, unknown>>(database.db, sql.raw(query)),
  };
  beforeEach(() => {
    world.now = Date.parse('2026-08-18T12:00:00Z');
    world.bucket = memoryBucket();
    world.context = testContext({ db: database.db, bucket: world.bucket, now: () => world.now });
  });
  return world;
}
