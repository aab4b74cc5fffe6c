// How long a real flake waits for its issue behind one PR that retries thousands of specs.
//
//   TEST_DATABASE_URL=postgres://… npx tsx bench/flood.ts [SPECS]
//
// Each line times the service from the moment that the runs are announced until the issue exists, on a tracker in
// memory. The baseline has no such PR. "All judged" is when the PR's own flakes have their verdicts too.
import { memoryForge } from '../src/demo/memory-forge.js';
import { memoryRepos } from '../src/demo/memory-repos.js';
import { settle } from '../src/tasks/settle.js';
import { REPO, testConfig, testContext } from '../test/support/context.js';
import { createTestDatabase } from '../test/support/database.js';
import { seedRuns } from '../test/support/seed.js';

const SPEC = 'Widget queue when it is full should admit the next widget in order';
const word = (number: number): string =>
  [...number.toString(26)].map((digit) => String.fromCharCode(97 + Number.parseInt(digit, 26))).join('');
const seconds = (since: number): string => `${((performance.now() - since) / 1000).toFixed(1)} s`;

for (const specs of [0, Number(process.argv[2] ?? 4000)]) {
  const { db, close } = await createTestDatabase();
  const repos = memoryRepos();
  const config = testConfig({ issues: { mode: 'file' } });
  const context = testContext({ db, config, forge: memoryForge(repos) });
  const flood = Array.from({ length: specs }, (_, each) => ({
    name: `Flood spec ${word(each)} holds`,
    message: `the q${word(each)}x widget is lost`,
    location: `test/flood_test.go:${each + 1}`,
  }));
  await seedRuns(context, [{ passed: [SPEC] }, { pr: 1, flaked: [SPEC] }]);

  const began = performance.now();
  await seedRuns(context, [
    { pr: 2, flaked: [SPEC] },
    { pr: 3, passed: [SPEC], flaked: flood },
  ]);
  const stored = seconds(began);
  let filed: string | undefined;
  for (let again: number | null = 0; again !== null; ) {
    again = await settle(context, config.repos[0]);
    if (repos.issues(REPO).length > 0) filed ??= seconds(began);
  }
  console.log(
    `${specs} retried specs: stored after ${stored}, issue after ${filed}, all judged after ${seconds(began)}`,
  );
  await close();
}
