// Webhook throughput against a bare route: TEST_DATABASE_URL=… npx tsx bench/webhooks.ts [DELIVERIES]
//
// DELIVERIES (10,000) signed status events of 8 KB, each for another run, are posted over 32 kept-alive connections.
// The baseline is a Hono route, in a process of its own, that parses the body and inserts one row with Drizzle.
// `flakehound serve` is measured twice: with a bucket that never answers, so that only intake works, and with one that
// does, so that the same process ingests the runs while their webhooks arrive. Lost = answered, but not stored.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serve as listen } from '@hono/node-server';
import { eq, sql } from 'drizzle-orm';
import { pgTable, text } from 'drizzle-orm/pg-core';
import { Hono } from 'hono';
import pMap from 'p-map';
import { openPostgres } from '../src/node/database.js';
import { runs } from '../src/store/schema/runs.js';
import { scratchFolder } from '../test/support/cli.js';
import { createTestDatabase, onRealPostgres } from '../test/support/database.js';
import { startFakeGcs } from '../test/support/fake-gcs.js';
import { prowRun } from '../test/support/prow-runs.js';
import { serve, until } from '../test/support/runtimes.js';
import { delivery, WEBHOOK_SECRET } from '../test/support/webhooks.js';

const CONNECTIONS = 32;
const events = pgTable('events', { url: text('url').primaryKey() });

async function bareRoute(databaseUrl: string) {
  const { db } = await openPostgres(databaseUrl);
  await db.execute(sql`create table events (url text primary key)`);
  const app = new Hono().post('*', async (c) => {
    await db.insert(events).values({ url: (await c.req.json()).target_url });
    return c.body(null, 202);
  });
  listen({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) => process.send?.(port));
}

async function post(url: string, deliveries: ReturnType<typeof delivery>[]) {
  const agent = new Agent({ keepAlive: true });
  const timeOne = async ({ body, ...options }: ReturnType<typeof delivery>) => {
    const began = performance.now();
    const [response] = await once(request(`${url}/webhooks/github`, { ...options, agent }).end(body), 'response');
    await once(response.resume(), 'end');
    if (response.statusCode !== 202) throw new Error(`a delivery got ${response.statusCode}`);
    return performance.now() - began;
  };
  const began = performance.now();
  const times = (await pMap(deliveries, timeOne, { concurrency: CONNECTIONS })).sort((a, b) => a - b);
  const perSecond = deliveries.length / ((performance.now() - began) / 1000);
  agent.destroy();
  return { perSecond, p99: times[Math.floor(times.length * 0.99)] };
}

async function measureBaseline(deliveries: ReturnType<typeof delivery>[]) {
  const database = await createTestDatabase();
  const child = fork(fileURLToPath(import.meta.url), [await database.url()]);
  const [port] = await once(child, 'message');
  const speed = await post(`http://127.0.0.1:${port}`, deliveries);
  const stored = await database.db.$count(events);
  child.kill();
  await database.close();
  return { ...speed, stored };
}

async function measureService(deliveries: ReturnType<typeof delivery>[], bucketUrl: string, ingests: boolean) {
  const [database, folder] = [await createTestDatabase(), scratchFolder()];
  const configFile = join(folder.path, 'flakehound.yaml');
  writeFileSync(
    configFile,
    'prow: { url: "https://prow.example.test", bucket: "gs://example-ci-logs" }\nrepos: [{ repo: example-org/widget }]',
  );
  const env = { DATABASE_URL: await database.url(), GCS_ENDPOINT: bucketUrl, GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET };
  const service = await serve(configFile, { ...env, LOG_LEVEL: 'error' }, 60);
  const speed = await post(service.url, deliveries);
  if (ingests) await until(async () => (await database.db.$count(runs, eq(runs.state, 'pending'))) === 0, 900_000);
  service.child.kill('SIGKILL');
  const stored = await database.db.$count(runs, eq(runs.state, ingests ? 'ingested' : 'pending'));
  await database.close();
  folder.remove();
  return { ...speed, stored };
}

async function compare(count: number) {
  if (!onRealPostgres) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server');
  const history = Array.from({ length: count }, (_, index) => prowRun({ pr: index + 1, passed: ['Gate opens'] }));
  const deliveries = history.map(({ status }) => delivery('status', { ...status, commit: 'x'.repeat(7500) }));
  const gcs = await startFakeGcs();
  gcs.put(history.flatMap(({ objects }) => objects));

  const baseline = await measureBaseline(deliveries);
  gcs.setFaults(() => 'silence');
  const intake = await measureService(deliveries, gcs.url, false);
  gcs.setFaults();
  const busy = await measureService(deliveries, gcs.url, true);
  await gcs.close();

  console.log('| Server | Deliveries a second | Of the baseline | p99 | Lost |\n| --- | --- | --- | --- | --- |');
  const rows = { 'Bare Hono route': baseline, 'Flakehound, intake alone': intake, 'Flakehound, while ingesting': busy };
  for (const [name, { perSecond, p99, stored }] of Object.entries(rows)) {
    const ratio = (perSecond / baseline.perSecond).toFixed(2);
    console.log(`| ${name} | ${perSecond.toFixed(0)} | ${ratio} | ${p99.toFixed(0)} ms | ${count - stored} |`);
  }
}

await (process.send ? bareRoute(process.argv[2]) : compare(Number(process.argv[2] ?? 10_000)));
