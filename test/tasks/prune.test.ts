import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.js';
import { judgeDirty } from '../../src/tasks/judge.js';
import { discoverFeeds, pollFeed } from '../../src/tasks/poll.js';
import { prune } from '../../src/tasks/prune.js';
import { REPO } from '../support/context.js';
import { useWorld } from '../support/ingest-world.js';
import { seedRuns } from '../support/seed.js';

const world = useWorld();
const PERIODIC = 'periodic-widget-e2e';

test('deletes old runs with the sets and tests that only they used, and keeps flakes', async () => {
  const [, kept] = await seedRuns(world.context, [
    {
      startedAt: world.now - 91 * DAY,
      job: 'periodic-widget-old',
      passed: ['Spec that stays'],
      failed: ['Spec that went'],
    },
    { startedAt: world.now - 89 * DAY, passed: ['Spec that stays'] },
    { startedAt: world.now - 92 * DAY, passed: ['Spec that stays'] },
  ]);
  await judgeDirty(world.context, REPO);
  await world.rows(`insert into dropped_runs values ('a', '1', '', '2026-01-01'), ('a', '2', '', '2026-08-01')`);
  await world.rows(`insert into runs (job, build, bucket, path, state, discovered_at, started_at)
      values ('a', '3', '', '', 'abandoned', '2026-01-01', '2026-01-01')`);
  expect(await prune(world.context)).toBe(2);
  const [left] = await world.rows(`select
      array(select build from runs) as runs, array(select name from tests) as tests, array(select name from jobs) as jobs,
      array(select build from dropped_runs) as dropped, (select count(*)::int from test_sets) as sets,
      (select count(*)::int from failures) as failures, (select count(*)::int from flakes) as flakes`);
  expect(left).toEqual({
    runs: [kept.build],
    tests: ['Spec that stays'],
    jobs: [PERIODIC],
    dropped: ['2'],
    sets: 1,
    failures: 0,
    flakes: 1,
  });
});

test('goes on past one batch, and the poller does not fetch the runs again', async () => {
  const run = world.upload();
  await world.deliver(run.url);
  await world.rows(`insert into runs (job, build, bucket, path, state, repo_id, discovered_at, started_at)
      select job, n, bucket, path, state, repo_id, discovered_at, started_at from runs, generate_series(1, 1200) as n`);
  world.now += 91 * DAY;
  expect(await prune(world.context)).toBe(1201);
  const [source] = world.context.sources;
  expect(await discoverFeeds(world.context, source)).toEqual([run.job]);
  expect(await pollFeed(world.context, source, run.job)).toEqual([]);
});
