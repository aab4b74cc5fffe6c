import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { queryRows } from '../../src/store/db.js';
import { configText } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun } from '../support/prow-runs.js';
import { startInWorkerd, until } from '../support/runtimes.js';

const printed = [];
let gcs, worker;
beforeAll(async () => {
  for (const level of ['log', 'info'] as const)
    vi.spyOn(console, level).mockImplementation((line) => printed.push(line));
  gcs = await startFakeGcs();
  worker = await startInWorkerd(configText(), { GCS_ENDPOINT: gcs.url }, 'log');
});
afterAll(async () => {
  await worker.close();
  await gcs.close();
  vi.restoreAllMocks();
});

const health = () => fetch(`${worker.url}/healthz`);

test('a Worker that is deployed before its migration waits, says so, and then loses no run and logs none of its bytes', async () => {
  const { db } = worker.database;
  const [last] = await queryRows<{ hash: string; created_at: string }>(
    db,
    sql`delete from drizzle.__drizzle_migrations where id = (select max(id) from drizzle.__drizzle_migrations) returning *`,
  );
  printed.length = 0;
  gcs.put(prowRun({ failed: ['Dock should berth a ferry'] }).objects);
  await worker.tick();
  const waiting = await health();
  expect([waiting.status, (await waiting.json()).detail]).toEqual([503, expect.stringContaining('flakehound migrate')]);
  expect(gcs.requests).toEqual([]);

  await db.execute(
    sql`insert into drizzle.__drizzle_migrations (hash, created_at) values (${last.hash}, ${last.created_at})`,
  );
  await worker.tick();
  await until(async () => (await (await fetch(`${worker.url}/v1/flakes`)).json()).items.length === 1);
  expect(await (await health()).json()).toMatchObject({ status: 'ok', abandoned: 0 });
  // These are Wrangler's own. Anything more would come from a library, which knows nothing of secrets.
  const [requests, others] = [true, false].map((is) =>
    printed.filter((line) => /wrangler:info|⎔|custom build|restarting build/.test(line) === is),
  );
  expect([requests.length > 0, others]).toEqual([true, []]);
});

test('with its database frozen, /healthz answers and tells', async () => {
  worker.freezer.freeze();
  const frozen = await health();
  expect([frozen.status, (await frozen.json()).detail]).toEqual([503, expect.stringContaining('does not answer')]);
  worker.freezer.thaw();
  await until(async () => (await health()).ok);
});
