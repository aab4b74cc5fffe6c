import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { leads } from '../../../src/store/schema/flakes.js';
import { runs } from '../../../src/store/schema/runs.js';
import { backfill } from '../../../src/tasks/backfill.js';
import { planRepo } from '../../../src/tasks/plan.js';
import { settle } from '../../../src/tasks/settle.js';
import { syncOnce } from '../../../src/tasks/sync.js';
import { getFlake } from '../../../src/views/flakes.js';
import { REPO, testContext } from '../../support/context.js';
import { memoryBucket } from '../../support/memory-bucket.js';
import { prowRun, type RunDescription } from '../../support/prow-runs.js';
import { OTHER_SPEC, SPEC, THIRD_SPEC, useWorld } from './world.js';

const world = useWorld();

const failure = (name: string, message: string, line: number) => ({
  name,
  message,
  location: `test/e2e/${line}_test.go:${line}`,
});
const WIDGET = failure(SPEC, 'the widget was never admitted', 10);
const GADGET = failure(OTHER_SPEC, 'a finalizer is left on the gadget', 20);
const SPROCKET = failure(THIRD_SPEC, 'an invalid update went through', 30);
const ALL = [SPEC, OTHER_SPEC, THIRD_SPEC];

let pr = 500;
async function flake(times: number, ...flaked: (typeof WIDGET)[]) {
  const passed = ALL.filter((name) => !flaked.some((each) => each.name === name));
  await world.runs(...Array.from({ length: times }, () => ({ pr: ++pr, flaked, passed })));
}

describe('flakes that fail together', () => {
  test('get one action with all their failures, and one issue, which takes one place under the caps', async () => {
    world.configure({ max_per_day: 1 });
    await flake(3, WIDGET, GADGET, SPROCKET);
    const { actions, notFiled } = await planRepo(world.context, world.context.config.repos[0], world.now(), {
      withFailures: true,
    });
    expect(actions).toMatchObject([{ action: 'open', flake: { failures: { length: 9 } } }]);
    expect(notFiled.map(({ flake }) => flake.lead)).toEqual([actions[0].flake.id, actions[0].flake.id]);

    expect((await world.sync()).writes).toBe(1);
    expect((await world.sync()).writes).toBe(0);
    expect(world.flakeOf(1)).toBe(actions[0].flake.id);
    expect((await getFlake(world.context, notFiled[0].flake.id))?.filing.why).toContain('#1 covers it');
  });

  test.each(['file', 'draft'])('are shown together in %s mode though the tracker cannot be read', async (mode) => {
    await world.serve();
    world.configure({ mode });
    world.signIn(mode === 'draft' ? {} : { ...world.github.env, GITHUB_TOKEN: 'revoked' });
    await flake(3, WIDGET, GADGET);
    await settle(world.context, world.context.config.repos[0]);
    expect(world.issues()).toEqual([]);
    expect(await world.context.db.$count(leads)).toBe(1);
  });

  test.each([
    ['as not planned', { reason: 'not_planned' as const }],
    ['as fixed', { commit: 'abc', pull: 7 }],
    ['by hand', {}],
  ])("are still covered once the lead's issue is closed %s", async (_, closing) => {
    await flake(3, WIDGET, GADGET);
    await world.sync();
    world.github.closeIssue(REPO, 1, closing);
    for (const days of [1, 2, 40]) {
      world.advance(days * DAY);
      await flake(1);
      await world.sync();
    }
    expect(world.states()).toEqual(['closed']);
  });

  test.each(ALL)("are all covered by a person's issue for any: %s", async (spec) => {
    world.report({ title: `[Flaky test] ${spec}` });
    await flake(3, WIDGET, GADGET, SPROCKET);
    await world.sync();
    expect(world.issues()).toMatchObject([{ comments: { length: 1 } }]);
  });

  test('leave one comment on an issue that names them all', async () => {
    world.report({ body: ALL.map((name) => `[FAIL] ${name}`).join('\n') });
    await flake(3, WIDGET, GADGET, SPROCKET);
    await world.sync();
    await world.sync();
    expect(world.issues()).toMatchObject([{ comments: { length: 1 } }]);
  });

  test('part when one fails alone, and it is filed', async () => {
    await flake(2, WIDGET, GADGET);
    await world.sync();
    await flake(2, world.issues()[0].title.includes(SPEC) ? GADGET : WIDGET);
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);
  });

  test("keep the lead's issue open while a follower has not been seen to pass", async () => {
    await world.runs(...Array(4).fill({ passed: ALL }), ...Array(4).fill({ failed: [WIDGET, GADGET] }));
    await world.sync();
    const { notFiled } = await world.plan();
    const lead = notFiled.find(({ flake }) => flake.followers.length > 0)?.flake.title as string;
    await world.pass(lead, 4);
    await world.sync();
    expect(world.states()).toEqual(['open']);
    await world.runs(...Array(4).fill({ passed: ALL }));
    await world.sync();
    expect(world.states()).toEqual(['closed']);
  });
});

describe('breakages', () => {
  let commits = 0;
  const nightly = (times: number, run: RunDescription) =>
    world.runs(...Array.from({ length: times }, () => ({ base: `commit ${++commits}`, ...run })));
  const many = (length: number) =>
    Array.from({ length }, (_, index) => {
      const part = `${'abcdef'[index % 6]}${'uvwxyz'[Math.floor(index / 6)]}`;
      return failure(`Part ${part} should hold`, `the ${part} came loose`, 100 + index);
    });
  const names = (specs: (typeof WIDGET)[]) => specs.map(({ name }) => name);

  test('that merely overlap get an issue each', async () => {
    world.configure({ max_per_day: 50 });
    const specs = many(10);
    for (let broken = 0; broken < 10; broken++)
      await nightly(1, { failed: specs.slice(0, broken), passed: names(specs.slice(broken)) });
    await nightly(11, { failed: specs });
    await world.sync();
    expect(world.issues()).toHaveLength(10);
    expect(world.issues().filter(({ body }) => body.includes('look for one cause'))).toEqual([]);
  });

  test('of 36 tests by one commit are one issue, however long ago that was', async () => {
    const specs = many(36);
    await nightly(2, { passed: names(specs) });
    for (let week = 0; week < 8; week++) {
      world.advance(7 * DAY);
      await nightly(1, { failed: specs });
    }
    await world.sync();
    expect(world.issues()).toMatchObject([{ body: expect.stringContaining('35 others fail') }]);
  });

  test('that go on after their lead was deleted and its issue closed get their own', async () => {
    await nightly(2, { passed: ALL });
    await nightly(4, { failed: [WIDGET, GADGET] });
    await world.sync();
    const other = world.issues()[0].title.includes(SPEC) ? GADGET : WIDGET;
    world.github.closeIssue(REPO, 1);
    await nightly(2, { failed: [other] });
    await world.sync();
    expect(world.issues()).toMatchObject([{ state: 'closed' }, { title: expect.stringContaining(other.name) }]);
  });

  test('of a new job are not silenced with a chronic one', async () => {
    await nightly(4, { failed: [WIDGET] });
    await world.sync();
    world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
    world.advance(2 * DAY);
    for (const base of ['one', 'two', 'three', 'four'])
      await world.runs({ base, failed: [WIDGET] }, { base, job: 'periodic-widget-new', failed: [GADGET] });
    await world.sync();
    expect(world.issues()).toMatchObject([{ state: 'closed' }, { title: expect.stringContaining(OTHER_SPEC) }]);
  });

  test.each([
    ['at one commit', [], 1],
    ['apart', [WIDGET], 2],
  ])('from before the record are read back to where they began: %s', async (_, first, issues) => {
    const bucket = memoryBucket();
    for (let age = 60; age >= 0; age -= 3) {
      const failed = age < 24 ? [WIDGET, GADGET] : age === 24 ? first : [];
      const passed = ALL.filter((name) => !names(failed).includes(name));
      bucket.put(prowRun({ startedAt: world.now() - age * DAY - HOUR, base: `day ${age}`, failed, passed }).objects);
    }
    const context = testContext({ ...world.context, bucket });
    if (issues === 2) await backfill(context, { since: world.now() - 14 * DAY });
    else await syncOnce(context);
    expect(await context.db.$count(runs)).toBe(10);
    await world.sync();
    expect(world.issues()).toHaveLength(issues);
  });
});

describe('a regrouping', () => {
  const apart = { rules: [{ message: 'at night', apart: true }] };
  const atNight = { ...WIDGET, message: `${WIDGET.message}\nat night` };
  const splitOff = async () => {
    await flake(3, WIDGET);
    await flake(2, atNight);
  };

  test('that splits a flake files the new one only once it fails again, and one that joins them closes nothing', async () => {
    await splitOff();
    await world.sync();
    world.configure({}, apart);
    await flake(1);
    await world.sync();
    expect(world.states()).toEqual(['open']);
    expect((await world.plan()).notFiled.map(({ reason }) => reason)).toContain(
      'It would be filed, but it has not failed since the failures were regrouped.',
    );
    await flake(1, atNight);
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);

    world.configure();
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);
    await flake(1, WIDGET);
    await world.sync();
    expect(world.states()).toEqual(['open', 'closed']);
  });

  test('does not hold back what waited for an issue', async () => {
    await splitOff();
    await world.judge();
    world.configure({}, apart);
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);
  });

  test('lets passes close the issue of a breakage', async () => {
    await world.pass(SPEC, 2);
    await world.fail(SPEC, 4);
    await world.sync();
    world.configure({}, apart);
    await world.pass(SPEC, 2);
    await world.sync();
    expect(world.states()).toEqual(['closed']);
  });

  test('that leaves a flake resolved closes its issue only at its next pass', async () => {
    await world.pass(SPEC, 2);
    await world.runs(...Array(5).fill({ failed: [WIDGET] }));
    await world.sync();
    await world.pass(SPEC, 2);
    await world.runs(...Array(4).fill({ failed: [atNight] }));
    await world.sync();
    world.configure({}, apart);
    await world.sync();
    expect(world.states()).toEqual(['open']);
    await world.pass(SPEC, 1);
    await world.sync();
    expect(world.states()).toEqual(['closed']);
  });
});

test('breakages have a daily allowance of their own, and one that is held is filed later', async () => {
  world.configure({ max_per_day: 1 });
  for (const [job, spec] of [
    ['periodic-widget-a', SPEC],
    ['periodic-widget-b', OTHER_SPEC],
  ]) {
    await world.runs(...Array(4).fill({ job, passed: [spec] }), ...Array(4).fill({ job, failed: [spec] }));
  }
  await world.flake(THIRD_SPEC);
  await world.sync();
  expect(
    world
      .issues()
      .map(({ labels }) => labels[0])
      .sort(),
  ).toEqual(['kind/failing-test', 'kind/flake']);
  expect(await world.notes()).toEqual([expect.stringContaining('max_per_day')]);
  world.advance(DAY);
  await world.sync();
  expect(world.issues()).toHaveLength(3);
});

describe("what only one author's PRs show", () => {
  test("is not reported on a person's issue", async () => {
    world.report();
    await world.flake(SPEC, 2, { pr: 7 });
    expect((await world.sync()).writes).toBe(0);
    await world.flake(SPEC, 1);
    expect((await world.sync()).writes).toBe(1);
  });

  test('reopens nothing', async () => {
    await world.file();
    world.github.closeIssue(REPO, 1);
    await world.flake(SPEC, 3, { author: 'mallory' });
    expect((await world.sync()).writes).toBe(0);
  });
});
