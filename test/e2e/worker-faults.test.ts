import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { queryRows } from '../../src/store/db.js';
import { configText } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun } from '../support/prow-runs.js';
import { startInWorkerd, until } from '../support/runtimes.js';

let gcs, worker;
beforeAll(async () => {
  gcs = await startFakeGcs();
  worker = await startInWorkerd(configText(), { GCS_ENDPOINT: gcs.url });
});
afterAll(async () => {
  await worker.close();
  await gcs.close();
});

const health = () => fetch(`${worker.url}/healthz`);

test('a Worker that is deployed before its migration waits, says so, and then loses no run', async () => {
  const { db } = worker.database;
  const [last] = await queryRows<{ hash: string; created_at: string }>(
    db,
    sql`delete from drizzle.__drizzle_migrations where id = (select max(id) from drizzle.__drizzle_migrations) returning *`,
  );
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
});

test('with its database frozen, /healthz answers and tells', async () => {
  worker.freezer.freeze();
  const frozen = await health();
  expect([frozen.status, (await frozen.json()).detail]).toEqual([503, expect.stringContaining('does not answer')]);
  worker.freezer.thaw();
  await until(async () => (await health()).ok);
});
