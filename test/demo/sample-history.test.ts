import { expect, test } from 'vitest';
import { REPO } from '../../src/demo/project.js';
import { sampleHistory } from '../../src/demo/sample-history.js';
import { PULL_WITH_BOTH } from '../../src/demo/troubles.js';
import { DAY, SECOND } from '../../src/model/time.js';
import { checkOfPull } from '../../src/views/check.js';
import { explainedFlake } from '../../src/views/explanations.js';
import { getFlake, listFlakes } from '../../src/views/flakes.js';
import { overview } from '../../src/views/overview.js';
import { useDatabase } from '../support/context.js';
import { replayDemo } from './replay.js';

const database = useDatabase();
const NOON = Date.parse('2026-05-22T12:00:00Z');

test('the history is the same each time, and lies in the two weeks before now', () => {
  const { runs } = sampleHistory(NOON);
  expect(sampleHistory(NOON).runs).toEqual(runs);
  expect(new Set(runs.map(({ url }) => url)).size).toBe(runs.length);
  const times = runs
    .flatMap(({ objects }) => objects.filter(([path]) => /(started|finished)\.json$/.test(path)))
    .map(([, content]) => JSON.parse(content).timestamp * SECOND);
  expect(times).toHaveLength(2 * runs.length);
  expect(Math.min(...times)).toBeGreaterThan(NOON - 13 * DAY);
  expect(Math.max(...times)).toBeLessThan(NOON);
});

test.each(['2026-05-22T00:01:00Z', '2027-01-01T23:59:00Z'])('every story gets its verdict at %s', async (time) => {
  const context = await replayDemo(database.db, Date.parse(time));

  const { items } = await listFlakes(context, { limit: 50 });
  expect(items).toHaveLength(11);
  const verdictOf = (words) => items.find(({ title }) => title.includes(words))?.verdict;
  const stories = {
    'should convert stored v1alpha1 backups': 'broken',
    'should wait for the snapshot': 'flaky',
    'should grow the claim': 'flaky',
    'should release its lock': 'flaky',
    'should resume an upload': 'flaky',
    'should record the last successful backup': 'flaky',
    TestBandwidthLimit: 'flaky',
    'failed to create cluster': 'flaky',
    'should skip ticks while paused': 'resolved',
    'should default the repository': 'suspect',
    TestKeepWeekly: 'suspect',
  };
  expect(Object.fromEntries(Object.keys(stories).map((words) => [words, verdictOf(words)]))).toEqual(stories);
  expect(items.find(({ title }) => title.includes('should grow the claim'))?.confinedTo?.label).toBe('1.35');

  const detailOf = (words) => getFlake(context, items.find(({ title }) => title.includes(words)).id);
  const fixed = ['should resume an upload', 'should skip ticks', 'should release its lock'];
  expect(await Promise.all(fixed.map(async (words) => (await detailOf(words)).fix.state))).toEqual([
    'failed',
    'held',
    'needs-backport',
  ]);
  expect(context.story).toEqual([
    expect.stringContaining('labelled it'),
    expect.stringMatching(/^PRs were told to skip .*ticks.*paused/),
    expect.stringMatching(/pattern was \^\$.*ran once with no failure; \d+ more/),
    expect.stringMatching(/The fix has held: PR 1432 .*runs on PRs again/),
    'The skip pattern is now ^$',
  ]);
  expect(context.issues.find(({ title }) => title === 'Flake board')?.body).toMatch(/Done this week\s+- .*skip ticks/);
  const { grid } = await detailOf('should release its lock');
  expect(grid.filter(({ fixedAt }) => !fixedAt).map(({ job }) => job)).toEqual([
    'periodic-tugboat-e2e-release-0-8-1-34',
  ]);
  expect((await detailOf('should record the last')).issue).toMatchObject({ number: 1, ours: false });
  const explained = await Promise.all(items.map(({ id }) => explainedFlake(context, id)));
  const findings = explained.flatMap(({ failures }) => failures.flatMap(({ explanation }) => explanation.findings));
  expect(findings.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['late', 'restart']));
  const [newest] = explained.find(({ title }) => title.includes('should wait for the snapshot')).failures;
  expect(newest.run.pulls[0].number).toBe(PULL_WITH_BOTH);
  expect(newest.explanation.findings[0].text).toMatch(
    /^From `Binding the claim to its snapshot` to `Claim is bound` took [\d.]+ s\. In passing runs it takes at most 0\.\d+ s\.$/,
  );

  const morning = await overview(context);
  expect(morning.new.items.map(({ title }) => title)).toEqual(['TestBandwidthLimit']);
  expect(morning.worst.items[0].title).toContain('should wait for the snapshot');

  const report = await checkOfPull(context, REPO, PULL_WITH_BOTH);
  expect(report?.failed.map(({ job, advice }) => [job, advice])).toEqual([
    ['pull-tugboat-e2e-main-1-34', 'retest'],
    ['pull-tugboat-unit-main', 'investigate'],
  ]);
});
