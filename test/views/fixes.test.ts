import { describe, expect, test } from 'vitest';
import { HOUR } from '../../src/model/time.js';
import { trackers } from '../../src/store/schema/issues.js';
import { getFlake } from '../../src/views/flakes.js';
import { overview } from '../../src/views/overview.js';
import { quarantine } from '../../src/views/quarantine.js';
import { report } from '../../src/views/report.js';
import { REPO } from '../support/context.js';
import { commit } from '../support/prow-runs.js';
import { SPEC, useWorld } from '../tasks/tracker/world.js';

const world = useWorld();
const RELEASE = { branch: 'release-1', base: 'release', job: 'periodic-widget-e2e-release-1' };

/** A run for each letter: `x` fails, `.` passes and `s` skips. */
const runs = (outcomes: string, where: object) =>
  world.runs(
    ...[...outcomes].map((each) => ({ ...where, [{ x: 'failed', '.': 'passed', s: 'skipped' }[each]]: [SPEC] })),
  );

async function shown() {
  await world.sync();
  const [id] = await world.flakeIds();
  const { fix, issue } = await getFlake(world.context, id);
  const { recurred, needsBackport } = await overview(world.context);
  const skipped = (await quarantine(world.context, {})).items.length > 0;
  return { fix, issue, back: recurred.total, backports: needsBackport.total, skipped };
}

describe.each(['draft', 'file'])('in %s mode', (mode) => {
  async function fixIt() {
    world.configure({ mode });
    world.github.addCommits(...['old', 'fix', 'new', 'newer'].map(commit));
    world.github.addCommits(...['old', 'release'].map(commit));
    await runs('.x..x..x.', { base: 'old' });
    world.report({ assignees: ['someone'] });
    expect(await shown()).toMatchObject({
      fix: null,
      skipped: true,
      issue: { title: `[Flaky test] ${SPEC}`, assignees: ['someone'] },
    });
    world.github.closeIssue(REPO, 1, { commit: commit('fix'), pull: 7 });
    world.advance(HOUR);
  }

  test('a fix is trusted by the runs that hold it and ran the test, and undone by a failure there', async () => {
    await fixIt();
    await runs('.x.', { base: 'old' });
    await runs('..s', { base: 'new' });
    await runs('.', { base: 'newer' });
    const waiting = await shown();
    expect(waiting).toMatchObject({ back: 0, skipped: false, fix: { state: 'waiting', cleanRuns: 3, neededRuns: 28 } });
    expect(waiting.fix.detail).toMatch(/3 of 28; about \w+ more days?/);
    expect((await report(world.context, {})).fixed.total).toBe(1);

    const [failed] = await runs('x.', { base: 'newer' });
    expect(await shown()).toMatchObject({
      back: 1,
      skipped: true,
      fix: { state: 'failed', failedWithFix: [{ id: failed.id }] },
    });
    expect(await report(world.context, {})).toMatchObject({ fixed: { total: 0 }, back: { total: 1 } });
  });

  test('a release branch without the fix needs a backport, until it has one', async () => {
    await fixIt();
    await runs('.x.', RELEASE);
    expect(await shown()).toMatchObject({
      back: 0,
      backports: 1,
      fix: { state: 'needs-backport', needsBackport: ['release-1'] },
    });

    world.github.addCommits(...['release', 'picked'].map(commit));
    world.github.openIssue(REPO, {
      title: 'Cherry pick of #7',
      state: 'closed',
      pull: { base: 'release-1', mergedAs: commit('picked') },
    });
    await runs('.', { ...RELEASE, base: 'picked' });
    expect(await shown()).toMatchObject({ backports: 0, fix: { state: 'waiting' } });
  });
});

test.each([true, null])("a tracker whose isPrivate is %s shows an issue's number alone", async (isPrivate) => {
  await world.flake();
  world.report({ assignees: ['someone'] });
  await world.sync();
  await world.context.db.update(trackers).set({ isPrivate });
  expect(await world.linkOf((await world.flakeIds())[0])).toMatchObject({ number: 1, title: null, assignees: [] });
});

test('a repo that files into another learns of its own PRs, where a bare number is no citation', async () => {
  world.configure({ repo: 'example-org/flakes' });
  await world.file();
  const open = (body: string) => world.github.openIssue(REPO, { body, pull: { base: 'main' } }).number;
  const [, fix] = [open('Fixes #1'), open('Fixes example-org/flakes#1')];
  expect((await shown()).issue.openFixes).toEqual([fix]);
  world.advance(HOUR);
  world.github.editIssue(REPO, fix, { body: 'It turns out to be something else.' });
  expect((await shown()).issue.openFixes).toEqual([]);
});

test('a person’s issue is told of a rule’s quarantine in our comment, with a date that stays, and of its end', async () => {
  world.report();
  await world.file();
  world.configure({}, { rules: [{ name: 'Widget queue', quarantine: true }] });
  await world.sync();
  world.advance(48 * HOUR);
  await world.flake();
  await world.sync();
  expect(world.comments(1)).toEqual([expect.stringContaining('**Quarantined since 2026-05-04**, by a rule')]);
  world.configure();
  await world.sync();
  expect(world.comments(1)).toEqual([expect.not.stringContaining('Quarantine')]);
});

test('a fix’s PR is told that a job skips the spec, and then that it failed again', async () => {
  world.configure({ pr_comments: true });
  await world.file();
  const { number } = world.github.openIssue(REPO, { body: 'Fixes #1', pull: { base: 'main' } });
  await runs('s', { pr: number });
  await world.sync();
  expect(world.comments(number)).toEqual([expect.stringContaining('`pull-widget-e2e` skips the spec')]);
  await runs('x.', { pr: number });
  await world.sync();
  expect(world.comments(number)).toEqual([expect.stringContaining('failed again here')]);
});
