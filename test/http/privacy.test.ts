import { sql } from 'drizzle-orm';
import { describe, expect, test, vi } from 'vitest';
import type { Context } from '../../src/context.js';
import { answer } from '../../src/http/app.js';
import { RefusedError } from '../../src/model/source.js';
import { MINUTE } from '../../src/model/time.js';
import { judgeDirty } from '../../src/tasks/judge.js';
import { getFlake, listFlakes } from '../../src/views/flakes.js';
import { recordingQueue } from '../support/app.js';
import { REPO, type TestContext, testConfig, testContext, useDatabase } from '../support/context.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { seedRuns } from '../support/seed.js';
import { FAILURE, flakyOn } from './pages/site.js';

const database = useDatabase();
const started = (parts: Partial<TestContext> = {}) => testContext({ db: database.db, ...parts });
const CREDENTIALS = { env: { GCS_CREDENTIALS: '{}' } };
const READS = ['/', '/flakes', '/search?q=steady', '/metrics', '/v1/failures', '/v1/overview'];

async function fill(parts: Partial<TestContext> = {}) {
  const runs = await seedRuns(started(parts), [...flakyOn(1, [FAILURE]), ...flakyOn(2, [FAILURE])]);
  await judgeDirty(started(parts), REPO);
  return runs;
}

type Asking = RequestInit & { origin?: string; peer?: string };

const ask = (context: Context, path: string, { origin = 'http://127.0.0.1:8080', peer, ...init }: Asking = {}) =>
  answer(new Request(`${origin}${path}`, init), context, recordingQueue(), peer);

/** What the reads answer, and whether an issue would quote the log. */
async function exposure(context: Context) {
  const statuses = new Set<number>();
  for (const path of READS) statuses.add((await ask(context, path)).status);
  const [flake] = (await listFlakes(context, { limit: 1 })).items;
  const { title, body } = (await getFlake(context, flake.id))?.draft ?? {};
  return { statuses: [...statuses], quotes: `${title}${body}`.includes('steady state') };
}

const OPEN = { statuses: [200], quotes: true };
const CLOSED = { statuses: [401], quotes: false };

describe('data that was read with credentials', () => {
  test('stays private without them, whatever is read later, until the configuration says public', async () => {
    await fill(CREDENTIALS);
    expect(await exposure(started())).toEqual(CLOSED);
    await seedRuns(started(), [{ passed: [FAILURE.name] }]);
    expect(await exposure(started())).toEqual(CLOSED);
    const local = { prow: { url: 'https://prow.example.test', bucket: 'file:///copy' } };
    expect(await exposure(started({ config: testConfig({}, local) }))).toEqual(CLOSED);
    expect(await exposure(started({ config: testConfig({}, { public: true }) }))).toEqual(OPEN);
  });

  test('closes nothing once its repo has left the configuration', async () => {
    await fill(CREDENTIALS);
    const response = await ask(started({ config: testConfig({ repo: 'example-org/gadget' }) }), '/v1/failures');
    expect([response.status, (await response.json()).items]).toEqual([200, []]);
  });
});

test('a read token that is set is asked for on public data too, and issues still quote that', async () => {
  await fill();
  const context = started({ env: { FLAKEHOUND_READ_TOKEN: 'sesame' } });
  expect(await exposure(context)).toEqual({ statuses: [401], quotes: true });
  expect((await ask(context, '/', { headers: { authorization: 'Bearer sesame' } })).status).toBe(200);
});

describe('data of which an earlier version did not record how it was read', () => {
  const forget = () => database.db.execute(sql`update repos set access = 'unknown'`);

  test('opens for good once the bucket shows its files to anyone', async () => {
    const bucket = memoryBucket();
    for (const run of await fill()) bucket.put(run.objects);
    await forget();
    expect(await exposure(started({ bucket }))).toEqual(OPEN);
    expect(await exposure(started())).toEqual(OPEN);
  });

  test('stays closed while the bucket refuses or lacks them, and requests do not make it ask each time', async () => {
    await fill();
    await forget();
    expect(await exposure(started())).toEqual(CLOSED);
    const list = vi.fn(() => {
      throw new RefusedError('403');
    });
    let now = Date.now();
    const refused = started({ bucket: { list, open: async () => null }, now: () => now });
    expect(await exposure(refused)).toEqual(CLOSED);
    expect(list).toHaveBeenCalledTimes(1);
    now += 2 * MINUTE;
    await ask(refused, '/');
    expect(list).toHaveBeenCalledTimes(2);
  });
});

describe('a local copy of a bucket', () => {
  const prow = { url: 'https://prow.example.test', bucket: 'file:///copy' };
  const local = (top = {}, env = {}) => started({ config: testConfig({}, { prow, ...top }), env });
  const ELSEWHERE = {
    origin: 'http://flakes.example.test',
    peer: '192.0.2.7',
    headers: { origin: 'https://other.test' },
  };

  test.each<[string, Asking, number]>([
    ['curl on its machine', { peer: '::ffff:127.0.0.1' }, 200],
    ['its own page', { origin: 'http://localhost:1', headers: { origin: 'http://localhost:1' } }, 200],
    ['a link from an issue', { headers: { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' } }, 200],
    ["another site's script", { headers: { origin: 'https://other.test' } }, 403],
    ['a script on another port', { headers: { origin: 'http://127.0.0.1:3000' } }, 403],
    ["another site's image", { headers: { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'image' } }, 403],
    ['a name that resolves to us', { origin: 'http://localhost.other.test:8080' }, 403],
    ['another machine that claims our name', { peer: '192.0.2.7' }, 403],
    ['a proxy on its machine', { headers: { 'x-forwarded-for': '192.0.2.7' } }, 403],
  ])('is asked by %s', async (_, asking, status) => {
    for (const path of ['/flakes', '/v1/failures', ...(status === 403 ? ['/mcp'] : [])]) {
      const response = await ask(local(), path, asking);
      expect([response.status, response.headers.get('access-control-allow-origin')], path).toEqual([status, null]);
    }
  });

  test.each([
    ['draft', {}, true],
    ['file', {}, false],
    ['file', { public: true }, true],
  ])('in %s mode with %j, is quoted in issues: %s', async (mode, top, quotes) => {
    await fill();
    const context = started({ config: testConfig({ issues: { mode } }, { prow, ...top }) });
    expect(await exposure(context)).toEqual({ statuses: [200], quotes });
  });

  test('is opened by a token or by "public: true"', async () => {
    const preflight = { method: 'OPTIONS', headers: { ...ELSEWHERE.headers, 'access-control-request-method': 'GET' } };
    expect((await ask(local(), '/v1/flakes', preflight)).headers.has('access-control-allow-origin')).toBe(false);
    const opened = await ask(local({ public: true }), '/v1/flakes', ELSEWHERE);
    expect([opened.status, opened.headers.get('access-control-allow-origin')]).toEqual([200, '*']);
    const withToken = { ...ELSEWHERE, headers: { authorization: 'Bearer sesame' } };
    expect((await ask(local({}, { FLAKEHOUND_READ_TOKEN: 'sesame' }), '/v1/flakes', withToken)).status).toBe(200);
  });
});
