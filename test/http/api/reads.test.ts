import { describe, expect, test } from 'vitest';
import { BUCKET, REPO, testConfig } from '../../support/context.js';
import { commit, prowRun } from '../../support/prow-runs.js';
import { apiClient, ORIGIN } from './client.js';
import { BROKEN, E2E, FLAKY, FLAKY_ERROR, hoursAgo, NIGHTLY, OWN_BUG, STEADY, useStory } from './story.js';

const story = useStory();
const iso = (hours: number) => new Date(hoursAgo(hours)).toISOString();
const query = (parameters) => new URLSearchParams(parameters);
const field = async (name: string, path: string) => (await story.api.all(path)).map((item) => item[name]);
const buildsOf = (...names: string[]) => names.map((name) => story.runs[name].build);
const testNamed = async (name: string) => (await story.api.get(`/v1/tests?${query({ q: name })}`)).items[0];

describe('flakes', () => {
  test('are listed worst first, each with its verdict', async () => {
    expect(await field('verdict', '/v1/flakes')).toEqual(['broken', 'flaky', 'suspect', 'suspect']);
  });

  test.each([
    [{ verdict: 'flaky' }, [FLAKY]],
    [{ verdict: 'flaky, broken' }, [BROKEN, FLAKY]],
    [{ job: NIGHTLY }, [BROKEN]],
    [{ repo: REPO.toUpperCase(), verdict: 'broken' }, [BROKEN]],
    [{ since: iso(4) }, [FLAKY]],
    [{ q: 'PREEMPT the' }, [FLAKY]],
    [{ q: 'was not evicted' }, [FLAKY]],
    [{ kind: 'test', sort: 'lastSeen' }, [FLAKY, OWN_BUG, BROKEN]],
    [{ kind: 'test', sort: 'firstSeen', limit: '1' }, [OWN_BUG, FLAKY, BROKEN]],
    [{ kind: 'test', verdict: 'flaky,suspect', sort: 'prsBlocked', limit: '1' }, [FLAKY, OWN_BUG]],
    [{ kind: 'test', q: '', job: '', cursor: '', limit: '' }, [BROKEN, FLAKY, OWN_BUG]],
  ])('%j selects the right ones', async (parameters, titles) => {
    expect(await field('title', `/v1/flakes?${query(parameters)}`)).toEqual(titles);
  });

  test('verdict may be repeated', async () => {
    expect(await field('title', '/v1/flakes?verdict=flaky&verdict=broken')).toEqual([BROKEN, FLAKY]);
  });

  test('one gives its evidence, rates, latest failure and draft', async () => {
    const { runs, ids } = story;
    const flake = await story.api.get(`/v1/flakes/${ids.flaky}`);
    expect(flake).toMatchObject({
      verdict: 'flaky',
      repo: REPO,
      rate: { failures: 3, executions: 6 },
      byJob: [{ job: E2E, failures: 3 }],
      byBranch: [{ branch: 'main', failures: 3 }],
      tests: [{ name: FLAKY, failures: 3 }],
      latestFailure: { build: runs.thirdFailure.build, message: FLAKY_ERROR },
      issue: null,
      notFiled: expect.stringContaining('draft mode'),
      draft: { title: expect.stringContaining(FLAKY), body: expect.stringContaining(runs.firstFailure.build) },
    });
    expect(flake.byDay.reduce((sum, day) => sum + day.failures, 0)).toBe(3);
    expect(flake.occurrences.at(-1)).toMatchObject({
      run: { id: String(runs.firstFailure.id), startedAt: iso(12), url: runs.firstFailure.url },
      proof: { kind: 'retest', pass: { url: runs.firstRetest.url } },
    });
  });

  test('the grid leaves out runs that skipped the test or were aborted', async () => {
    const { grid } = await story.api.get(`/v1/flakes/${story.ids.flaky}`);
    expect(grid.map(({ job, cells }) => [job, cells.map(({ outcome }) => outcome)])).toEqual([
      [E2E, ['failed', 'passed', 'passed', 'failed', 'passed', 'failed']],
    ]);
  });

  test('a breakage gives its commit range', async () => {
    const { breakage } = await story.api.get(`/v1/flakes/${story.ids.broken}`);
    expect(breakage).toMatchObject({ lastGood: { base: commit('good35') }, firstBad: { base: commit('bad30') } });
  });

  test('a suspect says why it is not filed, whatever the mode', async () => {
    const { notFiled } = await story.api.get(`/v1/flakes/${story.ids.ownBug}`);
    expect(notFiled).toMatch(/\w/);
    expect(notFiled).not.toContain('deserves');
  });

  test('a job flake has no test, and a grid of runs', async () => {
    expect(await story.api.get(`/v1/flakes/${story.ids.jobFlake}`)).toMatchObject({
      tests: [],
      error: expect.stringContaining('failed to create cluster'),
      latestFailure: { kind: 'job', name: null, links: { test: null } },
      grid: [{ job: 'pull-widget-upgrade', cells: [{ outcome: 'failed' }] }],
    });
  });
});

describe('failures', () => {
  test.each([
    [{ job: E2E, limit: '1' }, ['thirdFailure', 'ownBug', 'secondFailure', 'firstFailure']],
    [{ since: iso(10), until: iso(5) }, ['ownBug', 'secondFailure']],
    [{ verdict: 'suspect' }, ['noCluster', 'ownBug']],
    [{ pr: '2' }, ['secondFailure']],
    [{ status: 'flaked' }, []],
    [{ q: 'not evicted', limit: '2' }, ['thirdFailure', 'secondFailure', 'firstFailure']],
    [{ q: 'oldest workload', job: E2E, since: iso(10) }, ['thirdFailure', 'secondFailure']],
  ])('%j selects the right ones, newest first', async (parameters, runs) => {
    expect(await field('build', `/v1/failures?${query(parameters)}`)).toEqual(buildsOf(...runs));
  });

  test('one names its test, flake and source line at the tested commit', async () => {
    const [failure] = (await story.api.get('/v1/failures?pr=1')).items;
    expect(failure).toMatchObject({
      name: FLAKY,
      location: 'test/e2e/queue_test.go:42',
      flake: { id: story.ids.flaky, verdict: 'flaky' },
      links: { source: expect.stringContaining(`${story.runs.firstFailure.pulls[0].sha}/test/e2e/queue_test.go#L42`) },
    });
    expect(await story.api.get(failure.links.self)).toEqual(failure);
  });
});

describe('search', () => {
  test.each([
    ['%', [OWN_BUG]],
    ['100% of', [OWN_BUG]],
    ['_', [OWN_BUG]],
    ["it's", [OWN_BUG]],
    ['"soft_limit"', [OWN_BUG]],
    ['<b>', [OWN_BUG]],
    ['Q%s', []],
    ['Que_es', []],
    ["'; drop table runs; --", []],
    ['\0', []],
    ['Quo\0tas', []],
  ])('takes %j as text', async (q, names) => {
    expect(await field('name', `/v1/tests?${query({ q })}`)).toEqual(names);
    expect(await field('name', `/v1/failures?${query({ q })}`)).toEqual(names);
    expect(await field('title', `/v1/flakes?${query({ q })}`)).toEqual(names);
    expect(await field('id', `/v1/jobs?${query({ q })}`)).toEqual([]);
    expect(await field('id', `/v1/runs?${query({ q })}`)).toEqual([]);
  });

  test.each(['\\', 'C:\\data'])('finds the backslash of %j in a message', async (q) => {
    expect(await field('title', `/v1/flakes?${query({ q })}`)).toEqual([BROKEN]);
  });
});

describe('tests', () => {
  test.each([
    [{ limit: '1' }, [BROKEN, STEADY, FLAKY, OWN_BUG]],
    [{ job: NIGHTLY }, [BROKEN, STEADY]],
    [{ verdict: 'flaky' }, [FLAKY]],
    [{ since: iso(6) }, [FLAKY, OWN_BUG]],
  ])('%j selects the right ones', async (parameters, names) => {
    expect((await field('name', `/v1/tests?${query(parameters)}`)).sort()).toEqual(names.sort());
  });

  test('one gives its executions and flakes', async () => {
    const listed = await testNamed(FLAKY);
    expect(listed).toMatchObject({ lastFailedAt: iso(4), flakes: [{ id: story.ids.flaky }] });
    const { history, byJob, flakes } = await story.api.get(listed.links.self);
    expect(history.map(({ run }) => run.build)).toEqual(
      buildsOf('thirdFailure', 'ownBug', 'secondRetest', 'secondFailure', 'firstRetest', 'firstFailure'),
    );
    expect(history.slice(0, 2)).toMatchObject([
      { outcome: 'failed', flakeId: story.ids.flaky },
      { outcome: 'passed', flakeId: null },
    ]);
    expect(byJob).toEqual([{ job: E2E, failures: 3, executions: 6 }]);
    expect(flakes).toMatchObject([{ verdict: 'flaky' }]);
  });

  test('one that never failed has a history all the same', async () => {
    const { history, flakes, lastFailedAt } = await story.api.get((await testNamed(STEADY)).links.self);
    expect([history.length, flakes, lastFailedAt]).toEqual([17, [], null]);
  });
});

describe('jobs', () => {
  test.each([
    [{ limit: '1' }, [NIGHTLY, E2E, 'pull-widget-upgrade']],
    [{ q: 'STORAGE' }, [NIGHTLY]],
    [{ job: E2E }, [E2E]],
    [{ verdict: 'broken' }, [NIGHTLY]],
    [{ since: iso(4) }, [E2E]],
  ])('%j selects the right ones', async (parameters, names) => {
    expect(await field('id', `/v1/jobs?${query(parameters)}`)).toEqual(names);
  });

  test('one gives its pass rate without aborted runs, and what costs it most', async () => {
    expect(await story.api.get(`/v1/jobs/${E2E}`)).toMatchObject({
      runs: 7,
      passed: 3,
      passRate: 3 / 7,
      since: iso(12),
      lastRunAt: iso(4),
      costliest: [{ flake: { id: story.ids.flaky }, runs: 3, minutesLost: 60 }],
    });
  });
});

describe('runs', () => {
  test.each([
    [{ state: 'pending' }, ['running']],
    [{ result: 'aborted' }, ['aborted']],
    [{ pr: '1', repo: REPO, limit: '1' }, ['firstRetest', 'firstFailure']],
    [{ job: NIGHTLY, since: iso(20) }, ['nightly15', 'nightly20']],
    [{ until: iso(55) }, ['nightly60']],
    [{ verdict: 'suspect' }, ['noCluster', 'ownBug']],
    [{ q: 'upgrade' }, ['noCluster']],
  ])('%j selects the right ones, newest first', async (parameters, runs) => {
    expect(await field('build', `/v1/runs?${query(parameters)}`)).toEqual(buildsOf(...runs));
  });

  test.each(['ownBug', 'running'])('%s is found by its build id alone', async (name) => {
    const { build } = story.runs[name];
    expect(await field('build', `/v1/runs?build=${build}`)).toEqual([build]);
    expect(await field('build', `/v1/runs?q=${build}`)).toEqual([build]);
  });

  test.each([
    ['a date', (time) => time.slice(0, 10), (time) => Date.parse(time.slice(0, 10))],
    ['no zone', (time) => time.slice(0, 19), Date.parse],
    ['an unescaped offset', (time) => `${time.slice(0, 19)}+02:00`, (time) => Date.parse(time) - 7_200_000],
    ['year 1', () => '0001-01-01T00:00:00Z', () => 0],
    ['the end of time', () => '9999-12-31T23:59:59-10:00', () => Number.POSITIVE_INFINITY],
  ])('since may be %s', async (_, spell, meaning) => {
    const starts = await field('startedAt', '/v1/runs');
    const expected = starts.filter((start) => Date.parse(start) >= meaning(iso(8)));
    expect(await field('startedAt', `/v1/runs?since=${spell(iso(8))}`)).toEqual(expected);
  });

  test('one gives its state, failures and files', async () => {
    const { id, build, path, url } = story.runs.ownBug;
    expect(await story.api.get(`/v1/runs/${id}`)).toMatchObject({
      id: String(id),
      job: E2E,
      build,
      state: 'ingested',
      result: 'failure',
      counts: { passed: 2, failed: 1 },
      warnings: [],
      failures: [{ name: OWN_BUG }],
      moreFailures: false,
      links: { spyglass: url, log: `https://storage.googleapis.com/${BUCKET}/${path}/build-log.txt` },
    });
  });

  test('a pending one says why', async () => {
    const run = await story.api.get(`/v1/runs/${story.runs.running.id}`);
    expect(run).toMatchObject({ state: 'pending', reason: expect.any(String), result: null, failures: [] });
  });
});

describe('questions', () => {
  test('the overview sorts flakes into sections', async () => {
    const overview = await story.api.get('/v1/overview');
    expect(overview).toMatchObject({
      broken: { items: [{ title: BROKEN }], more: false },
      new: { items: [{ title: FLAKY }] },
      worst: { items: [{ title: FLAKY }] },
      quiet: { items: [] },
      counts: { broken: 1, flaky: 1, suspect: 2, resolved: 0 },
    });
  });

  test("a PR's known flake comes with its /test line, and its own bug without", async () => {
    expect(await story.api.get(`/v1/pulls/${REPO}/4`)).toMatchObject({
      failed: [{ advice: 'retest', failures: [{ standing: 'flaky', flake: { id: story.ids.flaky } }] }],
      retest: [`/test ${E2E}`],
    });
    expect(await story.api.get(`/v1/pulls/${REPO}/3`)).toMatchObject({
      failed: [{ failures: [{ standing: 'new', test: OWN_BUG }] }],
      retest: [],
    });
  });

  test("quarantine lists one job's specs", async () => {
    const { items, skip } = await story.api.get(`/v1/quarantine?repo=${REPO}&job=${E2E}`);
    expect(items).toMatchObject([{ name: FLAKY, flakeId: story.ids.flaky }]);
    expect(skip).toBe('^$');
    expect(await story.api.get('/v1/quarantine?repo=&job=')).toMatchObject({ repo: REPO, job: null, skip });
  });

  const logOf = (run) => prowRun(run).objects.find(([name]) => name.endsWith('build-log.txt'))?.[1];

  test.each(['text/plain', 'application/x-www-form-urlencoded', 'application/json'])(
    'pasted text sent as %s is matched to flakes, and nothing is stored',
    async (type) => {
      const failed = [
        { name: FLAKY, message: FLAKY_ERROR, location: 'test/e2e/queue_test.go:42' },
        'A spec never seen',
      ];
      const init = { method: 'POST', body: logOf({ failed }), headers: { 'content-type': type } };
      const { body } = await story.api.call('/v1/extract', init);
      const matches = Object.fromEntries(body.failures.map(({ name, flake }) => [name, flake?.id ?? null]));
      expect(matches).toEqual({ [FLAKY]: story.ids.flaky, 'A spec never seen': null });
      expect(await story.api.all('/v1/flakes')).toHaveLength(4);
    },
  );

  test('a pasted job error is matched too', async () => {
    const body = logOf({
      result: 'failure',
      log: 'ERROR: failed to create cluster: failed to init node with kubeadm: exit status 1\n',
    });
    const answer = await story.api.call(`/v1/extract?repo=${REPO}`, { method: 'POST', body });
    expect(answer.body).toMatchObject({
      failures: [],
      jobErrorKind: 'cluster',
      jobErrorFlake: { id: story.ids.jobFlake },
    });
  });
});

describe('links', () => {
  test.each(['flakes', 'failures', 'tests', 'jobs', 'runs'])('those of %s lead somewhere', async (list) => {
    const [item] = (await story.api.get(`/v1/${list}?verdict=flaky`)).items;
    expect((await story.api.get(item.links.self)).id).toBe(item.id);
    for (const link of Object.values<string>(item.links).filter((each) => each.startsWith(`${ORIGIN}/v1/`))) {
      expect((await story.api.get(link)).items).not.toEqual([]);
    }
    expect((await story.api.send(new Request(item.links.page))).status).toBe(200);
  });

  test('use the configured address', async () => {
    const config = testConfig({}, { dashboard_url: 'https://flakes.example.test/' });
    const { links } = await apiClient({ ...story.context, config }).get(`/v1/flakes/${story.ids.flaky}`);
    expect(links.page).toBe(`https://flakes.example.test/flakes/${story.ids.flaky}`);
  });
});
