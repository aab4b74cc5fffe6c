import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../src/model/time.js';
import { mergeAsDuplicate } from '../../../src/store/flakes/merges.js';
import { noteIssueEvent } from '../../../src/tasks/sync-issues.js';
import { REPO } from '../../support/context.js';
import { commit } from '../../support/prow-runs.js';
import { OTHER_SPEC, SPEC, useWorld } from './world.js';

const world = useWorld();
const { flakeOf, linkOf } = world;

describe('duplicates', () => {
  async function fileTwo() {
    await world.file();
    await world.flake(OTHER_SPEC);
    await world.sync();
    world.advance(HOUR);
  }

  test.each([
    ["GitHub's own mark", () => world.github.closeIssue(REPO, 2, { reason: 'duplicate', duplicateOf: 1 })],
    [
      "a collaborator's word and /close",
      () => {
        world.github.comment(REPO, 2, 'Duplicate of #1\n/close');
        world.github.closeIssue(REPO, 2, { by: 'k8s-ci-robot' });
      },
    ],
  ])('%s merges the flakes, and reopening undoes it', async (_, close) => {
    await fileTwo();
    close();
    await world.sync();
    expect(await world.flakeIds()).toEqual([flakeOf(1)]);
    expect(await linkOf(flakeOf(2))).toMatchObject({ number: 1 });

    const runs = await world.flake(OTHER_SPEC);
    await world.sync();
    expect(world.states()).toEqual(['open', 'closed']);
    expect(world.issues()[0].body).toContain(runs[1].build);

    world.github.reopenIssue(REPO, 2);
    await world.sync();
    expect(world.states()).toEqual(['open', 'open']);
    expect((await world.flakeIds()).sort()).toEqual([flakeOf(1), flakeOf(2)].sort());
    expect(world.issues()[1].body).toContain(runs[1].build);
  });

  test("a stranger's word merges nothing", async () => {
    await fileTwo();
    world.github.comment(REPO, 2, 'Duplicate of #1', 'passer-by');
    world.github.closeIssue(REPO, 2);
    await world.sync();
    expect(await world.flakeIds()).toHaveLength(2);
  });

  test("the target's state governs, also when it is a person's issue", async () => {
    await world.file();
    world.github.openIssue(REPO, { title: 'The queue is racy' });
    world.github.closeIssue(REPO, 1, { reason: 'duplicate', duplicateOf: 2 });
    await world.sync();
    expect(world.comments(2)).toHaveLength(1);

    world.github.closeIssue(REPO, 2, { reason: 'not_planned' });
    await world.flake();
    expect((await world.sync()).writes).toBe(0);
  });

  test('two issues closed in favour of each other come back as one', async () => {
    await fileTwo();
    world.github.closeIssue(REPO, 1, { reason: 'duplicate', duplicateOf: 2 });
    world.github.closeIssue(REPO, 2, { reason: 'duplicate', duplicateOf: 1 });
    await world.flake();
    expect(await world.sync()).toMatchObject({ retryAt: null, error: null });
    expect(world.states().sort()).toEqual(['closed', 'open']);
  });

  test('when flakes merge, the newer issue is closed once, and may be reopened', async () => {
    await fileTwo();
    await mergeAsDuplicate(world.context.db, flakeOf(1), flakeOf(2));
    await world.sync();
    expect(world.states()).toEqual(['open', 'closed']);
    expect(world.comments(2)).toEqual([expect.stringContaining('Duplicate of #1')]);
    expect(await linkOf(flakeOf(2))).toMatchObject({ number: 1 });

    world.github.reopenIssue(REPO, 2);
    expect((await world.sync()).writes).toBe(0);
  });
});

describe('closed without a commit', () => {
  test('not planned by a person means silence, and the link stays', async () => {
    await world.file();
    world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
    await world.flake(SPEC, 3);
    expect((await world.sync()).writes).toBe(0);
    expect(await linkOf(flakeOf(1))).toMatchObject({ state: 'closed', closedAs: 'not-planned' });
  });

  test.each([
    ['by hand', {}, []],
    ['by the stale bot', { by: 'k8s-ci-robot', reason: 'not_planned' as const }, ['lifecycle/rotten']],
  ])('closed %s, it reopens on two proven failures that started later', async (_, closing, labels) => {
    await world.file();
    world.github.editIssue(REPO, 1, { labels });
    world.github.closeIssue(REPO, 1, closing);
    await world.flake(SPEC, 1, { startedAt: world.now() - MINUTE });
    await world.flake(SPEC, 1);
    await world.runs({ pr: 1, failed: [SPEC] });
    expect((await world.sync()).writes).toBe(0);

    const [run] = await world.flake(SPEC, 1);
    await world.sync();
    expect(world.issues()).toMatchObject([{ state: 'open', body: expect.stringContaining(run.build) }]);
    expect(world.comments(1)).toEqual([expect.stringContaining(run.build)]);
    expect(await linkOf(flakeOf(1))).toMatchObject({ state: 'open', recurredAt: world.now() });
  });

  test.each([
    ['closed over 30 days ago', () => world.advance(31 * DAY)],
    ['locked', () => world.github.editIssue(REPO, 1, { locked: true })],
    ['closed by someone whom our account cannot overrule', () => Object.assign(world.github.settings, { push: false })],
  ])('an issue that is %s gets a successor that links it', async (_, prevent) => {
    await world.file();
    world.github.closeIssue(REPO, 1);
    prevent();
    const [, second] = await world.flake();
    await world.sync();
    expect(world.states()).toEqual(['closed', 'open']);
    expect(world.comments(1)).toEqual([]);
    expect(world.issues()[1].body).toMatch(/(#|issues\/)1\b/);
    expect(await linkOf(flakeOf(1))).toMatchObject({ number: 2, recurredAt: second.startedAt });
  });

  test('while GraphQL fails, why it was closed is unknown and nothing is reopened', async () => {
    await world.serve();
    await world.file();
    world.github.closeIssue(REPO, 1);
    await world.flake();
    world.github.setFaults(({ path }) => (path === '/graphql' ? { status: 502 } : undefined));
    expect(await world.sync()).toMatchObject({ writes: 0, error: expect.stringContaining('502') });
    world.github.setFaults();
    await world.settle();
    expect(world.states()).toEqual(['open']);
  });
});

describe('closed by a commit', () => {
  const release = { branch: 'release-1.0', job: 'pull-widget-e2e-release' };

  async function fix(closing = {}) {
    world.github.addCommits(...['fork', 'old', 'fix', 'new'].map(commit));
    world.github.addCommits(...['fork', 'stable', 'cherry-pick', 'patched'].map(commit));
    await world.flake(SPEC, 2, { base: 'old' });
    await world.sync();
    world.github.closeIssue(REPO, 1, { commit: commit('fix'), pull: 40, ...closing });
  }

  test('only a proven failure on a base that contains the fix reopens it', async () => {
    await fix();
    await world.flake(SPEC, 3, { base: 'old' });
    await world.runs({ pr: 1, base: 'new', failed: [SPEC] });
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });

    await world.flake(SPEC, 1, { base: 'new' });
    expect((await world.sync()).writes, "on one author's word").toBe(0);
    await world.flake(SPEC, 1, { base: 'new' });
    await world.sync();
    expect(world.states()).toEqual(['open']);
    expect(world.comments(1)).toEqual([expect.stringContaining('contains the fix')]);
    expect(await linkOf(flakeOf(1))).toMatchObject({ fix: { commit: commit('fix'), pull: 40 } });
  });

  test('unknown ancestry waits', async () => {
    await fix();
    await world.flake(SPEC, 3, { base: 'newer' });
    expect(await world.sync()).toMatchObject({ writes: 0, retryAt: expect.any(Number) });
    world.github.addCommits(commit('new'), commit('newer'));
    await world.settle();
    expect(world.states()).toEqual(['open']);
  });

  test('a release branch without a backport is pointed out once', async () => {
    await fix();
    for (const _ of [1, 2]) {
      await world.flake(SPEC, 1, { ...release, base: 'stable' });
      await world.sync();
    }
    expect(world.states()).toEqual(['closed']);
    expect(world.comments(1)).toEqual([expect.stringContaining('release-1.0')]);
    expect(await linkOf(flakeOf(1))).toMatchObject({ needsBackport: ['release-1.0'] });
  });

  test('with a backport, a release branch is judged by whether its base contains that', async () => {
    await fix();
    const pull = { base: 'release-1.0', mergedAs: commit('cherry-pick') };
    world.github.openIssue(REPO, { title: 'Automated cherry pick of #40: Fix the queue', state: 'closed', pull });
    await world.flake(SPEC, 1, { ...release, base: 'stable' });
    expect((await world.sync()).writes).toBe(0);
    await world.flake(SPEC, 2, { ...release, base: 'patched' });
    await world.sync();
    expect(world.states()).toEqual(['open']);
  });

  test('a fix in another repository is judged by time', async () => {
    await fix({ repo: 'example-org/test-infra', commit: commit('elsewhere') });
    await world.flake();
    await world.sync();
    expect(world.states()).toEqual(['open']);
  });

  test('a server without GraphQL is asked for the closing commit by REST', async () => {
    await world.serve();
    world.github.settings.graphql = false;
    await fix({ pull: undefined });
    await world.flake(SPEC, 2, { base: 'old' });
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });
  });
});

describe('resolved', () => {
  async function fileAndMend() {
    await world.pass(SPEC, 4);
    await world.fail(SPEC, 4);
    await world.sync();
    await world.pass(SPEC, 4);
  }

  test('our issue is closed with the evidence, and reopened when the flake returns', async () => {
    await world.serve();
    await fileAndMend();
    await world.sync();
    expect(world.issues()).toMatchObject([{ state: 'closed', stateReason: 'completed' }]);
    expect(world.comments(1)).toEqual([expect.stringContaining('passed 4 times')]);

    world.github.setFaults(({ path }) => (path === '/graphql' ? { status: 502 } : undefined));
    await world.flake();
    await world.sync();
    expect(world.states()).toEqual(['open']);
  });

  test('not while someone is assigned', async () => {
    await fileAndMend();
    world.github.editIssue(REPO, 1, { assignees: ['maintainer'] });
    expect((await world.sync()).writes).toBe(0);
  });

  test("not until a week after a person's comment, whatever bots say", async () => {
    await fileAndMend();
    world.github.comment(REPO, 1, 'Looking into it.');
    world.advance(6 * DAY);
    world.github.comment(REPO, 1, 'This issue awaits triage.', 'k8s-ci-robot');
    expect((await world.sync()).writes).toBe(0);
    world.advance(2 * DAY);
    await world.sync();
    expect(world.states()).toEqual(['closed']);
  });

  test('not again once a person has reopened it', async () => {
    await fileAndMend();
    await world.sync();
    world.github.reopenIssue(REPO, 1);
    world.advance(10 * DAY);
    expect((await world.sync()).writes).toBe(0);
  });
});

describe('issues that leave', () => {
  test('a transferred one is kept current where it now is', async () => {
    await world.file();
    const id = flakeOf(1);
    world.github.openIssue('example-org/other', {});
    const moved = world.github.transferIssue(REPO, 1, 'example-org/other');
    const [run] = await world.flake(SPEC, 1);
    await world.sync();
    expect(moved.body).toContain(run.build);
    expect(world.issues()).toEqual([]);
    expect(await linkOf(id)).toMatchObject({ repo: 'example-org/other', number: 2 });
  });

  test('one transferred out of sight is not filed again', async () => {
    await world.file();
    world.github.transferIssue(REPO, 1, 'example-org/private');
    world.github.settings.hiddenRepos.push('example-org/private');
    await world.flake();
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });
  });

  test('a deleted one, which a webhook makes known at once, is filed again only at the next failure', async () => {
    await world.file();
    const id = flakeOf(1);
    world.github.deleteIssue(REPO, 1);
    await noteIssueEvent(world.context, REPO.toUpperCase(), 1);
    expect((await world.sync()).writes).toBe(0);
    expect(await linkOf(id)).toBeUndefined();

    await world.flake(SPEC, 1);
    await world.sync();
    expect(world.issues()).toMatchObject([{ number: 2, state: 'open' }]);
  });

  test('a deletion that only the next edit reveals is made good in the same pass', async () => {
    await world.file();
    world.github.deleteIssue(REPO, 1);
    await world.flake(SPEC, 1);
    expect(await world.sync()).toEqual({ writes: 1, retryAt: null, error: null });
    expect(world.issues()).toMatchObject([{ number: 2 }]);
  });

  test('an open one that is locked is left alone', async () => {
    await world.file();
    world.github.editIssue(REPO, 1, { locked: true });
    await world.flake();
    expect(await world.sync()).toEqual({ writes: 0, retryAt: null, error: null });
  });

  test('an issue is read again before it is changed', async () => {
    await world.file();
    world.github.settings.isListed = () => false;
    world.github.closeIssue(REPO, 1, { reason: 'not_planned' });
    await world.flake();
    expect((await world.sync()).writes).toBe(0);
  });
});
