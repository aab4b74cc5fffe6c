import { describe, expect, test } from 'vitest';
import { DAY, MINUTE } from '../../../src/model/time.js';
import { trackerStatus } from '../../../src/store/tracker/lease.js';
import { REPO, testConfig } from '../../support/context.js';
import { OTHER_SPEC, SPEC, THIRD_SPEC, useWorld } from './world.js';

const world = useWorld();
const { flakeOf, linkOf, notes, report } = world;

describe('opening', () => {
  test('a flake is filed at its second unrelated failure, in one pass that needs no GraphQL', async () => {
    await world.serve();
    await world.flake(SPEC, 1);
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });
    await world.flake(SPEC, 1);
    expect(await world.sync()).toEqual({ writes: 1, retryAt: null, error: null });

    expect(world.issues()).toMatchObject([{ title: expect.stringContaining(SPEC), labels: ['kind/flake'] }]);
    expect(await linkOf(flakeOf(1))).toMatchObject({ number: 1, state: 'open', ours: true });
    expect(world.github.requests.map(({ path }) => path)).not.toContain('/graphql');
  });

  test("a PR's own failure is never filed", async () => {
    await world.runs({ passed: [SPEC] }, { pr: 1, failed: [SPEC] }, { pr: 2, failed: [SPEC] });
    await world.sync();
    expect(world.issues()).toEqual([]);
  });

  test('past max_per_day the lesser flake is held until the next day, but never a breakage', async () => {
    world.configure({ max_per_day: 1 });
    await world.flake(SPEC, 2);
    await world.flake(OTHER_SPEC, 5);
    await world.sync();
    expect(world.issues().map(({ title }) => title)).toEqual([expect.stringContaining(OTHER_SPEC)]);
    expect(await notes()).toEqual([expect.stringContaining('max_per_day')]);

    await world.pass(THIRD_SPEC, 5);
    await world.fail(THIRD_SPEC, 4);
    await world.sync();
    expect(world.issues().map(({ labels }) => labels)).toEqual([['kind/flake'], ['kind/failing-test']]);

    world.advance(DAY + MINUTE);
    await world.sync();
    expect(world.issues()).toHaveLength(3);
    expect(await notes()).toEqual([]);
  });

  test('past max_open a flake is held until an issue closes', async () => {
    world.configure({ max_open: 1 });
    await world.file();
    await world.flake(OTHER_SPEC);
    await world.sync();
    expect(world.states()).toEqual(['open']);
    world.github.closeIssue(REPO, 1);
    await world.sync();
    expect(world.states()).toEqual(['closed', 'open']);
  });

  test('two assertions of one spec get two issues with distinct titles', async () => {
    await world.flake({ name: SPEC, message: 'Expected the widget to be admitted', location: 'test/a_test.go:10' });
    await world.flake({ name: SPEC, message: 'Unexpected error: quota exceeded', location: 'test/a_test.go:90' });
    await world.sync();
    expect(new Set(world.issues().map(({ title }) => title)).size).toBe(2);
  });

  test('an account without push access asks Prow for the labels', async () => {
    world.github.settings.push = false;
    await world.file();
    expect(world.issues()).toMatchObject([
      { labels: [], body: expect.stringMatching(/^\/kind flake$/m), comments: [] },
    ]);
  });

  test('labels that are dropped unexpectedly are asked for in a comment', async () => {
    await world.serve();
    world.github.setFaults(({ isWrite }) => void (isWrite && Object.assign(world.github.settings, { push: false })));
    await world.file();
    expect(world.comments(1)).toEqual([expect.stringMatching(/^\/kind flake$/m)]);
  });

  test('earlier issues for the spec are linked, and do not stand in the way', async () => {
    report();
    world.github.closeIssue(REPO, 1);
    world.advance(90 * DAY);
    await world.file();
    expect(world.issues()[1].body).toMatch(/Earlier issues.*(#|issues\/)1\b/);
  });
});

describe('updating', () => {
  test('a new failure updates the body in place, keeps what people added, and posts no comment', async () => {
    await world.file();
    world.github.editIssue(REPO, 1, { title: 'Ours now', body: `${world.issues()[0].body}\n\nI suspect the cache.` });
    const [run] = await world.flake(SPEC, 1);
    expect((await world.sync()).writes).toBe(1);
    expect(world.issues()).toMatchObject([{ title: 'Ours now', comments: [] }]);
    expect(world.issues()[0].body).toContain(run.build);
    expect(world.issues()[0].body).toContain('I suspect the cache.');
  });

  test('green runs and passing time write nothing, and a quiet pass costs one request', async () => {
    await world.serve();
    await world.file();
    await world.pass(SPEC, 3);
    expect((await world.sync()).writes).toBe(0);
    world.advance(3 * DAY);
    expect((await world.sync()).writes).toBe(0);
    world.github.requests.length = 0;
    await world.sync();
    expect(world.github.requests).toHaveLength(1);
  });

  test('the rerun that proves a failure edits the body once', async () => {
    await world.file();
    await world.runs({ pr: 7, failed: [SPEC] });
    await world.sync();
    const [rerun] = await world.runs({ pr: 7, passed: [SPEC] });
    expect((await world.sync()).writes).toBe(1);
    expect(world.issues()[0].body).toContain(rerun.build);
    await world.runs({ pr: 7, passed: [SPEC] });
    expect((await world.sync()).writes).toBe(0);
  });

  test('a flake that turns into a breakage gets one comment and the other labels', async () => {
    await world.pass(SPEC, 20);
    await world.file();
    await world.pass(SPEC, 2);
    world.github.editIssue(REPO, 1, { labels: ['kind/flake', 'area/queue'] });
    await world.fail(SPEC, 5);
    await world.sync();
    await world.fail(SPEC, 1);
    await world.sync();
    expect(world.issues()).toMatchObject([{ labels: ['area/queue', 'kind/failing-test'] }]);
    expect(world.comments(1)).toEqual([expect.stringContaining('fails every time')]);
  });
});

describe("people's issues", () => {
  test('an open one is adopted with one comment, edited in place, and is never edited or closed', async () => {
    const theirs = structuredClone(report({ body: 'Seen twice.' }));
    await world.file();
    const [run] = await world.flake(SPEC, 1);
    await world.sync();
    expect(world.comments(1)).toEqual([expect.stringContaining(run.build)]);

    world.advance(31 * DAY);
    await world.sync();
    expect(world.issues()).toMatchObject([{ title: theirs.title, body: theirs.body, state: 'open', labels: [] }]);
    expect(world.comments(1)).toHaveLength(1);
  });

  test('one that appears while a flake is held is adopted', async () => {
    world.configure({ max_open: 0 });
    await world.file();
    report();
    await world.sync();
    expect(world.comments(1)).toHaveLength(1);
  });

  test('a pasted marker makes no issue ours', async () => {
    await world.flake();
    const [id] = await world.flakeIds();
    world.github.openIssue(REPO, { title: 'Unrelated', body: `<!-- flakehound:flake=${id} -->` });
    await world.sync();
    expect(await linkOf(id)).toMatchObject({ number: 2, ours: true });
  });

  test('one that was dealt with before our first start keeps us from filing the same failures', async () => {
    await world.serve();
    await world.flake(SPEC, 1);
    report();
    await world.flake(SPEC, 1);
    world.github.closeIssue(REPO, 1);
    await world.sync();
    expect(world.github.writes()).toEqual([]);
  });

  test('when the flake returns after theirs was closed, a new issue links it', async () => {
    report();
    await world.file();
    world.github.closeIssue(REPO, 1);
    await world.flake();
    await world.sync();
    expect(world.states()).toEqual(['closed', 'open']);
    expect(world.issues()[1].body).toMatch(/(#|issues\/)1\b/);
  });

  test('a new report is adopted in place of reopening ours', async () => {
    await world.file();
    world.github.closeIssue(REPO, 1);
    await world.flake();
    report();
    await world.sync();
    expect(world.states()).toEqual(['closed', 'open']);
    expect(world.comments(2)).toHaveLength(1);
  });

  test('draft mode links it and writes nothing', async () => {
    await world.serve();
    world.configure({ mode: 'draft' });
    report();
    await world.flake(SPEC, 3);
    await world.flake(OTHER_SPEC);
    await world.sync();
    expect(await world.links()).toMatchObject([{ number: 1, ours: false }]);
    // A stored note about the mode would outlive it.
    expect(await notes()).toEqual([]);
    expect(world.github.writes()).toEqual([]);
  });
});

describe('rules', () => {
  const giveTo = (issue: number) => world.configure({}, { rules: [{ name: 'Widget queue', issue }] });

  test('a flake that a rule gives to an issue is reported there', async () => {
    world.github.openIssue(REPO, { title: 'The queue is racy' });
    giveTo(1);
    await world.file();
    expect(world.states()).toEqual(['open']);
    expect(world.comments(1)).toEqual([expect.stringContaining(SPEC)]);
  });

  test('our own issue gives way to it', async () => {
    await world.file();
    world.github.openIssue(REPO, { title: 'The queue is racy' });
    giveTo(2);
    await world.sync();
    expect(world.states()).toEqual(['closed', 'open']);
    expect(world.comments(1)).toEqual([expect.stringContaining('Duplicate of #2')]);
  });

  test('a rule that names no issue files nothing, and the plan says why', async () => {
    await world.serve();
    giveTo(77);
    await world.file();
    expect(world.github.writes()).toEqual([]);
    expect((await world.plan()).notFiled).toMatchObject([{ reason: '#77 is not an issue that we can read.' }]);
  });
});

describe('issues.repo', () => {
  test('two repos that share a tracker get an issue each for the same spec', async () => {
    const issues = { mode: 'file', repo: 'example-org/flakes' };
    world.context.config = testConfig({}, { repos: [REPO, 'example-org/gadget'].map((repo) => ({ repo, issues })) });
    await world.flake();
    await world.flake(SPEC, 2, { repo: 'example-org/gadget', job: 'pull-gadget-e2e' });
    await world.judge();
    for (const index of [0, 1, 0, 1]) await world.syncOnly(world.context, index);
    expect(world.issues()).toEqual([]);
    expect(world.github.issues('example-org/flakes')).toMatchObject([{ comments: [] }, { comments: [] }]);
  });
});

describe('PR comments', () => {
  async function hitPull(fields = {}) {
    await world.pass(SPEC, 6);
    await world.file();
    const { number } = world.github.openIssue(REPO, { pull: { base: 'main' }, ...fields });
    await world.runs({ pr: number, failed: [SPEC] }, { pr: number, job: 'pull-widget-unit', failed: [OTHER_SPEC] });
    await world.sync();
    return number;
  }

  test('one comment tells known flakes from new failures, and is edited in place', async () => {
    world.configure({ pr_comments: true });
    const pr = await hitPull();
    expect(world.comments(pr)).toHaveLength(1);
    for (const text of ['Known flake', '**New**', '/test pull-widget-e2e'])
      expect(world.comments(pr)[0]).toContain(text);
    expect((await world.sync()).writes).toBe(0);

    await world.runs({ pr, head: 'mended', passed: [SPEC, OTHER_SPEC] });
    await world.sync();
    expect(world.comments(pr)).toEqual([expect.stringContaining('No job is failing')]);
  });

  test('there is none unless it is asked for', async () => {
    expect(world.comments(await hitPull())).toEqual([]);
  });

  test('there is none on a closed PR', async () => {
    world.configure({ pr_comments: true });
    expect(world.comments(await hitPull({ state: 'closed' }))).toEqual([]);
  });
});

describe('plan', () => {
  test('it reads GitHub, changes nothing, and foretells what a sync does', async () => {
    await world.serve();
    report();
    await world.flake();
    await world.flake(OTHER_SPEC);
    const { actions, notes } = await world.plan();
    expect(notes).toEqual([]);
    expect(actions).toMatchObject([
      { action: 'open', issue: null },
      { action: 'adopt', issue: 1 },
    ]);
    expect(await trackerStatus(world.context.db)).toEqual([]);
    expect(await world.links()).toEqual([]);
    expect(world.github.writes()).toEqual([]);

    await world.sync();
    expect(world.issues()[1]).toMatchObject({ title: actions[0].title, body: actions[0].body });
    expect((await world.plan()).actions).toEqual([]);
  });

  test.each([
    ['without credentials', () => world.signIn({}), 'no GitHub credentials'],
    ['when GitHub fails', () => world.github.setFaults(() => ({ status: 503 })), '503'],
  ])('%s it goes by the issues already known, and says so', async (_, disconnect, note) => {
    await world.serve();
    await world.file();
    await world.flake(SPEC, 1);
    disconnect();
    expect(await world.plan()).toMatchObject({
      notes: [expect.stringContaining(note)],
      actions: [{ action: 'update', issue: 1 }],
    });
  });
});
