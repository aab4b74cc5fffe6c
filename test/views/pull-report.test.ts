import { beforeEach, describe, expect, test } from 'vitest';
import { renderPullComment } from '../../src/advice/check-document.js';
import { judgeDirty } from '../../src/tasks/judge.js';
import { checkOfPull } from '../../src/views/check.js';
import { getFlake } from '../../src/views/flakes.js';
import { rendered } from '../issues/text/reports.js';
import { REPO, testConfig, testContext, useDatabase } from '../support/context.js';
import { commit } from '../support/prow-runs.js';
import { seedRuns } from '../support/seed.js';

const FLAKY = { name: 'Queue admits a job', message: 'the queue stayed empty' };
const OWN = { name: 'Quota counts pods', message: 'counted 3 pods and not 4' };
const ALL = [FLAKY.name, OWN.name];

const database = useDatabase();
const context = (parts = {}) => testContext({ db: database.db, ...parts });
const green = (run = {}) => ({ passed: ALL, ...run });
const red = (failed, run = {}) => ({
  failed,
  passed: ALL.filter((name) => !failed.some((f) => f.name === name)),
  ...run,
});

async function reportAfter(runs) {
  await seedRuns(context(), runs);
  await judgeDirty(context(), REPO);
  return checkOfPull(context(), REPO, 7);
}

const standings = (report) => report.failed.map(({ advice, failures }) => [advice, ...failures.map((f) => f.standing)]);

test('a PR with no runs has no report', async () => {
  await expect(reportAfter([green({ pr: 1 })])).rejects.toThrow('no run of PR 7');
  await expect(checkOfPull(context(), 'other/repo', 7)).rejects.toThrow('other/repo is not in the configuration');
});

test('a breakage is not the PR’s fault, and gets no /test line', async () => {
  const report = await reportAfter([...Array(3).fill(green()), ...Array(5).fill(red([OWN])), red([OWN], { pr: 7 })]);
  expect(standings(report)).toEqual([['wait', 'broken']]);
  expect(report.retest).toEqual([]);
});

test('a flaky spec that only this PR has is new', async () => {
  const added = { name: 'Cache expires entries', message: 'entry is still there' };
  const report = await reportAfter([green(), { pr: 7, passed: [added.name] }, { pr: 7, failed: [added] }]);
  expect(standings(report)).toEqual([['investigate', 'new']]);
});

test.each([
  ['a green retest', (added) => [red([added], { pr: 7 }), { pr: 7, passed: [...ALL, added.name] }]],
  ['a retry', (added) => [green({ pr: 7, flaked: [added] })]],
])('%s does not hide that a PR adds a flaky spec', async (_, runsOf) => {
  const added = { name: 'Cache expires entries', message: 'entry is still there' };
  const report = await reportAfter([green(), ...runsOf(added)]);
  expect(report).toMatchObject({ answer: 'no', failed: [], failures: [{ test: added.name, standing: 'new' }] });
  expect(report.text).toContain('Flaky tests that this PR adds');
  expect((await reportAfter([{ pr: 7, head: 'mended', passed: [...ALL, added.name] }])).answer).toBe('yes');
});

test.each([
  ['merged code runs it too', [green()]],
  ['no other run is known', []],
])('a PR does not add a spec when %s', async (_, others) => {
  expect((await reportAfter([...others, red([FLAKY], { pr: 7 }), green({ pr: 7 })])).addedFlakes).toEqual([]);
});

describe('with a known flake', () => {
  beforeEach(async () => {
    const passes = Array.from({ length: 12 }, (_, index) => green({ pr: 20 + index }));
    await seedRuns(context(), [red([FLAKY], { pr: 1 }), green({ pr: 1 }), ...passes]);
  });

  test('only the jobs that it alone failed get a /test line, which our comment does not run', async () => {
    const report = await reportAfter([
      red([FLAKY], { pr: 7 }),
      red([FLAKY, OWN], { pr: 7, job: 'pull-widget-all' }),
      green({ pr: 7, job: 'pull-widget-unit' }),
    ]);
    expect(standings(report)).toEqual([
      ['investigate', 'new', 'flaky'],
      ['retest', 'flaky'],
    ]);
    expect(report).toMatchObject({ passed: ['pull-widget-unit'], retest: ['/test pull-widget-e2e'] });

    const config = testConfig();
    const comment = renderPullComment(report, {
      config,
      repo: config.repos[0],
      sources: context().sources,
      quoteLogs: true,
    });
    expect(comment).not.toMatch(/^\//m);
    expect(rendered(comment).blocks).toEqual(['/test pull-widget-e2e\n']);
    expect(comment).toMatch(new RegExp(`\\*\\*New\\*\\*: \`${OWN.name}\` at .* with \`${OWN.message}\``));
    expect(
      renderPullComment(report, { config, repo: config.repos[0], sources: context().sources, quoteLogs: false }),
    ).not.toContain(OWN.message);
  });

  test('only the latest head counts, and of each job its latest run that was not aborted', async () => {
    const report = await reportAfter([
      red([OWN], { pr: 7, head: 'old', job: 'pull-widget-all' }),
      red([FLAKY], { pr: 7, head: 'new' }),
      green({ pr: 7, head: 'new' }),
      { pr: 7, head: 'new', result: 'aborted' },
    ]);
    expect(report).toMatchObject({ head: commit('new'), passed: ['pull-widget-e2e'], failed: [] });
  });

  test('each job shows its very latest run on the newest head, and one that runs again gets no /test line', async () => {
    const report = await reportAfter([
      green({ pr: 7, head: 'old', job: 'pull-widget-old' }),
      red([FLAKY], { pr: 7 }),
      { pr: 7, result: 'running' },
      { pr: 7, job: 'pull-widget-lint', result: 'aborted' },
      green({ pr: 7, job: 'pull-widget-unit' }),
    ]);
    expect(report?.jobs.map(({ job, state }) => `${job} ${state}`)).toEqual([
      'pull-widget-e2e running',
      'pull-widget-lint aborted',
      'pull-widget-unit passed',
    ]);
    expect([standings(report), report?.retest]).toEqual([[['retest', 'flaky']], []]);
    const pushed = await reportAfter([{ pr: 7, head: 'newer', result: 'running' }]);
    expect(pushed).toMatchObject({ head: commit('newer'), passed: [], failed: [], jobs: [{ state: 'running' }] });
  });

  test('failing again and again on one head, it is no longer put down to chance', async () => {
    const report = await reportAfter(Array(4).fill(red([FLAKY], { pr: 7 })));
    expect(standings(report)).toEqual([['investigate', 'repeated']]);
  });

  test('a merge conflict is called by its name', async () => {
    const report = await reportAfter([{ pr: 7, result: 'conflict' }]);
    expect(report).toMatchObject({ failed: [{ conflict: true, advice: 'investigate' }], retest: [] });
  });

  test.each([
    { given: '/test e2e', want: '/test e2e' },
    { given: '/approve', want: '/test pull-widget-e2e' },
  ])('the rerun command $given is passed on as $want', async ({ given, want }) => {
    const files = { 'prowjob.json': JSON.stringify({ spec: { rerun_command: given } }) };
    expect((await reportAfter([red([FLAKY], { pr: 7, files })])).retest).toEqual([want]);
  });

  test('its draft quotes the logs only when they are public', async () => {
    const { id } = (await reportAfter([red([FLAKY], { pr: 7 })])).failed[0].failures[0].flake;
    expect((await getFlake(context(), id)).draft.body).toContain(FLAKY.message);
    expect((await getFlake(context({ env: { GCS_CREDENTIALS: '{}' } }), id)).draft.body).not.toContain(FLAKY.message);
  });
});
