import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { REPO } from '../../support/context.js';
import { commit } from '../../support/prow-runs.js';
import { SPEC, useWorld } from './world.js';

const world = useWorld();

async function file() {
  world.github.addCommits(...['old', 'fix', 'new'].map(commit));
  await world.flake(SPEC, 4, { base: 'old' });
  await world.sync();
  world.advance(HOUR);
}

function merge(body = 'Fixes #1', base = 'main') {
  const { number } = world.github.openIssue(REPO, { title: 'Wait for the queue', body, pull: { base } });
  world.github.mergePull(REPO, number, commit('fix'));
  world.advance(HOUR);
}

const passWithFix = (times: number) =>
  world.runs(...Array.from({ length: times }, (_, pr) => ({ pr: 500 + pr, base: 'new', passed: [SPEC] })));
const link = () => world.linkOf(world.flakeOf(1));

describe('an issue closed by hand', () => {
  test('after a merged PR that cites it as its fix was fixed by that PR, but not a second time', async () => {
    await file();
    const mergedAt = world.now();
    merge();
    world.github.comment(REPO, 1, '/close');
    world.github.closeIssue(REPO, 1, { by: 'k8s-ci-robot' });
    await world.flake(SPEC, 3, { base: 'old' });
    expect((await world.sync()).writes, 'for failures without the fix').toBe(0);
    world.github.comment(REPO, 1, 'Thanks!');
    await world.sync();
    expect(await link()).toMatchObject({ closedAs: 'fixed', fix: { commit: commit('fix'), pull: 2, at: mergedAt } });

    await world.flake(SPEC, 2, { base: 'new' });
    await world.sync();
    expect(world.comments(1).at(-1)).toContain('whose base contains the fix, [PR 2]');
    world.advance(HOUR);
    world.github.closeIssue(REPO, 1);
    expect((await world.sync()).writes).toBe(0);
    expect(await link()).toMatchObject({ closedAs: 'other', fix: null });
  });

  test('was not fixed by a PR that only cites it, was dropped, is a backport or merged later', async () => {
    await file();
    merge('See #1');
    merge('Fixes #1', 'release-1.0');
    world.github.openIssue(REPO, { body: 'Fixes #1', pull: { base: 'main' }, state: 'closed', closedAt: world.now() });
    world.github.closeIssue(REPO, 1);
    world.advance(HOUR);
    merge();
    await world.sync();
    expect(await link()).toMatchObject({ closedAs: 'other', fix: null });
  });
});

describe('a fix that has held', () => {
  const held = () => world.comments(1).filter((body) => body.includes('The fix has held'));

  test('is told once, with the end of its quarantine, also across a lost database', async () => {
    await file();
    world.github.editIssue(REPO, 1, { labels: ['flake/quarantined'] });
    await world.sync();
    merge();
    world.github.closeIssue(REPO, 1, { commit: commit('fix'), pull: 2 });
    await passWithFix(1);
    await world.sync();
    expect(held()).toEqual([]);

    await passWithFix(20);
    expect((await world.plan()).actions).toMatchObject([{ action: 'held', issue: 1 }]);
    await world.sync();
    expect(held()).toEqual([expect.stringMatching(/\[PR 2\].*the spec runs on PRs again/)]);
    await world.loseTrackerRecords();
    await world.settle();
    expect(held()).toHaveLength(1);

    world.github.issue(REPO, 1).comments.length = 0;
    world.advance(DAY);
    await passWithFix(2);
    expect((await world.sync()).writes, 'once it was deleted').toBe(0);
  });

  test("is not told on a person's issue that was mended before we came", async () => {
    world.github.addCommits(...['old', 'fix', 'new'].map(commit));
    await world.flake(SPEC, 4, { base: 'old' });
    world.report();
    world.github.closeIssue(REPO, 1, { commit: commit('fix') });
    await passWithFix(20);
    await world.settle();
    expect((await world.links())[0]).toMatchObject({ number: 1, closedAs: 'fixed' });
    expect(world.comments(1)).toEqual([]);
  });
});
