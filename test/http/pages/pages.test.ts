import { basename } from 'node:path/posix';
import { describe, expect, test, vi } from 'vitest';
import { DAY, HOUR } from '../../../src/model/time.js';
import { mergeAsDuplicate } from '../../../src/store/flakes/merges.js';
import { writeCursor } from '../../../src/store/queries/cursor.js';
import { abandonRun } from '../../../src/store/runs/pending.js';
import { acceptRun } from '../../../src/tasks/intake.js';
import { judgeDirty } from '../../../src/tasks/judge.js';
import { REPO, testConfig } from '../../support/context.js';
import { prowRun } from '../../support/prow-runs.js';
import { seedRuns } from '../../support/seed.js';
import { posting, type readPage } from './reading.js';
import { FAILURE, flakyOn, logOf, SPEC, useSite } from './site.js';

const site = useSite();

/** Every page that links lead to from the morning page. */
async function crawl(open: Awaited<ReturnType<typeof site>>['open']) {
  const pages = new Map<string, Awaited<ReturnType<typeof readPage>>>();
  const paths = new Set(['/']);
  for (const path of paths) {
    const page = await open(path);
    pages.set(path, page);
    for (const { href } of page.links) if (href.startsWith('/')) paths.add(href);
  }
  return pages;
}

describe('text from logs', () => {
  const name = `Widget <script>alert(1)</script> "><img src=x onerror=alert(1)> & 'co'`;
  const message = '</pre></textarea></title><script>alert(2)</script>\n<a href="javascript:alert(3)" style="x">x</a>';
  const hostile = { name, message, location: 'test/"><b>/x_test.go:7' };

  test('stays text on every page, and every link leads somewhere', async () => {
    const more = { suite: '<marquee>Suite</marquee>', branch: '<blink>' };
    const { open } = await site([
      ...flakyOn(1, [hostile], more),
      ...flakyOn(2, [hostile], more),
      { pr: 3, failed: [hostile] },
    ]);
    const pages = await crawl(open);
    pages.set('search', await open(`/search?${new URLSearchParams({ q: name })}`));
    pages.set('filter', await open(`/flakes?${new URLSearchParams({ q: name })}`));
    pages.set('paste', await open('/search', posting(logOf({ failed: [hostile] }))));

    for (const [path, { status, headers, elements, links }] of pages) {
      expect(status, path).toBe(200);
      if (!headers.get('content-type')?.startsWith('text/html')) continue;
      expect(headers.get('content-security-policy'), path).toMatch(/^default-src 'none'; style-src 'self';/);
      expect(
        elements.filter((each) => /^(script|style|marquee|blink)$/.test(each.name)),
        path,
      ).toEqual([]);
      const attributes = elements.flatMap((each) => Object.entries(each.attributes));
      expect(
        attributes.filter(
          ([key, value]) => /^(on|style$)/.test(key) || (key === 'src' && !value.startsWith('/assets/')),
        ),
        path,
      ).toEqual([]);
      expect(
        links.filter(({ href }) => !/^(\/[\w?]|\/$|#|https:\/\/)/.test(href)),
        path,
      ).toEqual([]);
    }
    const naming = [...pages].filter(([path, { text }]) => !path.startsWith('/v1') && text.includes(name));
    const kinds = new Set(naming.map(([path]) => path.split(/[/?]/)[1] ?? path));
    expect([...kinds].sort()).toEqual([
      '',
      'failures',
      'filter',
      'flakes',
      'jobs',
      'paste',
      'pulls',
      'quarantine',
      'report',
      'runs',
      'search',
      'tests',
    ]);
    const flake = pages.get(pages.get('/')?.hrefOf(name) ?? '');
    expect(flake?.elements.find((each) => each.name === 'pre')?.text).toBe(message);
  });
});

describe('bad input', () => {
  test.each([
    ['/flakes?verdict=odd', 400, 'verdict: must be one of'],
    ['/flakes?sort=best', 400, 'sort:'],
    ['/flakes?cursor=nonsense', 400, 'cursor'],
    ['/runs?since=yesterday', 400, 'since:'],
    ['/runs?pr=99999999999', 400, 'pr:'],
    ['/jobs?limit=0', 400, 'limit:'],
    ['/failures?run=x', 400, 'run:'],
    ['/?repo=%00', 400, 'repo:'],
    ['/search?q=a&q=b', 400, 'q:'],
    ['/?repo=example-org/other', 404, 'repo: example-org/other is not in the configuration'],
    ['/flakes/%00', 404, 'No flake has the id'],
    ['/tests/99999999999', 404, 'No test has the id'],
    ['/runs/1e3', 404, 'No run has the id'],
    ['/jobs/%00%ff', 404, 'No job has the name'],
    ['/pulls/a/b/c', 400, 'number:'],
    ['/pulls/a%00/b/1', 404, 'not in the configuration'],
    ['/nowhere', 404, 'There is no page at /nowhere'],
  ])('%s names its cause', async (path, status, cause) => {
    const page = await (await site()).open(path, { headers: { accept: 'text/html' } });
    expect([page.status, page.headers.get('content-type')]).toEqual([status, 'text/html; charset=UTF-8']);
    expect(page.text).toContain(cause);
  });

  test('a program that asks for an unknown address gets a problem document', async () => {
    const response = await (await site()).request('/nowhere');
    expect([response.status, response.headers.get('content-type')]).toEqual([404, 'application/problem+json']);
  });

  test('blank fields, and parameters that other programs add to links, are ignored', async () => {
    const { open } = await site(flakyOn(1, [FAILURE]));
    const { text } = await open('/flakes?q=&verdict=&since=&utm_source=chat');
    expect([text.includes(SPEC), text.includes('utm_source')]).toEqual([true, false]);
  });

  test('a paste that is too large, or no form, is refused', async () => {
    const { open } = await site();
    for (const megabytes of [2.1, 7]) {
      const page = await open('/search', posting('x'.repeat(megabytes * 2 ** 20)));
      expect([page.status, page.text]).toEqual([413, expect.stringContaining('at most 2 MB')]);
    }
    const torn = { method: 'POST', headers: { 'content-type': 'multipart/form-data; boundary=x' }, body: 'torn' };
    expect((await open('/search', torn)).status).toBe(400);
  });

  test('a fault of ours is logged, and not shown', async () => {
    const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
    const { open, context } = await site([], { log });
    context.now = () => {
      throw new Error('secret detail');
    };
    const page = await open('/');
    expect(page.status).toBe(500);
    expect(page.html).not.toContain('secret detail');
    expect(log.error).toHaveBeenCalledWith('request failed', expect.objectContaining({ error: 'secret detail' }));
  });
});

describe('the morning page', () => {
  test('of an empty installation explains what to do next', async () => {
    const page = await (await site([], { config: testConfig({ jobs: [] }) })).open('/');
    expect(page.heading).toBe('No runs yet');
    for (const advice of ['flakehound doctor', 'flakehound backfill', '/webhooks/github', 'No jobs are configured']) {
      expect(page.text).toContain(advice);
    }
  });

  test('warns when its data is stale', async () => {
    const { open, context } = await site([{ passed: [SPEC] }]);
    expect((await open('/')).text).not.toContain('out of date');
    await acceptRun(context, prowRun({}).url);
    context.now = () => Date.now() + 4 * DAY + HOUR;
    expect((await open('/')).text).toMatch(/out of date.*A run has waited 4 days.*No run has arrived for 5 days/);
  });
});

test('an abandoned run shows its reason and how to try again', async () => {
  const { open, context } = await site();
  const { url } = prowRun({});
  const { id } = await acceptRun(context, url);
  expect((await open(`/runs/${id}`)).text).toContain('Not read yet');
  await abandonRun(context.db, id, 'the bucket answered 503', Date.now() + 3_600_000);
  expect((await open(`/runs/${id}`)).text).toMatch(new RegExp(`the bucket answered 503.*flakehound ingest ${url}`));
});

test("a run shows a dead cluster's failures as one cause", async () => {
  const message = 'Get "https://127.0.0.1:6443/api/v1/pods": dial tcp 127.0.0.1:6443: connect: connection refused';
  const failed = [...'abcdefghijkl'].map((letter) => ({ name: `Widget ${letter} should start`, message }));
  const { open, runs } = await site([{ failed }]);
  const page = await open(`/runs/${runs[0].id}`);
  expect(page.text).toContain('11 more tests failed from the same cause');
  expect((await open(page.hrefOf('Widget a should start'))).text).toContain('Tests that it hit');
});

test('a run does not call a tally of tests flaky', async () => {
  const tally = {
    result: 'failure',
    log: '67% tests passed, 1 tests failed out of 3\n',
    files: { 'artifacts/junit.xml': null },
  };
  const { open, runs } = await site([{ pr: 1, ...tally }, { pr: 1 }]);
  expect((await open(`/runs/${runs[0].id}`)).hrefOf('names no cause')).toMatch(/^\/flakes\//);
});

test("a merged flake's address leads to the survivor", async () => {
  const other = { name: 'Gear should mesh', message: 'a tooth is missing' };
  const { open, request, context } = await site(flakyOn(1, [FAILURE, other]));
  const list = await open('/flakes');
  const [duplicate, target] = [list.hrefOf(other.name), list.hrefOf(SPEC)];
  await mergeAsDuplicate(context.db, basename(duplicate), basename(target));
  const response = await request(duplicate);
  expect([response.status, response.headers.get('location')]).toEqual([302, target]);
});

test('paging keeps the filters and shows each row once', async () => {
  const { open, runs } = await site([1, 2, 3, 4, 5].flatMap((pr) => flakyOn(pr, [FAILURE])));
  const seen: string[] = [];
  for (let path: string | undefined = '/runs?result=failure&limit=2'; path; ) {
    const { links } = await open(path);
    seen.push(...links.map(({ href }) => href).filter((href) => href.startsWith('/runs/')));
    path = links.find(({ text }) => text === 'Next page')?.href;
  }
  expect(seen).toEqual(
    runs
      .filter((_, index) => index % 2 === 0)
      .map(({ id }) => `/runs/${id}`)
      .reverse(),
  );
});

test.each(['/runs?limit=3', '/failures?limit=2', '/tests?limit=1', '/jobs?limit=2', '/jobs?limit=2&sort=passRate'])(
  'going back from the last page of %s meets the same pages',
  async (first) => {
    const { open } = await site([1, 2, 3, 4, 5].flatMap((pr) => flakyOn(pr, [FAILURE], { job: `pull-widget-${pr}` })));
    const rowsOf = ({ elements }) => elements.find(({ name }) => name === 'tbody').text;
    const pages = [await open(first)];
    while (pages[0].text.includes('Next page')) pages.unshift(await open(pages[0].hrefOf('Next page')));
    const back = [pages[0]];
    while (back[0].text.includes('Previous page')) back.unshift(await open(back[0].hrefOf('Previous page')));
    expect(pages.length).toBeGreaterThan(1);
    expect(back.map(rowsOf)).toEqual(pages.map(rowsOf).reverse());
  },
);

test('a cursor that has shrunk to a key still leads back', async () => {
  const { open, request, runs } = await site([1, 2, 3].flatMap((pr) => flakyOn(pr, [FAILURE])));
  const { items } = await (await request('/v1/runs')).json();
  const cursor = writeCursor('runs', [[Date.parse(items[3].startedAt), Number(items[3].id)], [], 2 ** 40]);
  const before = await open((await open(`/runs?limit=2&cursor=${cursor}`)).hrefOf('Previous page'));
  expect(before.links.map(({ href }) => href).filter((href) => href.startsWith('/runs/'))).toEqual(
    [runs[3], runs[2]].map(({ id }) => `/runs/${id}`),
  );
  expect(before.hrefOf('Previous page')).toBe('/runs?limit=2');
});

test('private data needs the read token on every page', async () => {
  const { request } = await site([], {
    config: testConfig({}, { public: false }),
    env: { FLAKEHOUND_READ_TOKEN: 'sesame' },
  });
  const lists = ['/', '/flakes', '/failures', '/tests', '/jobs', '/runs', '/search', '/api', '/feed.atom'];
  for (const path of [...lists, '/flakes/a', '/tests/1', '/jobs/a', '/runs/1', `/pulls/${REPO}/1`]) {
    expect((await request(path)).status, path).toBe(401);
  }
  expect((await request('/search', posting('x'))).status).toBe(401);
  const allowed = await request('/', { headers: { authorization: `Basic ${btoa(':sesame')}` } });
  expect([allowed.status, allowed.headers.get('cache-control')]).toEqual([200, 'private, no-cache']);
});

test("no page's count of queries grows with its rows", async () => {
  const specs = (words: string[]) =>
    words.map((word) => ({ name: `Widget should ${word}`, message: `it did not ${word}` }));
  const { open, context } = await site([
    ...flakyOn(1, [FAILURE]),
    ...flakyOn(2, [FAILURE]),
    { pr: 9, failed: [FAILURE] },
  ]);
  const flake = (await open('/')).hrefOf(SPEC);
  const paths = ['/', '/flakes', '/failures', '/tests', '/jobs', '/runs', '/search?q=widget', '/jobs/pull-widget-e2e'];
  paths.push(flake, (await open(flake)).hrefOf("This test's history"), `/pulls/${REPO}/9`);
  const queries = vi.spyOn(context.db._.session, 'prepareQuery');
  async function countQueries() {
    const counts: Record<string, number> = {};
    for (const path of paths) {
      queries.mockClear();
      expect((await open(path)).status).toBe(200);
      counts[path] = queries.mock.calls.length;
    }
    return counts;
  }
  const few = await countQueries();
  const more = ['hum', 'whirr', 'click'].flatMap((word, index) => [
    ...flakyOn(3 + index, [FAILURE, ...specs([word])]),
    { pr: 9, job: `pull-widget-${word}`, failed: specs([word]) },
  ]);
  await seedRuns(context, more);
  await judgeDirty(context, REPO);
  for (const [path, many] of Object.entries(await countQueries())) expect(many, path).toBeLessThanOrEqual(few[path]);
  expect(Math.min(...Object.values(few))).toBeGreaterThan(0);
  queries.mockRestore();
});

test('the reference has every route of the OpenAPI document, and no dead anchor', async () => {
  const { open, request } = await site();
  const page = await open('/api');
  const { paths } = await (await request('/openapi.json')).json();
  for (const [path, methods] of Object.entries<object>(paths)) {
    for (const method of Object.keys(methods)) expect(page.text).toContain(`${method.toUpperCase()} ${path}`);
  }
  const ids = page.elements.map(({ attributes }) => `#${attributes.id}`);
  expect(page.links.filter(({ href }) => href.startsWith('#') && !ids.includes(href))).toEqual([]);
});
