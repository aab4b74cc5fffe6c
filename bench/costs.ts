// What watching a project of Kueue's shape costs: npx tsx bench/costs.ts [IDLE_HOURS] [BUSY_HOURS] [BEAT_MINUTES]
//
// 288 live jobs, half of them presubmits that also run in batches, and 249 retired ones. The real schedule, tasks and
// database run on a simulated clock, against a bucket in memory that counts what GCS would bill. After the catch-up
// come IDLE_HOURS (24) with no run, and BUSY_HOURS (6) at 2,500 runs a day. A run takes 30 minutes. A fifth of the jobs
// write 5 MB of JUnit, and one run in twenty fails. No event is sent, so polling alone finds the runs.
// BEAT_MINUTES is 1 for `serve`, and 5 for the Worker's cron.
import { sql } from 'drizzle-orm';
import { DAY, HOUR, MINUTE } from '../src/model/time.js';
import type { Bucket } from '../src/sources/prow/bucket.js';
import { queryRows } from '../src/store/db.js';
import { perform } from '../src/tasks/perform.js';
import { tick } from '../src/tasks/tick.js';
import type { Queue, Work } from '../src/tasks/work.js';
import { testContext } from '../test/support/context.js';
import { createTestDatabase } from '../test/support/database.js';
import { memoryBucket } from '../test/support/memory-bucket.js';
import { seededRandom } from '../test/support/prow-history.js';
import { prowRun, type RunDescription } from '../test/support/prow-runs.js';

const [idleHours = 24, busyHours = 6, beatMinutes = 1] = process.argv.slice(2).map(Number);
const BEAT = beatMinutes * MINUTE;
const LARGE_JUNIT = 5e6;
/** List prices in dollars. A message is three of the queue's operations. */
const PRICES = { listings: 0.005 / 1000, downloads: 0.0004 / 1000, bytes: 0.12 / 1e9, messages: (3 * 0.4) / 1e6 };

const used = { listings: 0, downloads: 0, bytes: 0, messages: 0 };
const stored = memoryBucket();
// A large file is billed at its size, and served small.
const sizeOf = (name: string) => (/-e2e-.*\.xml$/.test(name) ? LARGE_JUNIT : (stored.objects.get(name)?.length ?? 0));
const bucket: Bucket = {
  async *list(options) {
    used.listings++;
    for await (const page of stored.list(options)) {
      yield { ...page, objects: page.objects.map(({ name }) => ({ name, size: sizeOf(name) })) };
    }
  },
  open(name) {
    used.downloads++;
    used.bytes += sizeOf(name);
    return stored.open(name);
  },
};

let now = Date.parse('2026-08-18T20:00:00Z');
const database = await createTestDatabase();
const context = testContext({ db: database.db, bucket, now: () => now });
const waiting: { work: Work; at: number }[] = [];
const queue: Queue = {
  send: async (all, delayMs = 0) => void waiting.push(...all.map((work) => ({ work, at: now + delayMs }))),
};

async function beat(): Promise<void> {
  const end = now + BEAT;
  await tick(context, queue, BEAT);
  for (;;) {
    const [next] = waiting.sort((a, b) => a.at - b.at);
    if (!next || next.at >= end) break;
    waiting.shift();
    now = Math.max(now, next.at);
    used.messages++;
    await perform(context, queue, next.work);
  }
  now = end;
}

const random = seededRandom(1);
let pulls = 0;
function describeRun(index: number, startedAt: number, isBatch = false): RunDescription {
  const isPresubmit = index % 2 === 0;
  const job = `${isPresubmit ? 'pull' : 'periodic'}-widget-${index % 5 === 0 ? 'e2e' : 'unit'}-${index}`;
  const code = isPresubmit && (isBatch ? { batch: [++pulls, ++pulls] } : { pr: ++pulls });
  return { job, startedAt, minutes: 30, base: String(pulls), passed: ['Dock berths a ferry'], ...code };
}

for (let index = 0; index < 288 + 249; index++) {
  const startedAt = now - (index < 288 ? 1 : 40) * DAY;
  stored.put(prowRun(describeRun(index, startedAt)).objects);
  if (index % 2 === 0) stored.put(prowRun(describeRun(index, startedAt + HOUR, true)).objects);
}

async function measure(label: string, hours: number, eachBeat = () => {}): Promise<void> {
  Object.assign(used, { listings: 0, downloads: 0, bytes: 0, messages: 0 });
  for (const end = now + hours * HOUR; now < end; await beat()) eachBeat();
  const kinds = ['listings', 'downloads', 'bytes', 'messages'] as const;
  const cells = kinds.map((kind) => {
    const aDay = (used[kind] * 24) / hours;
    const amount = kind === 'bytes' ? `${(aDay / 1e9).toFixed(2)} GB` : Math.round(aDay).toLocaleString('en-US');
    return `${amount}, $${(aDay * 30 * PRICES[kind]).toFixed(2)}`;
  });
  console.log(`| ${label} | ${cells.join(' | ')} |`);
}

await beat();
console.log(`The catch-up took ${used.listings} listings and ${used.messages} messages, for 432 runs.\n`);
console.log(
  '| A day, and dollars a month | Listings | Downloads | Bytes | Queue messages |\n| --- | ---: | ---: | ---: | ---: |',
);
await measure('Idle', idleHours);

// At this pace, two weeks leave each job with more runs read than sampling asks for at least.
await database.db.execute(sql`insert into runs (source, job, build, bucket, path, state, result, started_at, discovered_at)
  select source, name, n, '', '', 'ingested', 'success', to_timestamp(${(now - 10 * DAY) / 1000}), now()
  from jobs, generate_series(1, 20) n where name like '%-e2e-%'`);

const busySince = now;
const running: RunDescription[] = [];
let owed = 0;
await measure('2,500 runs a day', busyHours, () => {
  for (owed += (2500 * BEAT) / DAY; owed >= 1; owed--) {
    const description = describeRun(Math.floor(random() * 288), now, random() < 0.1);
    const { build, objects } = prowRun({ ...description, result: 'running' });
    stored.put(objects);
    running.push({ ...description, build, ...(random() < 0.05 && { failed: [`Gate ${pulls % 7} opens`] }) });
  }
  while ((running[0]?.startedAt ?? now) <= now - 30 * MINUTE) stored.put(prowRun(running.shift()).objects);
});
const [{ minutes }] = await queryRows<{ minutes: number }>(
  database.db,
  sql`select extract(epoch from max(discovered_at - started_at))::float8 / 60 as minutes
    from runs where started_at >= to_timestamp(${busySince / 1000})`,
);
console.log(`\nThe run that polling found last took ${minutes.toFixed(1)} minutes.`);
await database.close();
