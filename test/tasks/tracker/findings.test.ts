import { expect, test } from 'vitest';
import { SECOND } from '../../../src/model/time.js';
import { explainRepos } from '../../../src/tasks/explain/index.js';
import { syncIssues } from '../../../src/tasks/sync-issues.js';
import { OTHER_SPEC, useWorld } from './world.js';

const world = useWorld();

async function sync() {
  await world.judge();
  return syncIssues(world.context, world.context.config.repos[0], { waitsForFindings: true, wait: async () => {} });
}

test('a new issue waits until its flake is explained', async () => {
  await world.flake();
  expect(await sync()).toMatchObject({ writes: 0, awaitsFindings: true, retryAt: world.now() + 10 * SECOND });
  await explainRepos(world.context);
  expect(await sync()).toEqual({ writes: 1, retryAt: null, error: null });
});

test('it waits ten seconds at most, whatever else comes in', async () => {
  await world.flake();
  const { retryAt } = await sync();
  const waitingSince = world.now();
  await world.flake(OTHER_SPEC, 2, { startedAt: waitingSince - 3600 * SECOND });
  world.advance(waitingSince + 9 * SECOND - world.now());
  expect(await sync()).toMatchObject({ writes: 0, retryAt });
  world.advance(SECOND);
  expect((await sync()).writes).toBe(2);
});

test('it does not wait where nothing is explained', async () => {
  world.configure({}, { explain: { budget_mb: 0 } });
  await world.flake();
  expect((await sync()).writes).toBe(1);
});
