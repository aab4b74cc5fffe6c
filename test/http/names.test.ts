import { beforeAll, expect, test } from 'vitest';
import type { Context } from '../../src/context.js';
import { ActionsApi } from '../../src/sources/actions/api.js';
import { actionsSource } from '../../src/sources/actions/source.js';
import { testApp } from '../support/app.js';
import { REPO } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { surfacesOf } from '../support/surfaces.js';
import { apiClient } from './api/client.js';
import { FERRY, GATE, HORN, harbour, LOCK, TIDE } from './pages/harbour.js';
import { readPage } from './pages/reading.js';
import { logOf } from './pages/site.js';

let context: Context;
beforeAll(async () => {
  const database = await createTestDatabase();
  context = await harbour(database.db, 'file');
  return database.close;
});

const get = (path: string) => apiClient(context).get(path);
const request = (path: string, init?: RequestInit) => testApp(context).request(path, init);
const flakeOf = async ({ name }: { name: string }) => (await get(`/v1/flakes?q=${name}`)).items[0];
const searched = async (text: string) =>
  (await request(`/search?q=${encodeURIComponent(text)}`)).headers.get('location');

test("an issue's number or URL, or a short id, names its flake everywhere", async () => {
  const { id } = await flakeOf(FERRY);
  const url = `https://github.com/${REPO}/issues/1`;
  const { mcp, terminal } = surfacesOf({ context });
  for (const name of ['1', '#1', `${REPO}#1`, `<${url}#issuecomment-5>`, `\u200b${id.slice(0, 8).toUpperCase()} `]) {
    const given = encodeURIComponent(name);
    const ids = [
      (await get(`/v1/flakes/${given}`)).id,
      (await get(`/v1/flakes/${given}/explanation`)).id,
      (await get(`/v1/failures?flake=${given}`)).items[0].flake.id,
      (await mcp('explain_flake', { id: name })).id,
      (await searched(name))?.slice(-16),
    ];
    expect(ids, name).toEqual(ids.map(() => id));
  }
  expect((await get(`/v1/flakes?issue=${url}`)).items).toMatchObject([{ id }]);
  expect(JSON.parse((await terminal(['explain', url, '--json'])).stdout).id).toBe(id);
  expect((await apiClient(context).call('/v1/flakes/%2399')).body).toMatchObject({
    status: 404,
    detail: 'id: no flake is reported in #99',
  });
});

test('the issue of flakes that fail together names their lead', async () => {
  const [lock, gate] = [await flakeOf(LOCK), await flakeOf(GATE)];
  expect((await get(`/v1/flakes/${gate.issue.number}`)).id).toBe(lock.id);
});

test("a run's build id or URL names it everywhere", async () => {
  const [{ id, build, links }] = (await get('/v1/runs?pr=%2330')).items;
  for (const name of [build, links.spyglass, links.log, links.page]) {
    const given = encodeURIComponent(name);
    expect((await get(`/v1/runs/${given}`)).id, name).toBe(id);
    expect((await get(`/v1/runs/${given}/explanation`)).links.self).toBe(`${links.self}/explanation`);
    expect((await get(`/v1/failures?run=${given}`)).items).toMatchObject([{ run: { id } }]);
    expect((await get(`/v1/check/run?url=${given}`)).answer).toBe('no');
    expect([await searched(name), (await request(`/runs/${given}`)).headers.get('location')], name).toEqual([
      `/runs/${id}`,
      `/runs/${id}`,
    ]);
  }
  expect((await surfacesOf({ context }).terminal(['check', build])).status).toBe(3);
});

test('the URL of an Actions run names its one job, or lists its several', async () => {
  const actions = actionsSource(new ActionsApi({}, REPO, context.now), { workflows: ['*'], branches: [] });
  const { call } = apiClient({ ...context, sources: [...context.sources, actions] });
  await context.db.execute(`update runs set bucket = '${REPO}',
    path = case id when 1 then 'runs/7' else 'runs/70' end || '/job/' || id where id <= 3`);
  const named = async (run: number) =>
    (await call(`/v1/runs/${encodeURIComponent(`https://github.com/${REPO}/actions/runs/${run}`)}`)).body;
  expect(await named(7)).toMatchObject({ id: '1' });
  expect(await named(70)).toMatchObject({ status: 400, candidates: [{ id: '3' }, { id: '2' }] });
});

test('a file is checked only as from a job that is known, unless its run names the job itself', async () => {
  const post = (path: string, body: string) => apiClient(context).call(path, { method: 'POST', body });
  expect((await post('/v1/check?job=nope', logOf({ failed: [FERRY] }))).body).toMatchObject({
    status: 404,
    parameter: 'job',
  });
  expect((await post('/v1/check/failures', JSON.stringify({ failures: [FERRY], job: 'new' }))).status).toBe(200);
});

test("a job and a period mean that job's failures in that period", async () => {
  // The ferry failed on PRs some days ago, and since then only on merged code.
  const names = async (query: string) =>
    (await Promise.all(['flakes', 'tests'].map((list) => get(`/v1/${list}?q=ferry&${query}`)))).map(
      ({ items }) => items.length,
    );
  expect(await names('job=pull-widget-e2e&since=30d')).toEqual([1, 1]);
  expect(await names('job=periodic-widget-e2e&since=2d')).toEqual([1, 1]);
  expect(await names('job=pull-widget-e2e&since=2d')).toEqual([0, 0]);
});

test('the feed tells each event once, and says the same a day later', async () => {
  const entriesOf = async (query = '') => {
    const { elements } = await readPage(request(`/feed.atom${query}`));
    return elements.filter(({ name }) => name === 'entry').map(({ text }) => text.trim().split(/\n\s*/).slice(0, 3));
  };
  const entries = await entriesOf();
  expect(entries.map(([, title]) => title)).toEqual([
    `Broken on main: ${HORN.name}`,
    `Filed as #3: ${LOCK.name}`,
    `Filed as #4: ${FERRY.name}`,
    `Broken on release-1: ${LOCK.name}`,
    `Back: ${FERRY.name}`,
    `Filed as #2: ${TIDE.name}`,
  ]);
  expect(await entriesOf(`?repo=${REPO}&branch=release-1`)).toEqual([entries[1], entries[3]]);
  const etag = (await request('/feed.atom')).headers.get('etag') ?? '';
  const later = testApp({ ...context, now: () => context.now() + 86_400_000 });
  expect((await later.request('/feed.atom', { headers: { 'if-none-match': etag } })).status).toBe(304);
  expect((await request('/feed.atom?brnach=main')).status).toBe(400);
});

test('an ambiguous name lists what it may mean', async () => {
  const [ferry, horn] = [await flakeOf(FERRY), await flakeOf(HORN)];
  await context.db.execute(`insert into flake_issues (flake_id, tracker, number, origin, tied_at)
    values ('${horn.id}', '${REPO}', 1, 'matched', now())`);
  const { body } = await apiClient(context).call('/v1/flakes/1');
  const page = await readPage(request('/flakes/1'));
  await context.db.execute(`delete from flake_issues where flake_id = '${horn.id}'`);
  expect([body.status, body.candidates.length, page.status]).toEqual([400, 2, 400]);
  for (const { id, title } of [ferry, horn]) {
    expect(body.detail).toContain(`flake ${id} (${title}`);
    expect(page.hrefOf(title)).toBe(`/flakes/${id}`);
  }
});
