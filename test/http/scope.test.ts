import { describe, expect, test } from 'vitest';
import { REPO, testConfig, testContext } from '../support/context.js';
import { apiClient } from './api/client.js';
import { FAILURE, flakyOn, SPEC, useSite } from './pages/site.js';

const site = useSite();
const LISTS = ['flakes', 'failures', 'tests', 'jobs', 'runs'];
const GADGET = 'example-org/gadget';
const OTHER = { name: 'Gear should mesh', message: 'a tooth is missing' };
const bothRepos = () => testConfig({}, { repos: [{ repo: REPO }, { repo: GADGET }] });

test('each list and the morning page are narrowed to a branch', async () => {
  const release = { branch: 'release-1.0', job: 'pull-widget-release' };
  const { context, open } = await site([...flakyOn(1, [FAILURE]), ...flakyOn(2, [OTHER], release)]);
  for (const list of [...LISTS, 'overview']) {
    const [main, other] = await Promise.all(
      ['main', release.branch].map(async (name) =>
        JSON.stringify(await apiClient(context).get(`/v1/${list}?branch=${name}`)),
      ),
    );
    const [ofMain, ofOther] = ['jobs', 'runs'].includes(list) ? ['pull-widget-e2e', release.job] : [SPEC, OTHER.name];
    expect(
      [main, other].flatMap((text) => [text.includes(ofMain), text.includes(ofOther)]),
      list,
    ).toEqual([true, false, false, true]);
  }
  const morning = await open('/?branch=release-1.0');
  expect([morning.text.includes(SPEC), morning.text.includes(OTHER.name)]).toEqual([false, true]);
  expect(morning.hrefOf('Jobs')).toBe('/jobs?branch=release-1.0');
});

test('an unknown repo, branch or PR is an error that names it, in the API and on pages', async () => {
  const { context, open } = await site([{ pr: 1 }, { pr: 2, repo: GADGET, branch: 'next', job: 'pull-gadget' }], {
    config: bothRepos(),
  });
  const asked = [
    ...[...LISTS, 'overview'].flatMap((list) => [
      [list, '', 'repo', 'nope/nope'],
      [list, '', 'branch', 'mian'],
      [list, `repo=${REPO}&`, 'branch', 'next'],
    ]),
    ...['runs', 'failures'].map((list) => [list, `repo=${REPO}&`, 'pr', '2']),
  ];
  for (const [list, scope, parameter, value] of asked) {
    const query = `?${scope}${parameter}=${value}`;
    const { body } = await apiClient(context).call(`/v1/${list}${query}`);
    expect(body, list + query).toMatchObject({ status: 404, parameter, detail: expect.stringContaining(value) });
    const page = await open(`/${list.replace('overview', '')}${query}`);
    expect([page.status, page.text], list + query).toEqual([404, expect.stringContaining(body.detail)]);
  }
});

test('a repo that leaves the configuration leaves every answer, and returns whole', async () => {
  const gadget = flakyOn(7, [OTHER], { repo: GADGET, job: 'pull-gadget-e2e', branch: 'next' });
  const { context, open } = await site([...flakyOn(1, [FAILURE]), ...gadget], { config: bothRepos() });
  const [both, one] = [apiClient(context), apiClient(testContext({ ...context, config: testConfig() }))];
  const before = await Promise.all(LISTS.map((list) => both.all(`/v1/${list}?repo=${GADGET}`)));
  for (const list of [...LISTS, 'overview'])
    expect(JSON.stringify(await one.get(`/v1/${list}`))).not.toMatch(/gadget|Gear/);
  expect((await one.get('/v1/overview')).counts.flaky).toBe(1);
  for (const [{ links }] of before) expect((await one.call(links.self)).status, links.self).toBe(404);
  expect((await one.call('/v1/runs?branch=next')).status).toBe(404);

  context.config = testConfig();
  for (const q of ['tooth', 'Error: a tooth is missing', before[0][0].id]) {
    expect((await open(`/search?q=${q}`)).heading, q).toBe('Not seen before');
  }
  expect((await open('/search?q=%237')).status).toBe(404);
  context.config = bothRepos();
  expect(await Promise.all(LISTS.map((list) => both.all(`/v1/${list}?repo=${GADGET}`)))).toEqual(before);
});

describe('an empty list', () => {
  test.each([
    ['verdict=broken&q=steady', 'No flakes match “Verdict: broken”.', '/flakes?q=steady'],
    [
      'verdict=flaky&q=nothing&sort=lastSeen',
      'No flakes match “Name or message: nothing”.',
      '/flakes?verdict=flaky&sort=lastSeen',
    ],
    ['verdict=broken&q=nothing&kind=test', 'No flakes match “Name or message: nothing” and “Verdict: broken”.', null],
  ])('of %s says which filter emptied it', async (query, said, way) => {
    const page = await (await site(flakyOn(1, [FAILURE]))).open(`/flakes?${query}`);
    expect(page.text).toContain(said);
    expect(page.links.find(({ text }) => text.startsWith('1 flake without'))?.href ?? null).toBe(way);
  });
});

test('a character that reverses text reaches no page and no title', async () => {
  const { context, open } = await site(flakyOn(1, [FAILURE]));
  await context.db.execute(`update flakes set title = title || chr(8238) || 'exe' || chr(8294)`);
  const list = await open('/flakes?q=%E2%80%AEwidget');
  for (const { html } of [list, await open('/'), await open(list.hrefOf(SPEC))]) {
    expect(html).toContain(`${SPEC}exe`);
    expect(html).not.toMatch(/\p{Bidi_Control}/u);
  }
});
