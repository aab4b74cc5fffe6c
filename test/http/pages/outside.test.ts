import { expect, test } from 'vitest';
import { perform } from '../../../src/tasks/perform.js';
import { testApp } from '../../support/app.js';
import { REPO, testConfig } from '../../support/context.js';
import { memoryBucket } from '../../support/memory-bucket.js';
import { prowRun } from '../../support/prow-runs.js';
import { FAILURE, flakyOn, SPEC, useSite } from './site.js';

const site = useSite();

test('a run that is posted is accepted, read, and then shown on the page that the answer named', async () => {
  const [bucket, run] = [memoryBucket(), prowRun({ pr: 5, failed: [FAILURE] })];
  bucket.put(run.objects);
  const { context, open } = await site([], { bucket, env: { FLAKEHOUND_TOKEN: 'write' } });
  const { request, queue } = testApp(context);
  const headers = { authorization: 'Bearer write' };
  const response = await request('/v1/runs', { method: 'POST', headers, body: JSON.stringify({ url: run.url }) });
  const path = new URL((await response.json()).links.page).pathname;
  expect([response.status, (await open(path)).text]).toEqual([202, expect.stringContaining('Not read yet')]);

  await perform(context, queue, queue.sent[0].work);
  const page = await open(path);
  expect(page.text).toMatch(new RegExp(`failed.*${SPEC}.*never reached the steady state`));
  expect((await open(page.hrefOf('PR 5'))).text).toContain('1 failure, 1 of them new');
});

async function formOf({ open, request }: Awaited<ReturnType<typeof site>>) {
  const path = (await open('/flakes')).links.find(({ href }) => /^\/flakes\/\w+$/.test(href))?.href ?? '';
  const url = new URL((await open(path)).hrefOf('File this issue'));
  const { draft } = await (await request(`/v1${path}`)).json();
  return { url, path, draft, ...Object.fromEntries(url.searchParams) };
}

test("GitHub's form gets the draft's title and body, the labels and a link back, in the repo's tracker", async () => {
  const issues = { repo: 'example-org/tracker', labels: ['kind/flake', 'ci'] };
  const config = testConfig({ issues }, { dashboard_url: 'https://flakes.example.test' });
  const served = await site(
    [1, 2].flatMap((pr) => flakyOn(pr, [FAILURE])),
    { config },
  );
  const { url, path, draft, title, body } = await formOf(served);
  expect([`${url.origin}${url.pathname}`, title]).toEqual([
    'https://github.com/example-org/tracker/issues/new',
    draft.title,
  ]);
  for (const line of draft.body.split('\n').filter((each) => !/^<(!--|sub>)/.test(each))) expect(body).toContain(line);
  expect(body).not.toContain('<!-- flakehound');
  expect(body).toContain(`(https://flakes.example.test${path})\n\n/kind flake\n/label ci`);

  served.context.config = testConfig(
    {},
    { prow: undefined, repos: [{ repo: REPO, issues, actions: { workflows: ['e2e.yml'] } }] },
  );
  expect(await formOf(served)).toMatchObject({ labels: 'kind/flake,ci', body: expect.not.stringContaining('/kind') });
});

test("a breakage's long draft is cut to fit a URL, and keeps its error and its own labels", async () => {
  const failure = { name: `Widget ${'größe '.repeat(40)}fits`, message: `the hull cracked\n${'船体 '.repeat(900)}` };
  const runs = [...Array(3).fill({ passed: [failure.name] }), ...Array(12).fill({ failed: [failure] })];
  const { url, draft, title, body } = await formOf(await site(runs));
  expect(encodeURIComponent(draft.body).length).toBeGreaterThan(8000);
  expect([url.href.length < 8000, title]).toEqual([true, draft.title]);
  expect(body).toMatch(/the hull cracked.*\n\/kind failing-test$/s);
});
