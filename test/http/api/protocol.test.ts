import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { writeCursor } from '../../../src/store/queries/cursor.js';
import { REPO, testConfig } from '../../support/context.js';
import { apiClient, ORIGIN } from './client.js';
import { NIGHTLY, useStory } from './story.js';

const story = useStory();
const LISTS = ['flakes', 'failures', 'tests', 'jobs', 'runs'];
const clientWith = (env, top = {}) => apiClient({ ...story.context, env, config: testConfig({}, top) });
const document = async () => (await story.api.send(new Request(`${ORIGIN}/openapi.json`))).json();

async function expectProblem(path: string, status: number, parameter: string, init?: RequestInit) {
  const { body } = await story.api.call(path, init);
  expect(body).toMatchObject({ status, parameter, detail: expect.stringMatching(new RegExp(`^${parameter}: `)) });
}

describe('bad input', () => {
  test.each([
    ...['0', '201', '-1', '1.5', '1e2', 'ten'].map((value) => `limit=${value}`),
    ...['yesterday', '2026-02-30', '2026-13-01', '1700000000', '2026-01-01T25:00:00Z'].map((value) => `since=${value}`),
    ...['nonsense', '%00', 'e30', writeCursor('another', [1, 1])].map((value) => `cursor=${value}`),
    'verdict=flakey',
    'verdict=flaky,',
    'repo=widget',
    'repo=a/b%00',
    'job=a%00',
    'job=a&job=b',
    `q=${'x'.repeat(1001)}`,
    'verdcit=flaky',
  ])('%s is refused by name on every list', async (parameter) => {
    for (const list of LISTS) await expectProblem(`/v1/${list}?${parameter}`, 400, parameter.split('=')[0]);
  });

  test('every faulty parameter is named', async () => {
    const { body } = await story.api.call('/v1/runs?limit=0&state=done&pr=99999999999');
    expect(body.errors.map(({ parameter }) => parameter).sort()).toEqual(['limit', 'pr', 'state']);
  });

  test.each(['0', '-1', '1.0', '999999', '2147483648', '9'.repeat(30), '%00', '%ff', '%27', 'a%2Fb'])(
    'the id %s is not found',
    async (id) => {
      for (const list of LISTS) await expectProblem(`/v1/${list}/${id}`, 404, 'id');
    },
  );

  test.each([
    [`/v1/pulls/${REPO}/x`, 400, 'number'],
    [`/v1/pulls/${REPO}/99999999999`, 400, 'number'],
    [`/v1/pulls/${REPO}/999`, 404, 'number'],
    ['/v1/pulls/a%00/b/1', 404, 'repo'],
    ['/v1/quarantine?repo=a/b', 404, 'repo'],
  ])('%s gets %i for its %s', (path, status, parameter) => expectProblem(path, status, parameter));

  test('quarantine needs the repo when there are several', async () => {
    const api = clientWith({}, { repos: [{ repo: REPO }, { repo: 'example-org/other' }] });
    expect((await api.call('/v1/quarantine')).body).toMatchObject({ status: 400, parameter: 'repo' });
  });

  test('a cursor continues only the sort that it came from', async () => {
    const { next } = await story.api.get('/v1/flakes?limit=1');
    await expectProblem(`/v1/flakes?sort=lastSeen&cursor=${next}`, 400, 'cursor');
  });

  test('pasted text may be 2 MB long, and not empty', async () => {
    const post = (body: string) => ({ method: 'POST', body });
    const full = 'no test output.\n'.repeat(131_072);
    expect((await story.api.call('/v1/extract', post(full))).body.failures).toEqual([]);
    await expectProblem('/v1/extract', 413, 'body', post(`${full}!`));
    await expectProblem('/v1/extract', 400, 'body', post(' \n'));
  });

  test('a paste with very many failures gives the first 500, and says so', async () => {
    const body = Array.from({ length: 501 }, (_, index) => `--- FAIL: TestCase${index} (0.00s)\n`).join('');
    const { failures, counts, warnings } = (await story.api.call('/v1/extract', { method: 'POST', body })).body;
    expect([failures.length, counts.failed]).toEqual([500, 501]);
    expect(warnings).toContain('Only the first 500 of 501 failures are shown.');
  });

  test('no value of any documented parameter gets a 500', async () => {
    const { paths } = await document();
    const slots = Object.entries(paths).flatMap(([path, { get }]) =>
      (path.includes('{') ? [] : (get?.parameters ?? [])).map(({ name }) => [path, name]),
    );
    const value = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: fc.constantFrom(...'\0%_\\\'"{},/1a') }),
      fc.bigInt(0n, 2n ** 65n).map(String),
      fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
    );
    const isHandled = async ([path, name], text) =>
      (await story.api.call(`${path}?${new URLSearchParams({ [name]: text })}`)).status < 500;
    await fc.assert(fc.asyncProperty(fc.constantFrom(...slots), value, isHandled), { seed: 1, numRuns: 200 });
  });

  test('no cursor with an altered key gets a 500', async () => {
    const part = fc.oneof(fc.double(), fc.maxSafeInteger(), fc.integer(), fc.constantFrom('\0', '', 'a', '1', null));
    const key = fc.array(part, { minLength: 1, maxLength: 2 });
    const position = fc.oneof(key, fc.tuple(key, fc.array(fc.tuple(key, key), { maxLength: 1 }), part));
    const order = fc.constantFrom(...LISTS.slice(1), 'flakes.rank', 'flakes.lastSeen', 'flakes.prsBlocked');
    const isHandled = async (name, altered) => {
      const [list, sort = ''] = name.split('.');
      return (await story.api.call(`/v1/${list}?sort=${sort}&cursor=${writeCursor(name, altered)}`)).status < 500;
    };
    await fc.assert(fc.asyncProperty(order, position, isHandled), { seed: 1, numRuns: 300 });
  });
});

describe('caching and CORS', () => {
  const origin = 'https://elsewhere.example.test';

  test.each([...LISTS, 'overview', 'quarantine'])('%s answers 304 to its own ETag', async (route) => {
    const first = await story.api.call(`/v1/${route}`);
    expect(first.headers.get('cache-control')).toBe('no-cache');
    const again = await story.api.call(`/v1/${route}`, {
      headers: { origin, 'if-none-match': first.headers.get('etag') },
    });
    expect([again.status, again.headers.get('access-control-allow-origin')]).toEqual([304, '*']);
  });

  test('another answer has another ETag', async () => {
    const { headers } = await story.api.call('/v1/flakes');
    const other = await story.api.call('/v1/flakes?limit=1', { headers: { 'if-none-match': headers.get('etag') } });
    expect(other.status).toBe(200);
  });

  test.each(['/v1/flakes', '/v1/flakes?limit=0', '/v1/flakes/none'])('other sites may read %s', async (path) => {
    const { headers } = await story.api.call(path, { headers: { origin } });
    expect(headers.get('access-control-allow-origin')).toBe('*');
  });

  test.each([
    ['GET', '/v1/runs', '*'],
    ['POST', '/v1/extract', '*'],
    ['POST', '/v1/runs', null],
  ])('a preflight of %s %s allows %s, with no token', async (method, path, allowed) => {
    const headers = { origin, 'access-control-request-method': method };
    const response = await clientWith({}, { public: false }).send(
      new Request(ORIGIN + path, { method: 'OPTIONS', headers }),
    );
    expect(response.headers.get('access-control-allow-origin')).toBe(allowed);
  });
});

describe('the read token', () => {
  const PRIVATE = { GCS_CREDENTIALS: '{}', FLAKEHOUND_READ_TOKEN: 'read:secret', FLAKEHOUND_TOKEN: 'write-secret' };

  test('guards every documented route of a private bucket', async () => {
    for (const [path, methods] of Object.entries((await document()).paths)) {
      for (const method of Object.keys(methods)) {
        const { status } = await clientWith(PRIVATE).call(path.replace(/\{\w+\}/g, '1'), { method });
        expect(status, `${method} ${path}`).toBe(401);
      }
    }
  });

  test.each([
    ['Bearer read:secret', 200],
    ['bearer read:secret', 200],
    [`Basic ${btoa('anyone:read:secret')}`, 200],
    [`Basic ${btoa(':read:secret')}`, 200],
    ['Bearer read:secre', 401],
    ['Bearer read:secrets', 401],
    ['Bearer write-secret', 401],
    ['Bearer', 401],
    ['Basic !!!', 401],
    ['read:secret', 401],
  ])('%s gets %i', async (authorization, status) => {
    const response = await clientWith(PRIVATE).call('/v1/flakes', { headers: { authorization } });
    expect(response.status).toBe(status);
    if (status === 200) expect(response.headers.get('cache-control')).toContain('private');
    else expect(response.headers.get('www-authenticate')).toMatch(/^Basic /);
  });

  test.each(['Bearer ', 'Bearer undefined', `Basic ${btoa(':')}`])('unset, it refuses %j', async (authorization) => {
    const { body } = await clientWith({ GCS_CREDENTIALS: '{}' }).call('/v1/flakes', { headers: { authorization } });
    expect(body).toMatchObject({ status: 401, detail: expect.stringContaining('FLAKEHOUND_READ_TOKEN') });
  });

  test.each([
    [{ GCS_CREDENTIALS: '{}' }, { public: true }, 200],
    [PRIVATE, { public: true }, 401],
    [{ FLAKEHOUND_READ_TOKEN: 'needed' }, {}, 401],
    [{ FLAKEHOUND_READ_TOKEN: 'needed' }, { public: false }, 401],
  ])('with %j and %j, a read without it gets %i', async (env, top, status) => {
    expect((await clientWith(env, top).call('/v1/flakes')).status).toBe(status);
  });
});

describe('the number of queries', () => {
  async function queriesOf(path: string) {
    const prepared = vi.spyOn(story.context.db._.session, 'prepareQuery');
    await story.api.get(path);
    const { length } = prepared.mock.calls;
    prepared.mockRestore();
    return length;
  }

  test.each(LISTS)('of %s is the same for one row as for all', async (list) => {
    const forOne = await queriesOf(`/v1/${list}?limit=1`);
    expect(forOne).toBeGreaterThan(0);
    expect((await story.api.get(`/v1/${list}`)).items.length).toBeGreaterThan(2);
    expect(await queriesOf(`/v1/${list}?limit=200`)).toBe(forOne);
  });

  test.each([
    ['flakes', () => [story.ids.flaky, story.ids.broken]],
    ['jobs', () => [NIGHTLY, 'pull-widget-e2e']],
  ])('of one of the %s is the same for a short history as for a long one', async (list, ids) => {
    const [short, long] = ids();
    expect(await queriesOf(`/v1/${list}/${long}`)).toBe(await queriesOf(`/v1/${list}/${short}`));
  });
});

describe('the OpenAPI document', () => {
  test('describes every route', async () => {
    const routes = Object.entries((await document()).paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method} ${path}`),
    );
    expect(routes.sort()).toEqual(
      [
        ...LISTS.flatMap((list) => [`get /v1/${list}`, `get /v1/${list}/{id}`]),
        'get /v1/flakes/{id}/explanation',
        'get /v1/runs/{id}/explanation',
        'get /v1/overview',
        'get /v1/pulls/{owner}/{repo}/{number}',
        'get /v1/quarantine',
        'get /v1/report',
        'get /v1/audit',
        'get /v1/backtest',
        'get /v1/plan',
        'get /v1/check',
        'get /v1/check/run',
        'post /v1/check',
        'post /v1/check/failures',
        'post /v1/extract',
        'post /v1/runs',
      ].sort(),
    );
  });

  test('gives ids and times as strings, and the bounds of limit', async () => {
    const { components, paths } = await document();
    expect(components.schemas.Run.properties).toMatchObject({
      id: { type: 'string' },
      startedAt: { type: 'string', format: 'date-time' },
      finishedAt: { type: ['string', 'null'], format: 'date-time' },
    });
    expect(paths['/v1/runs'].get.parameters.find(({ name }) => name === 'limit')).toMatchObject({
      required: false,
      schema: { type: 'integer', minimum: 1, maximum: 200, default: 50 },
    });
  });
});
