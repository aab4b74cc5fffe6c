// Backfill against only downloading the same objects: TEST_DATABASE_URL=… npx tsx bench/backfill.ts [RUNS] [CONCURRENCY]
//
// A loopback GCS answers each request after 30 ms. It holds a generated history of RUNS (500) and then of ten times as
// many, with 100 specs a run. Each measurement is a process of its own, timed from after its imports to its end.
// The backfill lists, reads, stores and judges, into an empty PostgreSQL database. The baselines fetch exactly the
// objects that it fetched, with the same client, and discard them: they list nothing and know every name beforehand.
// One keeps as many requests open as the backfill reads runs at once. The other keeps twice as many, since the
// backfill asks for two files of a run at once. CONCURRENCY is the command's default unless given; the higher it is,
// the more both sides are bound by the CPU and not by the latency.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import pMap from 'p-map';
import { parseConfig } from '../src/config/config.js';
import { githubForge } from '../src/github/forge.js';
import { DAY } from '../src/model/time.js';
import { openDatabase } from '../src/node/database.js';
import { openBucket } from '../src/node/open-bucket.js';
import { sourcesFor } from '../src/sources/index.js';
import { backfill, DEFAULT_CONCURRENCY } from '../src/tasks/backfill.js';
import { createLogger } from '../src/tasks/logger.js';

type Task = { endpoint: string; concurrency: number } & ({ databaseUrl: string } | { names: string[] });
type Measured = { seconds: number; cpuSeconds: number; peakMb: number; done: number };

const config = parseConfig(`
  prow: { url: "https://prow.example.test", bucket: "gs://example-ci-logs" }
  repos: [{ repo: example-org/widget, jobs: ["pull-widget-*", "periodic-widget-*"] }]`);

async function perform(task: Task): Promise<Measured> {
  const bucket = await openBucket(config, { GCS_ENDPOINT: task.endpoint });
  const database = 'databaseUrl' in task ? await openDatabase({ DATABASE_URL: task.databaseUrl }) : null;
  const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
  let done = 0;
  if ('names' in task) {
    const download = async (name: string) => {
      for await (const chunk of (await bucket.open(name)) ?? []) done += chunk.length;
    };
    await pMap(task.names, download, { concurrency: task.concurrency });
  } else if (database) {
    const context = {
      config,
      env: {},
      db: database.db,
      sources: sourcesFor(config, {}, () => bucket),
      forge: githubForge({}),
      log: createLogger('warn', console.error),
      now: Date.now,
    };
    done = (await backfill(context, { since: Date.now() - 90 * DAY, concurrency: task.concurrency })).ingested;
  }
  const seconds = (performance.now() - began) / 1000;
  const { user, system } = process.cpuUsage(cpuBefore);
  await database?.close();
  return { seconds, cpuSeconds: (user + system) / 1e6, peakMb: process.resourceUsage().maxRSS / 1024, done };
}

async function measure(task: Task): Promise<Measured> {
  const child = fork(fileURLToPath(import.meta.url));
  child.on('exit', (code) => code && process.exit(code)).send(task);
  const [measured] = await once(child, 'message');
  child.disconnect();
  return measured;
}

async function compare(smallest: number, runsAtOnce: number) {
  const { createTestDatabase, onRealPostgres } = await import('../test/support/database.js');
  const { startFakeGcs } = await import('../test/support/fake-gcs.js');
  const { prowHistory } = await import('../test/support/prow-history.js');
  if (!onRealPostgres) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server');

  console.log(
    `| Runs | Objects | Backfill | Its CPU | Its peak RSS | Download, ${runsAtOnce} at once | Ratio | Download, ${2 * runsAtOnce} at once | Ratio |`,
  );
  console.log(`|${' ---: |'.repeat(9)}`);
  const backfills = [];
  for (const count of [smallest, 10 * smallest]) {
    const gcs = await startFakeGcs({ latencyMs: 30 });
    for (const { objects } of prowHistory(count, { specs: 100 })) gcs.put(objects);
    const database = await createTestDatabase();
    const whole = await measure({ endpoint: gcs.url, concurrency: runsAtOnce, databaseUrl: await database.url() });
    if (whole.done !== count) throw new Error(`ingested ${whole.done} of ${count} runs`);
    const names = gcs.requests.filter(({ kind }) => kind === 'get').map(({ name }) => name);
    const cells = [
      count,
      names.length,
      `${whole.seconds.toFixed(1)} s`,
      `${whole.cpuSeconds.toFixed(1)} s`,
      `${whole.peakMb.toFixed(0)} MB`,
    ];
    for (const concurrency of [runsAtOnce, 2 * runsAtOnce]) {
      const { seconds } = await measure({ endpoint: gcs.url, names, concurrency });
      cells.push(`${seconds.toFixed(1)} s`, (whole.seconds / seconds).toFixed(2));
    }
    console.log(`| ${cells.join(' | ')} |`);
    backfills.push(whole);
    await Promise.all([gcs.close(), database.close()]);
  }
  const [small, large] = backfills;
  console.log(
    `\nTen times the history: ${(large.seconds / small.seconds).toFixed(1)} times the time, ${(large.peakMb / small.peakMb).toFixed(2)} times the memory.`,
  );
}

if (process.send) process.once('message', async (task: Task) => process.send?.(await perform(task)));
else await compare(Number(process.argv[2] ?? 500), Number(process.argv[3] ?? DEFAULT_CONCURRENCY));
