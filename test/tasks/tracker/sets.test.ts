import { describe, expect, test } from 'vitest';
import { DAY } from '../../../src/model/time.js';
import { leads } from '../../../src/store/schema/flakes.js';
import { planRepo } from '../../../src/tasks/plan.js';
import { settle } from '../../../src/tasks/settle.js';
import { getFlake } from '../../../src/views/flakes.js';
import { REPO } from '../../support/context.js';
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
