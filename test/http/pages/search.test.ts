import { expect, test } from 'vitest';
import { REPO, testConfig } from '../../support/context.js';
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
  expect([similar.heading, similar.text]).toEqual(['“never reached the steady state”', expect.stringContaining(SPEC)]);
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

test('searches for the error in several lines that are no log', async () => {
  const { open } = await site(flakyOn(1, [FAILURE]));
  expect((await open('/search', posting(FAILURE.message))).text).toMatch(new RegExp(`holds no test output.*${SPEC}`));
});
