// What a new run costs from its arrival to its issue, after a short history and after one ten times as long.
//
//   TEST_DATABASE_URL=postgres://… npx tsx bench/history.ts [DAYS]
//
// A repo runs one job of 100 specs 12 times a day, for DAYS (45) and for ten times as many, and nothing is pruned. Ten
// specs flake, two of them together. Each figure is the median of 30 runs that are ingested, judged and synced to a
// tracker in memory, in both databases by turns.
import { memoryForge } from '../src/demo/memory-forge.js';
import { memoryRepos } from '../src/demo/memory-repos.js';
import { DAY, HOUR } from '../src/model/time.js';
import { judgeDirty } from '../src/tasks/judge.js';
import { syncIssues } from '../src/tasks/sync-issues.js';
import { REPO, testConfig, testContext } from '../test/support/context.js';
import { createTestDatabase } from '../test/support/database.js';
import { seededRandom } from '../test/support/prow-history.js';
import { seedRuns, watchJobs } from '../test/support/seed.js';

const days = Number(process.argv[2] ?? 45);
const SPECS = Array.from({ length: 100 }, (_, index) => `Dock should berth ship ${index} in order`);
let now = Date.UTC(2026, 4, 1);

const runAt = (startedAt: number, failing: number[]) => ({
  startedAt,
  base: `at ${startedAt}`,
  failed: failing.map((index) => ({ name: SPECS[index], message: `Expected\n    <int>: ${index}\nto be zero-valued` })),
  passed: SPECS.filter((_, index) => !failing.includes(index)),
});

async function projectOf(length: number) {
  const { db, close } = await createTestDatabase();
  const config = testConfig({ issues: { mode: 'file', max_per_day: 20 } }, { retention_days: length + 45 });
  const context = testContext({ db, config, forge: memoryForge(memoryRepos(() => now)), now: () => now });
  // Drawn from the newest run backwards, so that both histories end alike.
  const random = seededRandom(1);
  const history = Array.from({ length: length * 12 }, (_, age) => {
    const drawn = Math.floor(random() * 40);
    return runAt(now - (age + 1) * 2 * HOUR, drawn === 0 ? [0, 9] : drawn < 9 ? [drawn] : []);
  });
  await seedRuns(context, history.reverse());
  await db.execute('analyze');
  async function settle() {
    await judgeDirty(context, REPO);
    await syncIssues(context, config.repos[0], { wait: async () => {} });
  }
  await watchJobs(context, now - length * DAY, now + 30 * DAY);
  await settle();
  return { context, settle, close };
}

const projects = [await projectOf(days), await projectOf(10 * days)];
console.log(`| Run | After ${days} days | After ${10 * days} | Ratio |\n| --- | ---: | ---: | ---: |`);
for (const [kind, isRed] of Object.entries({ Green: false, 'A failure of a known flake': true })) {
  const times = projects.map((): number[] => []);
  for (let sample = 0; sample < 30; sample++) {
    now += 2 * HOUR;
    for (const index of sample % 2 ? [0, 1] : [1, 0]) {
      const began = performance.now();
      await seedRuns(projects[index].context, [runAt(now - HOUR, isRed ? [1 + (sample % 8)] : [])]);
      await projects[index].settle();
      times[index].push(performance.now() - began);
    }
  }
  const [short, long] = times.map((each) => each.toSorted((a, b) => a - b)[15]);
  console.log(`| ${kind} | ${short.toFixed(0)} ms | ${long.toFixed(0)} ms | ${(long / short).toFixed(2)} |`);
}
await Promise.all(projects.map(({ close }) => close()));
