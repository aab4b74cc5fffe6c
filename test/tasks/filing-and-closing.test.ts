import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/model/time.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { testApp } from '../support/app.js';
import { times, useProject } from '../support/project.js';
import { fileOf, prowRun, type RunDescription } from '../support/prow-runs.js';

const project = useProject();
const SPEC = 'Dock should berth a ferry in order of arrival';
const OTHER = 'Crane should lift a container onto the deck';
const GREEN = { passed: [SPEC, OTHER] };
const RED = { failed: [SPEC], passed: [OTHER] };

test('a breakage is filed although a side job that it once failed is no longer watched', async () => {
  await project.run(GREEN, { ...RED, job: 'post-widget-side', type: 'postsubmit' });
  project.configure({}, { jobs: ['periodic-widget-*'] });
  await project.run(GREEN, GREEN, ...times(12, RED));
  expect(await project.flakes()).toMatchObject([{ verdict: 'broken', unwatchedSince: expect.any(String) }]);
  expect(project.states()).toEqual(['open']);
});

test('a broken branch that nobody pushes to keeps its issue until it passes', async () => {
  const onRelease = (run: RunDescription) => ({ ...run, type: 'postsubmit', branch: 'release-1' }) as RunDescription;
  await project.run(...[GREEN, ...times(4, RED)].map(onRelease));
  await project.pass(33, (day) => (day % 8 === 0 ? [GREEN] : []), 32);
  expect([project.states(), await project.flakes()]).toMatchObject([['open'], [{ verdict: 'broken' }]]);
  await project.run(...times(2, GREEN).map(onRelease));
  expect(project.states()).toEqual(['closed']);
});

test.each([
  ['breakage', [GREEN, ...times(4, RED)], 12],
  ['flake', [GREEN, RED, GREEN, RED, GREEN], 33],
])('with events alone, the %s of a replaced job is closed by its successor', async (_, runs, days) => {
  project.configure({}, { jobs: undefined });
  async function announce(job: string, run: RunDescription) {
    await acceptRun(project.context, project.upload({ ...run, job })[0].url);
  }
  for (const run of runs) await announce('periodic-widget-1-34', run);
  await project.beat();
  await project.beat();
  expect(project.states()).toEqual(['open']);
  project.advance((days - 12) * DAY);
  for (let day = 0; day < 12; day++) {
    project.advance(DAY);
    await announce('periodic-widget-1-35', GREEN);
  }
  await project.beat();
  await project.pass(1.5);
  expect(project.states()).toEqual(['closed']);
});

test.each([
  ['write /var/lib/kubelet/pods: No space left on device', false],
  ['the ferry was berthed out of order', true],
])('the issue, the page and the report agree whether a commit is suspected of: %s', async (message, isSuspected) => {
  await project.run(GREEN, ...times(4, { failed: [{ name: SPEC, message }], passed: [OTHER] }));
  const [{ id }] = await project.flakes();
  const page = await (await testApp(project.context).request(`/flakes/${id}`)).text();
  const texts = [project.issues()[0].body, page, (await project.get('/v1/report')).markdown];
  expect(texts.map((text) => text.includes('/compare/'))).toEqual(times(3, isSuspected));
});

test('a flake is measured from its onset, also on the jobs that it has not failed', async () => {
  const elsewhere = { ...GREEN, job: 'periodic-widget-arm' };
  await project.run(...times(30, GREEN), elsewhere, ...times(5, [RED, GREEN]).flat(), elsewhere);
  const [{ id, rate, onset }] = await project.flakes();
  expect([rate, onset]).toMatchObject([{ failures: 5, executions: 11 }, { passesBefore: 30 }]);
  const { text, compareUrl } = (await project.get(`/v1/flakes/${id}/explanation`)).onset;
  expect(text).toBe('It began on 2026-05-05, after 30 passes in a row.');
  for (const part of ['**5 of 11** executions since 2026-05-05', text, compareUrl])
    expect(project.issues()[0].body).toContain(part);
});

describe('sampling large JUnit gives the answer of reading it all', () => {
  const PADDING = ' '.repeat(1024 * 1024);
  const large = (run: RunDescription): RunDescription => ({
    ...run,
    log: 'done\n',
    files: { 'artifacts/junit.xml': fileOf(prowRun(run), 'artifacts/junit.xml') + PADDING },
  });
  const pulls = (count: number, describe: (index: number) => RunDescription) =>
    Array.from({ length: count }, (_, index) => ({ ...describe(index), pr: index + 1 }));
  const RETRIED = { flaked: [SPEC], passed: [OTHER] };

  async function answer(junit: string, runs: RunDescription[]) {
    await project.reset();
    project.configure({}, { junit });
    // The build decides the lot, which falls on none from 183 to 203.
    await project.run(...runs.map((run, index) => large({ ...run, build: String(162 + index) })));
    await project.beat();
    const flakes = await project.flakes();
    return [project.states(), flakes.map(({ verdict, independentFailures }) => [verdict, independentFailures])];
  }

  test.each([
    ['PRs that fail by their own fault', pulls(35, (at) => (at > 20 && at % 4 === 1 ? RED : GREEN)), 'suspect'],
    ['a spec that only its retry saves', pulls(16, (at) => (at % 4 === 2 ? RETRIED : GREEN)), 'flaky'],
  ])('%s', async (_, runs, verdict) => {
    const all = await answer('all', runs);
    expect(all[1]).toMatchObject([[verdict, expect.any(Number)]]);
    expect(await answer('sample', runs)).toEqual(all);
  });
});
