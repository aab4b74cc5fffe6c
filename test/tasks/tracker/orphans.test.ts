import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { judgeDirty } from '../../../src/tasks/judge.js';
import { settle } from '../../../src/tasks/settle.js';
import { syncOnce } from '../../../src/tasks/sync.js';
import { REPO, testContext } from '../../support/context.js';
import { emptyDatabase } from '../../support/database.js';
import { memoryBucket } from '../../support/memory-bucket.js';
import { prowRun } from '../../support/prow-runs.js';
import { watchJobs } from '../../support/seed.js';
import { OTHER_SPEC, SPEC, useWorld } from './world.js';

const world = useWorld();
const job = 'periodic-widget-e2e';

async function fileBreakageAndLoseIt() {
  const runs = [...(await world.pass(SPEC, 4)), ...(await world.fail(SPEC, 4))];
  await world.sync();
  await emptyDatabase(world.context.db);
  return runs;
}

test('an open issue whose flake ended before the first poll is judged by the runs of that time', async () => {
  const runs = await fileBreakageAndLoseIt();
  for (let days = 0; days < 20; days += 2) runs.push(prowRun({ startedAt: world.now() + days * DAY, passed: [SPEC] }));
  world.advance(19 * DAY);
  const bucket = memoryBucket();
  bucket.put(runs.flatMap(({ objects }) => objects));

  expect(await syncOnce(testContext({ ...world.context, bucket }))).toMatchObject({ ingested: 18, errors: [] });
  expect(world.issues()).toMatchObject([{ state: 'closed' }]);
  expect(world.comments(1)).toEqual([expect.stringContaining('the breakage has ended')]);
  expect(await world.linkOf(world.flakeOf(1))).toMatchObject({ number: 1, ours: true });
});

describe('an open issue whose runs are gone too', () => {
  async function watchFor(days: number, run: object = { passed: [SPEC] }) {
    await fileBreakageAndLoseIt();
    await world.sync();
    world.advance(100 * DAY);
    await world.runs({ job, ...run }, { job, passed: [OTHER_SPEC] });
    await watchJobs(world.context, world.now() - days * DAY, world.now());
  }

  test('is closed once its jobs were watched for 30 days, and comes back with its flake', async () => {
    await watchFor(31);
    expect((await world.plan()).notes).toEqual([expect.stringContaining('#1 is ours')]);
    await world.sync();
    expect(world.issues()).toMatchObject([{ state: 'closed', comments: { length: 1 } }]);
    world.advance(HOUR);
    await world.flake();
    await world.sync();
    expect(world.states()).toEqual(['open']);
  });

  test.each([
    ['watched for less', () => watchFor(29)],
    ['no longer watched', () => watchFor(31).then(() => world.advance(2 * DAY))],
    ['skipping its test', () => watchFor(31, { passed: [OTHER_SPEC], skipped: [SPEC] })],
    [
      'failing its test in another way',
      () => watchFor(31, { failed: [{ name: SPEC, message: 'no quota is left', location: 'a_test.go:1' }] }),
    ],
  ])('stays open while its jobs are %s', async (_, prepare) => {
    await prepare();
    await judgeDirty(world.context, REPO);
    expect((await world.syncOnly()).writes).toBe(0);
  });

  test.each([
    ['reopened it', () => world.github.reopenIssue(REPO, 1)],
    ['is assigned', () => world.github.editIssue(REPO, 1, { assignees: ['maintainer'] })],
    ['has just written there', () => world.github.comment(REPO, 1, 'Still seen downstream.')],
  ])('stays open if someone %s', async (_, act) => {
    await watchFor(31);
    act();
    world.github.settings.isListed = () => false;
    expect((await world.sync()).writes).toBe(0);
  });
});

test("a real flake's issue does not wait until one PR's many flakes are judged", async () => {
  await world.flake(SPEC);
  const words = ['alpha', 'bravo', 'delta', 'echo', 'golf', 'hotel', 'india', 'kilo', 'lima', 'mike', 'oscar'];
  const flaked = words.flatMap((a) => words.map((b) => ({ name: `Flood ${a} meets ${b}`, message: `${a} lost ${b}` })));
  await world.runs({ pr: 1, flaked });
  expect(await settle(world.context, world.context.config.repos[0])).toBe(world.now());
  expect(world.issues()).toMatchObject([{ title: expect.stringContaining(SPEC) }]);
});

test('a verdict that a new run has overtaken closes nothing', async () => {
  await world.pass(SPEC, 4);
  await world.fail(SPEC, 4);
  await world.sync();
  await world.pass(SPEC, 4);
  await world.judge();
  await world.runs({ flaked: [SPEC] });
  await world.syncOnly();
  expect(world.comments(1)).not.toContainEqual(expect.stringContaining('Closing'));
});

test("a flake that has just stopped is linked to a person's report, without a comment", async () => {
  await world.pass(SPEC, 4);
  await world.fail(SPEC, 4);
  world.report();
  await world.pass(SPEC, 4);
  expect((await world.sync()).writes).toBe(0);
  expect(await world.links()).toMatchObject([{ number: 1, ours: false }]);
});
