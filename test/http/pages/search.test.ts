import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { matchText } from '../../../src/views/match-text.js';
import { REPO, testConfig, testContext } from '../../support/context.js';
import { prowRun } from '../../support/prow-runs.js';
import { posting } from './reading.js';
import { FAILURE, flakyOn, logOf, SPEC, useSite } from './site.js';

const site = useSite();

test('takes a PR or a run straight to its page', async () => {
  const { request, runs } = await site(flakyOn(7, [FAILURE]));
  const destination = async (q: string) => {
    const posted = await request('/search', posting(q));
    return (await request(posted.headers.get('location') ?? '')).headers.get('location');
  };
  expect(await destination(' #7 ')).toBe(`/pulls/${REPO}/7`);
  expect(await destination(`https://github.com/${REPO.toUpperCase()}/pull/7/files`)).toBe(`/pulls/${REPO}/7`);
  expect(await destination(runs[1].url)).toBe(`/runs/${runs[1].id}`);
  expect(await destination(runs[0].build)).toBe(`/runs/${runs[0].id}`);
  expect(await destination('https://prow.example.test/job-history/gs/b/pr-logs/directory/pull-widget-e2e')).toBe(
    '/jobs/pull-widget-e2e',
  );
});

test('asks which repository, when several have a PR of that number', async () => {
  const config = testConfig({}, { repos: [{ repo: REPO }, { repo: 'example-org/gadget' }] });
  const { open } = await site([{ pr: 7 }, { pr: 7, repo: 'example-org/gadget', job: 'pull-gadget-e2e' }], { config });
  expect((await open('/search?q=7')).hrefOf('example-org/gadget#7')).toBe('/pulls/example-org/gadget/7');
});

test('says so when a run has not been read', async () => {
  const page = await (await site()).open(`/search?q=${encodeURIComponent(prowRun({}).url)}`);
  expect([page.status, page.text]).toEqual([404, expect.stringContaining('has not been read')]);
});

test('finds an error whose generated names differ, and takes wildcards as text', async () => {
  const { open } = await site(flakyOn(1, [FAILURE]));
  const found = (q: string) => open(`/search?${new URLSearchParams({ q })}`);
  const similar = await found('pod e2e-bb2c4/spinner-77xxz never reached the steady state');
  expect(similar.text).toMatch(new RegExp(`The same error, apart from.*${SPEC}`));
  for (const q of ['%', 'W_dget', "'", 'a\0b', '404']) expect((await found(q)).heading, q).toBe('Not seen before');
});

test('tells the known failures of a pasted log from the new, with its line ends or without', async () => {
  const { open } = await site(flakyOn(1, [FAILURE]));
  const log = logOf({ failed: [FAILURE, { name: 'Gear should mesh', message: 'a tooth is missing' }] });
  for (const lineEnd of ['\r\n', ' ']) {
    const page = await open('/search', posting(log.replaceAll('\n', lineEnd)));
    expect(page.heading).toBe('2 failures: 1 seen before, 1 new');
    expect(page.hrefOf(SPEC)).toMatch(/^\/flakes\/\w+$/);
  }
});

test('finds an error of several lines, however its lines were joined', async () => {
  const { open, request } = await site(flakyOn(1, [FAILURE]));
  expect((await open('/search', posting(FAILURE.message.replace('\n', '\r\n')))).text).toContain(SPEC);
  const { items } = await (await request(`/v1/flakes?q=${FAILURE.message.replace('\n', '  ')}`)).json();
  expect(items).toMatchObject([{ title: SPEC }]);
  expect((await (await request('/v1/flakes?q=never steady')).json()).items).toEqual([]);
});

test('text copied from one of our issues finds what it quotes', async () => {
  const failure = { name: 'Widget ABC-123 mails @owner', message: 'no answer from @owner about ABC-123' };
  const { open, request } = await site(flakyOn(1, [failure]));
  const copied = (text: string) => text.replaceAll('@', '@\u200b').replaceAll('ABC', 'ABC\u200b');
  for (const q of [failure.name, failure.message].map(copied)) {
    expect((await (await request(`/v1/failures?${new URLSearchParams({ q })}`)).json()).items).toHaveLength(1);
  }
  const log = copied(logOf({ failed: [failure] }));
  expect((await open('/search', posting(log))).heading).toBe('This failure has been seen before');
});

test('a match by name alone is called weak', async () => {
  const { open } = await site(flakyOn(1, [FAILURE]));
  const page = await open('/search', posting(`Summarizing 1 Failure:\n  [FAIL] [It] ${SPEC}\n`));
  expect([page.heading, page.text]).toEqual([
    expect.stringContaining('perhaps'),
    expect.stringContaining('weak match'),
  ]);
});

test('a source line finds the flakes that fail there, and none at a line or file that only looks like it', async () => {
  const at = (location: string) => ({
    name: `Widget at ${location.replace(/\W/g, ' ')}`,
    message: 'it sank',
    location,
  });
  const specs = ['test/dock_test.go:41', 'test/dock_test.go:410', 'test/dry_dock_test.go:41'].map(at);
  const { request } = await site(specs.map((spec) => ({ failed: [spec] })));
  for (const q of ['dock_test.go:41', 'test/dock_test.go:41', '/home/prow/widget/test/dock_test.go:41']) {
    const { items } = await (await request(`/v1/failures?q=${q}`)).json();
    expect(items, q).toMatchObject([{ name: specs[0].name }]);
  }
});

test('text is found behind thousands of newer failures, whether or not an index can help', async () => {
  const old = { name: 'Gear reaches the API', message: 'dial 10.96.0.1: 9% ok, but never reached it' };
  const { context, request, runs } = await site([{ failed: [old] }, { failed: [FAILURE] }]);
  // The old flake's latest failure does not have the text either.
  await context.db.execute(sql`
    insert into failures (run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, message)
    select run_id, repo_id, test_id, flake_id, fingerprint, status, started_at + interval '1 hour',
      case when run_id = ${runs[1].id} then message else 'other' end
    from failures, generate_series(1, 3100) as copy where run_id = ${runs[1].id} or copy = 1
    order by run_id desc`);
  await context.db.execute(sql`update failures set message = message || '.' where message like 'dial%'`);
  const found = async (list: string, q: string) =>
    (await (await request(`/v1/${list}?${new URLSearchParams({ q })}`)).json()).items;
  for (const q of ['10.96.0.1', '9%', 'ok']) {
    expect(await found('failures', q), q).toMatchObject([{ name: old.name }]);
    expect(await found('flakes', q), q).toHaveLength(1);
  }
  expect(await found('flakes', 'never reached')).toHaveLength(2);
});

test('a name that is not known is an error that names it', async () => {
  const { open } = await site(flakyOn(1, [FAILURE]));
  for (const q of ['#99', `https://github.com/${REPO}/pull/99`, `https://github.com/${REPO}/issues/99`]) {
    const page = await open(`/search?${new URLSearchParams({ q })}`);
    expect([page.status, page.text], q).toEqual([404, expect.stringContaining('99')]);
  }
  expect((await open('/search?q=nope/nope%231')).text).toContain('nope/nope is not in the configuration');
});

test('a huge paste is cut, says so, and lets other work run while it is read', async () => {
  const { request } = await site();
  const body = Array.from({ length: 100_000 }, (_, index) => `--- FAIL: T${index}\n`).join('');
  const match = await (await request('/v1/extract', { method: 'POST', body })).json();
  expect(match).toMatchObject({ incomplete: true, counts: { failed: 5000 } });
  expect(match.warnings.join()).toContain('the rest of it was not read');

  let turns = 0;
  let timer = setImmediate(function count() {
    turns++;
    timer = setImmediate(count);
  });
  await matchText(
    testContext({ db: {} as never, config: { ...testConfig(), repos: [] } }),
    'a line\n'.repeat(100_000),
    REPO,
  ).finally(() => clearImmediate(timer));
  expect(turns).toBeGreaterThan(10);
});

test('finds the flake of a failure that was pasted without its name, by its place and message', async () => {
  const at = (name: string, line: number) => ({ name, location: `test/e2e/dock_test.go:${line}` });
  const { open, request } = await site(flakyOn(1, [at('Dock berths a ferry', 43), at('Dock tows a barge', 90)]));
  const message = 'Timed out after 30.001s.\nExpected\n    <bool>: false\nto be true';
  const paste = (line: number) =>
    `{${message} failed [FAILED] ${message}\nIn [It] at: /go/src/example.com/widget/test/e2e/dock_test.go:${line} @ 05/22/26 10:00:00.1\n}`;
  const extracted = async (body: string) =>
    (await (await request('/v1/extract', { method: 'POST', body })).json()).failures;
  expect(await extracted(paste(43))).toMatchObject([{ name: null, message, flake: { title: 'Dock berths a ferry' } }]);
  expect(await extracted(paste(500))).toMatchObject([{ name: null, flake: null }]);
  const pages = [
    open('/search', posting(paste(43))),
    open(`/search?${new URLSearchParams({ q: paste(43).replace(/\s+/g, ' ') })}`),
  ];
  for (const { heading, text } of await Promise.all(pages)) {
    expect(heading).toBe('This failure has been seen before');
    expect(text.match(/Dock \w+/g)).toEqual(['Dock berths']);
  }
});
