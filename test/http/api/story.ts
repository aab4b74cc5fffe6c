import { afterAll, beforeAll } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { judgeDirty } from '../../../src/tasks/judge.js';
import { REPO, testContext } from '../../support/context.js';
import { createTestDatabase } from '../../support/database.js';
import { seedRuns } from '../../support/seed.js';
import { apiClient } from './client.js';

export const FLAKY = 'Queues when full should preempt the oldest workload';
export const BROKEN = 'Volumes when resized should keep their data';
export const OWN_BUG = `Quotas at 100% of "soft_limit" should say <b>it's full</b>`;
export const STEADY = 'Pods when created should be admitted';
export const E2E = 'pull-widget-e2e';
export const NIGHTLY = 'periodic-widget-storage';
export const FLAKY_ERROR = 'Timed out after 45.000s.\nworkloads.example.org "oldest" was not evicted';

const now = Math.floor(Date.now() / HOUR) * HOUR;
export const hoursAgo = (hours: number) => now - hours * HOUR;

const flaky = { name: FLAKY, message: FLAKY_ERROR, location: 'test/e2e/queue_test.go:42' };
const broken = { name: BROKEN, message: 'Expected the checksum of C:\\data to be unchanged' };
const ownBug = { name: OWN_BUG, message: 'Expected\n    <string>: room left\nto equal\n    <string>: full' };

const RUNS = {
  ...Object.fromEntries(
    [60, 55, 50, 45, 40, 35].map((hours) => [
      `nightly${hours}`,
      { job: NIGHTLY, startedAt: hoursAgo(hours), base: `good${hours}`, passed: [BROKEN, STEADY] },
    ]),
  ),
  ...Object.fromEntries(
    [30, 25, 20, 15].map((hours) => [
      `nightly${hours}`,
      { job: NIGHTLY, startedAt: hoursAgo(hours), base: `bad${hours}`, passed: [STEADY], failed: [broken] },
    ]),
  ),
  firstFailure: { pr: 1, startedAt: hoursAgo(12), minutes: 20, passed: [STEADY, OWN_BUG], failed: [flaky] },
  firstRetest: { pr: 1, startedAt: hoursAgo(11), passed: [STEADY, OWN_BUG, FLAKY] },
  secondFailure: { pr: 2, startedAt: hoursAgo(10), minutes: 30, passed: [STEADY, OWN_BUG], failed: [flaky] },
  secondRetest: { pr: 2, startedAt: hoursAgo(9), passed: [STEADY, OWN_BUG, FLAKY] },
  skipping: { pr: 5, startedAt: hoursAgo(8), passed: [STEADY], skipped: [FLAKY, OWN_BUG] },
  aborted: { pr: 6, startedAt: hoursAgo(7), result: 'aborted', passed: [STEADY, FLAKY] },
  ownBug: { pr: 3, startedAt: hoursAgo(6), minutes: 5, passed: [STEADY, FLAKY], failed: [ownBug] },
  noCluster: {
    pr: 7,
    job: 'pull-widget-upgrade',
    startedAt: hoursAgo(5),
    result: 'failure',
    log: 'Creating cluster "kind" ...\nERROR: failed to create cluster: failed to init node with kubeadm: exit status 1\n',
  },
  thirdFailure: { pr: 4, startedAt: hoursAgo(4), minutes: 10, passed: [STEADY, OWN_BUG], failed: [flaky] },
  running: { pr: 8, startedAt: hoursAgo(1), result: 'running' },
};

/** Three days with a flake, a breakage, a PR's own bug and a job failure, ingested and judged once for the file. */
export function useStory() {
  const story = {} as Awaited<ReturnType<typeof tell>>;
  beforeAll(async () => void Object.assign(story, await tell()));
  afterAll(() => story.close());
  return story;
}

async function tell() {
  const { db, close } = await createTestDatabase();
  const context = testContext({ db, now: () => now });
  const seeded = await seedRuns(context, Object.values(RUNS));
  await judgeDirty(context, REPO);
  const api = apiClient(context);
  const runs = Object.fromEntries(Object.keys(RUNS).map((name, index) => [name, seeded[index]]));
  const flakes = await api.all('/v1/flakes');
  const idOf = (title: string) => flakes.find((flake) => flake.title === title).id;
  const jobFlake = flakes.find(({ kind }) => kind === 'job').id;
  const ids = { flaky: idOf(FLAKY), broken: idOf(BROKEN), ownBug: idOf(OWN_BUG), jobFlake };
  return { context, api, runs, ids, close, tomorrow: new Date(now + DAY).toISOString() };
}
