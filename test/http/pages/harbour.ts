import { defaultSettings, memoryForge } from '../../../src/demo/memory-forge.js';
import { memoryRepos } from '../../../src/demo/memory-repos.js';
import { DAY, HOUR } from '../../../src/model/time.js';
import type { Db } from '../../../src/store/db.js';
import { judgeDirty, markStale } from '../../../src/tasks/judge.js';
import { syncIssues } from '../../../src/tasks/sync-issues.js';
import { REPO, testConfig, testContext } from '../../support/context.js';
import { commit, type RunDescription } from '../../support/prow-runs.js';
import { seedRuns, watchJobs } from '../../support/seed.js';

const unexpected = (error: string) =>
  `Unexpected error:\n    <*errors.errorString | 0xc000a1b2c0>: \n    ${error}\n    {\n        s: "${error}",\n    }\noccurred`;

export const FERRY_ERROR = 'the berth of ferry-7x2kq is blocked by a barge';
/** A person reported it, a fix closed that, and it failed again. */
export const FERRY = {
  name: 'Dock berths a ferry',
  message: unexpected(FERRY_ERROR),
  location: 'test/dock_test.go:41',
};
/** Flaky on a periodic alone, and for longer than is new. */
export const TIDE = { name: 'Tide tables are printed', message: 'the almanac is missing\nlooked in two drawers' };
/** Proven once, which is not enough. */
export const BUOY = { name: 'Buoy blinks at night', message: 'the lamp stayed dark' };
/** One PR's own bug. */
export const CRANE = { name: 'Crane lifts a container', message: unexpected('the cable snapped') };
/** One commit broke both on a release branch. */
export const LOCK = { name: 'Lock fills with water', message: 'the sluice is jammed' };
export const GATE = { name: 'Gate swings open', message: 'a hinge has rusted through' };
/** Broken later on main, when the day's allowance was spent. */
export const HORN = { name: 'Horn sounds in fog', message: 'no air in the tank' };
export const UNFINISHED_PULL = 31;

/** Three weeks that are not the demo's, with a tracker in memory. */
export async function harbour(db: Db, mode: 'draft' | 'file') {
  const start = Date.UTC(2026, 2, 2, 1);
  let now = start;
  const github = memoryRepos(() => now);
  const config = testConfig({ issues: { mode, max_per_day: 1 } });
  const context = testContext({ db, config, forge: memoryForge(github, defaultSettings()), now: () => now });

  /** A run for each letter, `hours` apart: `x` fails the specs and `.` passes them. */
  async function run(outcomes: string, specs: (typeof TIDE)[], where: RunDescription, hours = 1) {
    for (const outcome of outcomes) {
      now += hours * HOUR;
      const results = outcome === 'x' ? { failed: specs } : { passed: specs.map(({ name }) => name) };
      await seedRuns(context, [{ startedAt: now - HOUR / 2, base: 'old', ...results, ...where }]);
    }
  }
  async function sync() {
    await watchJobs(context, start, now);
    await markStale(context, REPO);
    await judgeDirty(context, REPO);
    await syncIssues(context, config.repos[0], { wait: async () => {} });
  }

  github.addCommits(...['old', 'fix', 'new'].map(commit));
  const tides = { job: 'periodic-widget-tides' };
  await run('..x..', [TIDE], tides, 36);
  await run('.x..x..', [TIDE], tides, 24);
  await run('.x..x.', [FERRY], {});
  for (const pr of [11, 12]) await run('x.', [FERRY], { pr });
  github.openIssue(REPO, { title: `[Flaky test] ${FERRY.name}` });
  await sync();
  github.closeIssue(REPO, 1, { commit: commit('fix'), pull: 20 });
  await sync();
  now += DAY;
  await run('..x.', [FERRY], { base: 'new' }, 6);
  await run('.', [TIDE], { ...tides, base: 'new' });

  const unit = { job: 'pull-widget-unit', base: 'new' };
  await run('.', [BUOY, CRANE, HORN], { job: 'periodic-widget-unit', base: 'new' });
  await run('x.', [BUOY], { ...unit, pr: 21 });
  await run('x', [CRANE], { ...unit, pr: 30 });
  const release = { job: 'periodic-widget-release', branch: 'release-1' };
  await run('..', [LOCK, GATE], { ...release, base: 'good' });
  for (const base of ['bad', 'worse']) await run('xx', [LOCK, GATE], { ...release, base });
  await sync();
  await run('xxxx', [HORN], { job: 'periodic-widget-unit', base: 'new' });

  const pull = { pr: UNFINISHED_PULL, base: 'new' };
  await run('.', [CRANE], { ...unit, ...pull });
  await run('.', [FERRY], { ...pull, result: 'running' });
  await run('.', [], { ...pull, job: 'pull-widget-lint', result: 'aborted' });
  await sync();
  return context;
}
