import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sql } from 'drizzle-orm';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src/model/time.js';
import { openEmbedded } from '../../src/node/embedded-database.js';
import { buildEmptyCluster } from '../../src/node/empty-cluster.js';
import { queryRows } from '../../src/store/db.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText } from '../support/context.js';
import { prowRun, writeObjects } from '../support/prow-runs.js';
import { serve, until } from '../support/runtimes.js';

const folder = scratchFolder();
afterAll(folder.remove);
const inFolder = (path: string) => join(folder.path, path);

test('a first start unpacks the cluster that the build made, also after one that was cut off', async () => {
  await buildEmptyCluster();
  mkdirSync(inFolder('other/postgres'), { recursive: true });
  for (const name of ['PG_VERSION', 'flakehound-unfinished']) writeFileSync(inFolder(`other/postgres/${name}`), '');
  const idOf = async (name: string) => {
    const { db, close } = await openEmbedded(inFolder(name));
    return queryRows(db, sql`select system_identifier::text from pg_control_system()`).finally(close);
  };
  expect(await idOf('data')).toEqual(await idOf('other'));
});

test('the write-ahead log is freed while the database stays open', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const { db, close } = await openEmbedded(inFolder('data'));
  onTestFinished(() => close().finally(vi.useRealTimers));
  const segments = () => readdirSync(inFolder('data/postgres/pg_wal')).filter((name) => /^[0-9A-F]{24}$/.test(name));
  for (let segment = 0; segment < 4; segment++) {
    await db.execute(sql`select pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()`);
  }
  expect(segments().length).toBeGreaterThan(3);
  vi.advanceTimersByTime(MINUTE);
  await until(() => segments().length === 1);
});

test('a series of statements or transactions leaves the event loop its turns', async () => {
  const { db, close } = await openEmbedded(inFolder('data'));
  onTestFinished(close);
  for (const ask of [() => db.execute(sql`select`), () => db.transaction((tx) => tx.execute(sql`select`))]) {
    const turn = vi.fn();
    setImmediate(turn);
    await ask();
    expect(turn).toHaveBeenCalled();
  }
});

test("a request's statements go before a transaction that comes meanwhile", async () => {
  const { db, close } = await openEmbedded(inFolder('data'));
  onTestFinished(close);
  const order: string[] = [];
  async function request() {
    for (const name of ['first', 'second', 'third']) await db.execute(sql`select`).then(() => order.push(name));
  }
  await Promise.all([request(), db.transaction(async () => void order.push('transaction'))]);
  expect(order).toEqual(['first', 'second', 'third', 'transaction']);
});

test('a full disk ends the service with its cause, and a start with room carries on', async () => {
  const [bucket, config, full] = ['bucket', 'flakehound.yaml', 'full'].map(inFolder);
  mkdirSync(bucket);
  writeFileSync(
    config,
    configText({}, { prow: { url: 'https://prow.example.test', bucket: pathToFileURL(bucket).href } }),
  );
  const env = {
    FLAKEHOUND_DATA: inFolder('data'),
    FULL_DISK: full,
    NODE_OPTIONS: `--import ${new URL('../support/full-disk.mjs', import.meta.url)}`,
  };
  async function serveUntil(failures: number) {
    const service = await serve(config, env);
    onTestFinished(() => service.child.kill('SIGKILL') && service.ended.then(() => {}));
    await until(async () => (await (await fetch(`${service.url}/v1/failures`)).json()).items.length === failures);
    return service;
  }
  const refusal = { status: 1, stderr: expect.stringMatching(/No space left on device\. Make room/) };

  writeObjects(bucket, prowRun({ pr: 1, failed: ['Gate opens'] }).objects);
  const service = await serveUntil(1);
  writeFileSync(full, '');
  writeObjects(bucket, prowRun({ pr: 2, failed: ['Gate opens'] }).objects);
  expect(await service.ended).toMatchObject(refusal);
  expect(await runCli(['migrate'], { env })).toMatchObject(refusal);

  rmSync(full);
  await serveUntil(2);
});
