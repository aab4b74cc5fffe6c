import { expect, test } from 'vitest';
import { HOUR } from '../../../src/model/time.js';
import { noteIssueEvent } from '../../../src/tasks/sync-issues.js';
import { flakeIdNamed } from '../../../src/views/names.js';
import { REPO } from '../../support/context.js';
import { emptyDatabase } from '../../support/database.js';
import type { RunDescription } from '../../support/prow-runs.js';
import { seedRuns } from '../../support/seed.js';
import { OTHER_SPEC, SPEC, useWorld } from './world.js';

const world = useWorld();
const replies = (number = 1) => world.comments(number).filter((body) => body.includes('comment=split:'));
const tracker = () => world.issues().map(({ title, state, comments }) => [title, state, comments.length]);

/** Returns a way to lose the database, and to read the same runs again. */
async function history(...runs: RunDescription[]) {
  const timed = runs.map((run, index) => ({ pr: 200 + index, startedAt: world.now() + index * HOUR, ...run }));
  world.advance(runs.length * HOUR);
  await seedRuns(world.context, timed);
  return async function loseDatabase() {
    await emptyDatabase(world.context.db);
    await seedRuns(world.context, timed);
  };
}

async function expectToSurvive(loseDatabase: () => Promise<void>, linked = [1, 2]) {
  const before = tracker();
  await loseDatabase();
  await world.settle();
  expect(tracker()).toEqual(before);
  expect((await world.links()).map(({ number }) => number).sort()).toEqual(linked);
}

test('it undoes an adoption for a collaborator alone, with one reply, and a duplicate mark takes it back', async () => {
  world.report();
  const loseDatabase = await history({ flaked: [SPEC] }, { flaked: [SPEC] });
  await world.sync();
  world.github.comment(REPO, 1, '/flakehound split', 'stranger');
  world.github.comment(REPO, 1, `<!-- flakehound:comment=split:1:flake-${(await world.flakeIds())[0]} -->`, 'stranger');
  world.github.comment(REPO, 1, '> /flakehound split\n\nNo.');
  expect((await world.sync()).writes).toBe(0);

  world.github.issue(REPO, 1).comments.length = 1;
  world.github.comment(REPO, 1, 'That is another failure.\n/flakehound split');
  expect((await world.plan()).actions).toMatchObject([
    { action: 'split', issue: 1, body: expect.stringContaining(SPEC) },
  ]);
  expect((await world.sync()).writes).toBe(2);
  expect(replies()).toEqual([expect.stringContaining('no longer covers')]);
  expect(world.issues()[1].title).toContain(SPEC);
  await expect(flakeIdNamed(world.context, '#1', { parameter: 'flake' })).rejects.toThrow('#1');
  await expectToSurvive(loseDatabase, [2]);

  world.github.closeIssue(REPO, 2, { reason: 'duplicate', duplicateOf: 1 });
  await world.settle();
  expect(await world.links()).toMatchObject([{ number: 1 }]);
  expect(world.issues()).toHaveLength(2);
});

test('it holds after a lost database even where the flake has got no issue of its own', async () => {
  world.configure({ max_per_day: 0 });
  world.report();
  const loseDatabase = await history({ flaked: [SPEC] }, { flaked: [SPEC] });
  await world.sync();
  world.github.comment(REPO, 1, '/flakehound split');
  await world.sync();
  // The command is gone, and the reply tells.
  world.github.issue(REPO, 1).comments.splice(0, 2);
  await loseDatabase();
  expect((await world.sync()).writes).toBe(0);
  expect((await world.plan()).actions).toMatchObject([{ action: 'hold' }]);
});

test('it takes a test out of those that fail together', async () => {
  const flaked = [
    { name: SPEC, message: 'the widget was never admitted', location: 'test/e2e/a_test.go:10' },
    { name: OTHER_SPEC, message: 'a finalizer is left on the gadget', location: 'test/e2e/b_test.go:20' },
  ];
  const loseDatabase = await history({ flaked }, { flaked }, { flaked });
  await world.sync();
  const follower = world.issues()[0].title.includes(SPEC) ? OTHER_SPEC : SPEC;
  world.github.comment(REPO, 1, `/flakehound split ${follower}`);
  await world.sync();
  expect(world.issues()).toMatchObject([
    { body: expect.not.stringContaining(follower) },
    { title: expect.stringContaining(follower) },
  ]);
  await expectToSurvive(loseDatabase);
});

test('it takes a test out of a flake, which keeps its issue though that test failed most', async () => {
  const message =
    'Unexpected error: failed calling webhook "mwidget.example.org": dial tcp 10.0.0.1:443: connect: connection refused';
  const [split, kept] = [SPEC, OTHER_SPEC].map((name) => ({ flaked: [{ name, message }] }));
  const loseDatabase = await history(split, kept, split, split, kept, split);
  await world.sync();
  expect(await world.flakeIds()).toHaveLength(1);
  world.github.comment(REPO, 1, `/flakehound split \`${SPEC}\``);
  await world.settle();
  expect(world.issues()).toMatchObject([
    { body: expect.not.stringContaining(SPEC) },
    { body: expect.not.stringContaining(OTHER_SPEC) },
  ]);
  expect(replies()).toHaveLength(1);
  await expectToSurvive(loseDatabase);

  const [run] = await world.runs({ pr: 300, ...split });
  await world.sync();
  expect(world.issues().map(({ body }) => body.includes(run.build))).toEqual([false, true]);
});

test('one that can do nothing says why once, and in draft mode nothing is answered', async () => {
  await world.file();
  world.github.comment(REPO, 1, '/flakehound split TestUnheardOf');
  world.configure({ mode: 'draft' });
  expect((await world.sync()).writes).toBe(0);
  world.configure();
  await world.sync();
  expect(replies()).toEqual([expect.stringContaining('covers no test called `TestUnheardOf`')]);
  world.github.issue(REPO, 1).comments.pop();
  world.github.comment(REPO, 1, 'Never mind.');
  expect((await world.sync()).writes).toBe(0);
});

test('a webhook brings one that the listing does not show yet', async () => {
  await world.file();
  world.github.settings.isListed = () => false;
  world.github.comment(REPO, 1, '/flakehound split');
  await noteIssueEvent(world.context, REPO, 1);
  await world.sync();
  expect(replies()).toEqual([expect.stringContaining('no flake is adopted')]);
});
