import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/time.js';
import { backfill } from '../../src/tasks/backfill.js';

import { REPO } from '../support/context.js';
import { times, useProject } from '../support/project.js';
import { commit, fileOf, prowRun, type RunDescription } from '../support/prow-runs.js';
import { plain, surfacesOf } from '../support/surfaces.js';

const FERRY = { name: 'Ferry should dock at the pier', message: 'the rope slipped off the bollard' };
const CRANE = { name: 'Crane should lift a container', message: 'lifted 3 crates and not 4' };
const BUOY = {
  name: 'Buoy should stay where it was put',
  message: 'Expected\n    <string>: Adrift\nto equal\n    <string>: Moored',
};
const SPECS = [FERRY.name, CRANE.name, BUOY.name];
const RELEASE = { branch: 'release-1', job: 'periodic-widget-e2e-release-1', base: 'release' };

type Failure = typeof FERRY;
const green = (run: RunDescription = {}) => ({ passed: SPECS, ...run });
const red = (failed: Failure[], run: RunDescription = {}) => ({
  ...{ failed, passed: SPECS.filter((name) => !failed.some((each) => each.name === name)) },
  ...run,
});
/** A run for each letter: `x` fails and `.` passes. */
const history = (outcomes: string, failed: Failure[], run: RunDescription = {}) =>
  [...outcomes].map((each) => (each === 'x' ? red(failed, run) : green(run)));

const project = useProject();
const { api, page, mcp, expectPull, expectFile, expectBranch } = surfacesOf(project);
const flakeOf = async ({ name }: Failure) =>
  api(`/v1/flakes/${(await project.flakes()).find(({ title }) => title === name).id}`);
const textOf = async (path: string) => (await page(path)).text;
const openPulls = (last: number) => {
  for (let number = 1; number <= last; number++) project.tracker.openIssue(REPO, { pull: { base: 'main' } });
};

describe('flakes that share their lead’s issue', () => {
  const together = () => [11, 12, 13].flatMap((pr) => history('x.', [FERRY, CRANE], { pr }));

  test('have that issue everywhere', async () => {
    openPulls(7);
    project.configure({ pr_comments: true });
    await project.run(...together(), red([FERRY, CRANE], { pr: 7 }));
    expect(project.issues()).toMatchObject([{ number: 8 }]);
    const both = times(2, { issue: { number: 8 } });
    const flakes = (await api('/v1/flakes?issue=8')).items;
    expect(flakes).toMatchObject(both);

    const { failures } = await expectPull(7, { answer: 'yes', reason: /(?:(?:#|issue )8\b.*){2}/ });
    expect(failures.map(({ flake }) => flake)).toMatchObject(both);
    expect((await api('/v1/quarantine')).items).toMatchObject(both);
    expect((await api('/v1/failures?pr=7')).items).toMatchObject(both);
    expect((await api('/v1/report')).new.items).toMatchObject(both);
    const pages = [
      '/report',
      '/quarantine',
      '/failures',
      '/flakes?issue=8',
      ...flakes.map(({ id }) => `/flakes/${id}`),
    ];
    for (const path of pages) {
      const text = await textOf(path);
      expect(text, path).toContain('#8');
      expect(text, path).not.toMatch(/no issue/i);
    }
    for (const { id } of flakes) expect((await mcp('explain_flake', { id })).text).not.toMatch(/no issue/i);
  });

  test('cost the report their runs once', async () => {
    await project.run(...together());
    const { costliest, now } = await api('/v1/report');
    expect(costliest).toMatchObject([{ retests: 3, minutesLost: 60, followers: 1 }]);
    expect(now).toMatchObject({ flakes: 1, retests: 3, minutesLost: 60 });
  });
});

test('five flaky failures and a long breakage cost the same by the judgement and by the report', async () => {
  const outcomes = `.${'x..'.repeat(5)}${'x'.repeat(30)}...`;
  await project.run(...history(outcomes, [FERRY], { minutes: 10 }));
  const flake = await flakeOf(FERRY);
  const { costliest, now } = await api('/v1/report');
  expect([flake.minutesLost, costliest[0].minutesLost, now.minutesLost]).toEqual([50, 50, 50]);
  for (const path of ['/report', `/flakes/${flake.id}`]) expect(await textOf(path)).toContain('50 min');
});

describe('the audit', () => {
  test('does not advise closing an issue that the sync has just opened', async () => {
    project.configure({ mode: 'draft' });
    await project.run(...history('.x.x.', [FERRY]));
    await project.pass(3, () => times(3, green()));
    expect((await api('/v1/audit')).unreported).toMatchObject([{ title: FERRY.name }]);
    project.configure();
    await project.beat();
    expect(project.states()).toEqual(['open']);
    expect((await api('/v1/audit')).issues).toMatchObject([{ number: 1, status: 'failing' }]);
    expect(await textOf('/audit')).not.toContain('consider closing');
  });

  const again = history('x.x.', [FERRY]);
  const byOneAuthor = [11, 12].flatMap((pr) => history('x.', [FERRY], { pr, author: 'ada' }));

  test.each([
    ['was closed as not planned, and fails again', again, { reason: 'not_planned' as const }],
    ['was closed, and fails again for one author alone', byOneAuthor, {}],
    ['was deleted, and has not failed since', [green()], null],
  ])('does not ask for an issue that the plan refuses, when one %s', async (_, later, closing) => {
    await project.run(...history('.x.x.', [FERRY]));
    if (closing) project.tracker.closeIssue(REPO, 1, closing);
    else project.tracker.deleteIssue(REPO, 1);
    project.configure({ mode: 'draft' });
    await project.pass(2, (day) => (day === 1 ? later : []));
    expect(await project.plan()).toMatchObject({ actions: [], notFiled: [{ flake: { title: FERRY.name } }] });
    expect((await api('/v1/audit')).unreported).toEqual([]);
  });

  const otherError = fileOf(prowRun(red([{ ...FERRY, message: 'the pier was on fire' }])), 'build-log.txt');

  test.each([
    ['names its test', again, '', true],
    ['names its test, which one author has seen fail', [green(), ...byOneAuthor], '', true],
    ['shows another error of its test', again, `\`\`\`\n${otherError}\`\`\``, false],
  ])('agrees with a flake’s page on an open issue that %s', async (_, runs, body, isMatched) => {
    project.configure({ mode: 'draft' });
    project.tracker.openIssue(REPO, { title: `[Flaky test] ${FERRY.name}`, body });
    await project.run(green(), ...runs);
    const { id } = await flakeOf(FERRY);
    expect((await api('/v1/audit')).issues).toMatchObject([{ number: 1, flakeIds: isMatched ? [id] : [] }]);
    const text = await textOf(`/flakes/${id}`);
    expect(/File this issue|File it anyway/.test(text)).toBe(!isMatched);
  });
});

test('a PR’s failure in a breakage that has ended is known, and its JUnit is not called new', async () => {
  openPulls(7);
  await project.run(...history('..xxx', [CRANE]), red([CRANE], { pr: 7 }), ...history('xx...', [CRANE]));
  const ofPull = await expectPull(7, { answer: 'yes', reason: 'that has ended', hasComment: false });
  const junit = fileOf(prowRun(red([CRANE])), 'artifacts/junit.xml');
  const ofFile = await expectFile(junit, {}, { answer: 'unknown', reason: 'A file does not tell whether it is from' });
  expect(ofFile.failures[0].flake.id).toBe(ofPull.failures[0].flake.id);
});

test('one PR’s own failure does not rename a breakage', async () => {
  const location = 'test/e2e/helpers.go:40';
  const [broken, own] = [BUOY, CRANE].map(({ name }) => ({ name, location, message: BUOY.message }));
  await project.run(...history('..xxxxx', [broken]));
  const { id } = await flakeOf(BUOY);
  await project.run(red([broken, own], { pr: 7 }));
  const titles = [
    (await api('/v1/report')).broken[0].title,
    (await api(`/v1/flakes/${id}`)).title,
    (await api('/v1/overview')).broken.items[0].title,
    (await api('/v1/check?pr=7')).failures.find(({ flake }) => flake?.id === id).flake.title,
    (await page(`/flakes/${id}`)).heading,
  ];
  expect(titles).toEqual(times(5, BUOY.name));
  expect(project.issues()).toMatchObject([{ title: expect.stringContaining(BUOY.name) }]);
  await expectBranch({}, { answer: 'no', reason: new RegExp(`Broken.*${BUOY.name}`) });
});

describe('after a fix', () => {
  /** The history gets an issue, which the commit `fix` closes. The release branch forked before it. */
  async function fixAfter(...runs: RunDescription[]) {
    project.tracker.addCommits(...['old', 'fix', 'new', 'newer'].map(commit));
    project.tracker.addCommits(...['old', 'release'].map(commit));
    await project.run(...runs);
    project.advance(HOUR);
    project.tracker.closeIssue(REPO, 1, { commit: commit('fix'), pull: 9 });
    await project.beat();
  }
  const old = (outcomes: string) => history(outcomes, [FERRY], { base: 'old' });

  test('the passes since a later fix are among the passes since the last failure', async () => {
    await fixAfter(...old('.x.x.x.x.x..'));
    const elsewhere = green({ base: 'new', job: 'periodic-widget-upgrade' });
    await project.run(...times(4, elsewhere), ...times(18, green({ base: 'new' })));
    await project.pass(3);
    const { id, progress, resolution, fix } = await flakeOf(FERRY);
    expect([progress.passes, resolution.passesSince, fix.cleanRuns]).toEqual([20, 20, 18]);
    expect(await textOf(`/flakes/${id}`)).toMatch(/20 passes since it last failed.*passed 18 runs with the fix/);
  });

  test('passes with the fix are not said to follow a later failure that lacked it', async () => {
    await fixAfter(...old('.x.x.x.x.x.'));
    await project.run(...times(3, green({ base: 'new' })), ...old('x.'), ...times(21, green({ base: 'newer' })));
    await project.pass(3);
    const { progress, fix } = await flakeOf(FERRY);
    expect([progress.passes, fix.detail]).toEqual([22, 'In all, it has passed 24 runs with the fix.']);
  });

  test('the latest run that failed with the fix is the latest', async () => {
    await fixAfter(...old('.x.x.'));
    await project.run(...history('.x.', [FERRY], { base: 'new' }));
    const [, latest] = await project.run(...history('.x.', [FERRY], { base: 'newer' }));
    const { id, fix } = await flakeOf(FERRY);
    expect(fix.failedWithFix[0].build).toBe(latest.build);
    const { hrefOf } = await page(`/flakes/${id}`);
    expect(await api(`/v1${hrefOf('Latest run that failed with the fix')}`)).toMatchObject({ build: latest.build });
  });

  test('a breakage that is resolved needs no more days', async () => {
    await fixAfter(...old('..'), ...history('xxxxx', [FERRY]));
    await project.pass(1, () => [green({ base: 'new' }), green({ base: 'newer' }), green({ base: 'newer' })]);
    const { id, verdict, fix } = await flakeOf(FERRY);
    expect([verdict, fix]).toMatchObject(['resolved', { state: 'held', daysLeft: null }]);
    for (const text of [await textOf(`/flakes/${id}`), (await mcp('explain_flake', { id })).text]) {
      expect(text).toContain('The fix worked');
      expect(text).not.toMatch(/more days?/);
    }
  });

  test('a release branch’s report does not call a flake fixed that lacks its backport', async () => {
    await fixAfter(...old('.x.x.'));
    await project.run(green({ base: 'new' }), ...history('.x.', [FERRY], RELEASE));
    expect((await api('/v1/report?branch=main')).fixed.items).toMatchObject([{ title: FERRY.name }]);
    expect(await api('/v1/report?branch=release-1')).toMatchObject({ fixed: { total: 0 }, back: { total: 0 } });
    expect(await textOf('/report?branch=release-1')).not.toMatch(/fixed/i);
    expect(await textOf('/report')).toContain('but it still fails on release-1');
  });
});

test('each branch’s breakage links to that branch’s commits', async () => {
  const breaking = (run: RunDescription, name: string) => [
    ...history('..', [], { ...run, base: `good ${name}` }),
    ...[1, 2, 3, 4, 5].map((each) => red([CRANE], { ...run, base: `bad ${each} ${name}` })),
  ];
  await project.run(...breaking(RELEASE, 'release-1'), ...breaking({}, 'main'));
  for (const branch of ['main', 'release-1']) {
    const range = `${commit(`good ${branch}`)}...${commit(`bad 1 ${branch}`)}`;
    expect((await page(`/report?branch=${branch}`)).hrefOf('these commits')).toContain(range);
    expect((await api(`/v1/report?branch=${branch}`)).markdown.match(/\w{40}\.\.\.\w{40}/g)).toEqual([range]);
  }
});

test.each([
  ['no', 'postsubmit', 'red in 1 of 2 jobs'],
  ['yes', 'periodic', 'green in 1 job'],
] as const)('the answer is %s for any period, when a %s was last red 16 days ago', async (answer, type, reason) => {
  await project.run(red([CRANE], { type, job: 'post-widget-images', base: 'head' }));
  await project.pass(16, (day) => (day % 8 === 0 ? [green({ base: 'head' })] : []));
  for (const age of [HOUR, 2 * DAY, 30 * DAY])
    await expectBranch({ since: new Date(project.now() - age).toISOString() }, { answer, reason });
});

test('a broken test that was deleted a week ago is not broken, and does not block the release', async () => {
  await project.run(...history('..xxxxx', [CRANE]));
  await expectBranch({ branch: 'main' }, { answer: 'no', reason: '1 breakage goes on' });
  await project.pass(7, () => [{ passed: [FERRY.name, BUOY.name] }]);
  expect(await flakeOf(CRANE)).toMatchObject({ verdict: 'resolved', resolution: { kind: 'removed' } });
  await expectBranch({ branch: 'main' }, { answer: 'yes', reason: 'nothing is broken' });
});

test('MCP checks the run that a URL names, and calls no URL a new failure', async () => {
  const [flaked, , own] = await project.run(
    ...history('x.', [FERRY], { pr: 1 }),
    red([CRANE], { pr: 2 }),
    ...history('x.', [FERRY], { pr: 3 }),
  );
  const check = (text: string) => mcp('check_failure', { text });
  expect(await check(flaked.url)).toMatchObject({ answer: 'yes', text: expect.stringContaining('Known flake') });
  expect(await check(own.url)).toMatchObject({ answer: 'no', text: expect.stringContaining(CRANE.message) });
  await expect(check(prowRun().url)).rejects.toThrow('has not been read');
});

test('every spec that has failed is on the quarantine list, or left out with a reason', async () => {
  const spec = (name: string) => ({ name: `Harbour ${name}`, message: `nothing ${name}` });
  const [once, retried, ofPull, ofRelease, unmerged, regressed] = [
    ...['failed once', 'passed on its retry', 'broke in a PR', 'failed on a release', 'never merged', 'regressed'],
  ].map(spec);
  const victims = ['one', 'two', 'three', 'four', 'five'].map((name) => ({
    ...{ name: `Outage should spare ${name}`, location: 'test/e2e/setup.go:9' },
    message: 'the harbour master refused to open the gate',
  }));
  const all = [FERRY, once, retried, ofPull, ofRelease, regressed, ...victims];
  const run = (failed: Failure[], more: RunDescription = {}) => ({
    ...{ failed, ...more },
    passed: all.filter((each) => ![...failed, ...(more.flaked ?? [])].includes(each)).map(({ name }) => name),
  });
  const retry = run([], { flaked: [retried] });
  project.upload(
    ...[
      run([]),
      run([FERRY]),
      retry,
      run([FERRY]),
      retry,
      run([once]),
      run([]),
      run(victims),
      run([]),
      run(victims),
      run([]),
    ],
    ...[run([ofPull], { pr: 1 }), run([unmerged], { pr: 2 }), { pr: 2, passed: [unmerged.name] }],
    ...[[], [ofRelease], [], [ofRelease], []].map((failed) => run(failed, RELEASE)),
    ...times(5, run([regressed])),
  );
  await backfill(project.context, { since: project.now() - 2 * DAY });
  const { items, leftOut, markdown } = await api('/v1/quarantine');
  expect(items).toMatchObject([{ name: FERRY.name }]);
  expect(Object.fromEntries(leftOut.map(({ name, reason }) => [name, reason]))).toEqual({
    [once.name]: 'too-few',
    [retried.name]: 'passes-on-retry',
    [ofPull.name]: 'unproven',
    [ofRelease.name]: 'other-branch',
    [unmerged.name]: 'unmerged',
    [regressed.name]: 'regression',
    // A dead cluster fails thousands, so its victims stand under their cause.
    [victims[0].message]: 'outage',
  });
  for (const text of [plain(markdown), await textOf('/quarantine')])
    for (const { name, why } of leftOut) expect(text).toMatch(new RegExp(`${name}.*${why}`));
});
