// What a green run and an idle hour cost the database and GitHub: TEST_DATABASE_URL=… npx tsx bench/waste.ts [RUNS]
//
// The repo of busy-project.ts, with RUNS (3,000) runs, has been read and filed. Its messages are consumed as on the
// Worker, on a simulated clock with a beat of a minute. A relay counts the database's answers and their bytes. Opening
// a connection, which the Worker does for each invocation, counts as one round trip. The baseline is a whole sync.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { memoryForge } from '../src/demo/memory-forge.js';
import { memoryRepos } from '../src/demo/memory-repos.js';
import { DAY, HOUR, MINUTE, SECOND } from '../src/model/time.js';
import { openPostgres } from '../src/node/database.js';
import { perform } from '../src/tasks/perform.js';
import { syncOnce } from '../src/tasks/sync.js';
import { syncIssues } from '../src/tasks/sync-issues.js';
import { tick } from '../src/tasks/tick.js';
import { testApp } from '../test/support/app.js';
import { REPO, testConfig, testContext } from '../test/support/context.js';
import { createTestDatabase } from '../test/support/database.js';
import { memoryBucket } from '../test/support/memory-bucket.js';
import { delivery, WEBHOOK_SECRET } from '../test/support/webhooks.js';
import { busyHistory, ISSUE_SETTINGS, runOf } from './busy-project.js';

const READY_FOR_QUERY = Buffer.from('Z\0\0\0\x05');
const used = { roundTrips: 0, bytes: 0, requests: 0 };

const database = await createTestDatabase();
const target = new URL(await database.url());
const relay = createServer({ noDelay: true }, (client) => {
  const postgres = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
  client.pipe(postgres).pipe(client);
  postgres.on('data', (bytes) => {
    used.bytes += bytes.length;
    if (bytes.subarray(-6, -1).equals(READY_FOR_QUERY)) used.roundTrips++;
  });
});
await once(relay.listen(0, '127.0.0.1'), 'listening');
const { db, close } = await openPostgres(
  Object.assign(new URL(target), { port: (relay.address() as AddressInfo).port }).href,
);

let now = Math.floor(Date.now() / DAY) * DAY + 3 * HOUR;
// A second passes with each write, so that the writer need not pause.
const github = memoryRepos(() => {
  now += SECOND;
  return now;
});
const forge = memoryForge(github);
const counted = <Client extends object>(client: Client) =>
  new Proxy(client, {
    get(_, method) {
      if (method !== 'requests') used.requests++;
      return client[method];
    },
  });
const bucket = memoryBucket();
const context = testContext({
  db,
  bucket,
  config: testConfig({ issues: ISSUE_SETTINGS }),
  env: { GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET, DATABASE_URL: target.href },
  forge: {
    ...forge,
    tracker: (name) => counted(forge.tracker(name)),
    codeHost: (name) => counted(forge.codeHost(name)),
  },
  now: () => now,
});
const { queue, request } = testApp(context);

async function drain() {
  for (let next = queue.sent.shift(); next; next = queue.sent.shift()) {
    used.roundTrips++;
    if (next.delayMs === 0) await perform(context, queue, next.work);
  }
}

async function beats(count: number) {
  for (let beat = 0; beat < count; beat++) {
    now += MINUTE;
    used.roundTrips++;
    await tick(context, queue);
    await drain();
  }
}

async function measure(label: string, work: () => Promise<unknown>) {
  Object.assign(used, { roundTrips: 0, bytes: 0, requests: 0 });
  await work();
  console.log(`| ${label} | ${used.roundTrips} | ${Math.round(used.bytes / 1000)} | ${used.requests} |`);
}

function greenRun(job: number, pr: number) {
  const run = runOf(job, { pr, startedAt: now - 10 * MINUTE, minutes: 5 });
  bucket.put(run.objects);
  used.roundTrips++;
  return request('/webhooks/github', delivery('status', run.status)).then(drain);
}

for (const run of busyHistory(Number(process.argv[2] ?? 3000), now)) bucket.put(run.objects);
await syncOnce(context);
await db.execute('analyze');
// So that the job's last failure is no neighbour of the run that is measured.
for (let pr = 9000; pr < 9004; pr++) await greenRun(1, pr).then(() => beats(1));
await beats(20);

console.log(`${github.issues(REPO).length} issues are open.\n`);
console.log('| | Round trips | kB from the database | Requests to GitHub |\n| --- | ---: | ---: | ---: |');
await measure('A whole sync', () => syncIssues(context, context.config.repos[0]));
await measure('An idle hour', () => beats(60));
await measure('An idle beat', () => beats(1));
await measure('A green run, from its webhook', () => greenRun(1, 9100));
await measure('The beat after it, which counts its passes', () => beats(1));
await close();
relay.close();
await database.close();
