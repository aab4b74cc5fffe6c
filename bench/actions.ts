// What watching a repo on GitHub Actions takes of the rate limit: npx tsx bench/actions.ts [idle] [sync] [backfill]
//
// The real schedule, tasks and database run on a simulated clock, against the loopback stand-in for Actions. Every PR is
// from a fork, and one run in five has a failed job. To compare with another commit, copy this file and
// test/support/fake-actions*.ts into its checkout.
import { sql } from 'drizzle-orm';
import { stringify } from 'yaml';
import { parseConfig } from '../src/config/config.js';
import { DAY, HOUR, MINUTE } from '../src/model/time.js';
import { queryRows } from '../src/store/db.js';
import { backfill } from '../src/tasks/backfill.js';
import { perform } from '../src/tasks/perform.js';
import { syncOnce } from '../src/tasks/sync.js';
import { tick } from '../src/tasks/tick.js';
import type { Work } from '../src/tasks/work.js';
import { testContext, testSources } from '../test/support/context.js';
import { createTestDatabase } from '../test/support/database.js';
import { startFakeActions } from '../test/support/fake-actions.js';
import { commit, type JobSpec, zipOf } from '../test/support/fake-actions-state.js';

const REPO = 'example-org/widget';
const START = Date.parse('2026-08-18T22:00:00Z');
const config = parseConfig(
  stringify({ repos: [{ repo: REPO, actions: { workflows: ['*.yml'] }, explain: { runs_per_day: 0 } }] }),
);
const binaries = await zipOf({ widget: new Uint8Array(2 ** 20) }, 0);

type Shape = { workflows: number; runs: number; from: number; until: number; jobs: number; rateLimit: number };

/** Each workflow has `runs`, spread evenly. The second job of a run uploads binaries. */
async function startRepo({ workflows, runs, from, until, jobs, rateLimit }: Shape) {
  const clock = { now: START };
  const now = () => clock.now;
  const fake = await startFakeActions({ repo: REPO, now, rateLimit, hasHourlyTokens: true });
  for (let index = 0; index < runs; index++) {
    const number = Math.floor(index / 3) + 1;
    const pull = { number, owner: `author-${number % 20}`, branch: `change-${number}`, sha: commit(index) };
    const specs = Array.from(
      { length: jobs },
      (_, job): JobSpec => ({
        name: `job ${job}`,
        ...(job === 0 && index % 5 === 0 && { conclusion: 'failure' }),
        ...(job === 1 && { artifacts: [{ name: 'binaries', body: binaries }] }),
      }),
    );
    const at = from + ((until - from) * index) / runs;
    for (let each = 0; each < workflows; each++) fake.addRun({ at, pull, jobs: specs, workflow: `w${each}.yml` });
  }
  const { db, close } = await createTestDatabase();
  let processes = 0;
  return {
    ...{ fake, clock },
    /** With a token of its own, it remembers nothing of earlier ones. */
    newProcess() {
      const env = { ...fake.env, GITHUB_TOKEN: `token-${++processes}` };
      return testContext({ db, config, now, sources: testSources(config, undefined, env, now) });
    },
    async read() {
      const [row] = await queryRows<{ all: number; today: number }>(
        db,
        sql`select count(*)::int as all, count(*) filter (where started_at > to_timestamp(${(START - DAY) / 1000}))::int as today
          from runs where state = 'ingested'`,
      );
      return row;
    },
    close: () => Promise.all([fake.close(), close()]),
  };
}

/** The runs are just too old to be read, and young enough to be re-run. The hours span a midnight. */
async function idle() {
  const repo = await startRepo({
    workflows: 10,
    runs: 500,
    from: START - 25 * DAY,
    until: START - 15 * DAY,
    jobs: 1,
    rateLimit: 50_000,
  });
  const { fake, clock } = repo;
  const context = repo.newProcess();
  const waiting: Work[] = [];
  const queue = { send: async (work: Work[]) => void waiting.push(...work.filter(({ kind }) => kind !== 'settle')) };
  async function hours(label: string, count: number, beatMs: number, beat: () => Promise<unknown>) {
    const worst = { sent: 0, charged: 0 };
    for (let hour = 0; hour < count; hour++) {
      Object.assign(fake.seen, { requests: [], charged: 0 });
      for (const end = clock.now + HOUR; clock.now < end; clock.now += beatMs) await beat();
      worst.sent = Math.max(worst.sent, fake.seen.requests.length);
      worst.charged = Math.max(worst.charged, fake.seen.charged);
    }
    console.log(
      `Ten idle workflows, ${label}: at most ${worst.sent} requests an hour, ${worst.charged} of them charged.`,
    );
  }
  const serve = (beatMs: number) => async () => {
    await tick(context, queue, beatMs);
    for (let work = waiting.shift(); work; work = waiting.shift()) await perform(context, queue, work);
  };
  await serve(MINUTE)();
  await hours('serve', 3, MINUTE, serve(MINUTE));
  await hours("the Worker's cron", 2, 5 * MINUTE, serve(5 * MINUTE));
  await hours('sync every 30 minutes', 2, 30 * MINUTE, () => syncOnce(repo.newProcess()));
  await repo.close();
}

/** Two weeks of runs, and the allowance of a workflow's own token. */
const UNREAD_FORTNIGHT = { runs: 140, from: START - 13.9 * DAY, until: START - HOUR, rateLimit: 1000 };

async function sync() {
  const repo = await startRepo({ ...UNREAD_FORTNIGHT, workflows: 10, jobs: 2 });
  for (let pass = 1; pass <= 3; pass++, repo.clock.now += HOUR + MINUTE) {
    await syncOnce(repo.newProcess());
    const { all, today } = await repo.read();
    console.log(
      `After sync ${pass} with 1,000 requests an hour: ${all} of 2,800 jobs read, ${today} of the last day's 180.`,
    );
  }
  await repo.close();
}

async function firstBackfill() {
  const repo = await startRepo({ ...UNREAD_FORTNIGHT, workflows: 2, jobs: 7 });
  const { fake, clock } = repo;
  let first: { today: number } | undefined;
  async function wait(ms: number) {
    const until = clock.now + ms;
    first ??= await repo.read();
    clock.now = Math.max(clock.now, until);
  }
  await backfill(repo.newProcess(), { since: START - 14 * DAY, concurrency: 1, wait });
  console.log(
    `A backfill of ${(await repo.read()).all} jobs in 280 runs: ${fake.seen.charged} requests and ${(fake.seen.bytesServed / 2 ** 20).toFixed(1)} MiB.`,
    `Its first 1,000 read ${first?.today} of the last day's 126 jobs.`,
  );
  await repo.close();
}

const parts = { idle, sync, backfill: firstBackfill };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]();
