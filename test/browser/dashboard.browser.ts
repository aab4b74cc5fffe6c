import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { REPO } from '../../src/demo/project.js';
import { sampleHistory } from '../../src/demo/sample-history.js';
import { PULL_WITH_BOTH } from '../../src/demo/troubles.js';
import { replayDemo } from '../demo/replay.js';
import { testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { launchChromium } from './chromium.js';
import { serveSite } from './site.js';
import { byPointer, DESKTOP, expectUsable, link, mainText, openSite, PHONE, region, VISITORS } from './visitor.js';

const NOW = Date.now();
const WORST = 'Restore should wait for the snapshot before mounting the volume';

const failedLog = sampleHistory(NOW)
  .runs.flatMap(({ objects }) => objects)
  .findLast(([path, content]) => path.endsWith('build-log.txt') && content.includes('is stuck'))?.[1] as string;

let browser: Browser;
let demoUrl: string;
let emptyUrl: string;
const closers: (() => Promise<void>)[] = [];

beforeAll(async () => {
  const [filled, empty] = [await createTestDatabase(), await createTestDatabase()];
  closers.push(filled.close, empty.close);
  const sites = [await serveSite(await replayDemo(filled.db, NOW)), await serveSite(testContext({ db: empty.db }))];
  [demoUrl, emptyUrl] = sites.map(({ url }) => url);
  browser = await launchChromium();
  closers.unshift(() => browser.close(), ...sites.map(({ close }) => close));
});

afterAll(async () => {
  for (const close of closers) await close();
});

const visit = (options: BrowserContextOptions = {}) => openSite(browser, { baseURL: demoUrl, ...options });

describe.each(VISITORS)('$who', ({ options, follow, search }) => {
  test('what is new this morning?', async () => {
    const page = await visit(options);
    expect(await mainText(page)).toMatch(/Newest run started \d+ min ago/);
    expect(await region(page, 'Broken now').innerText()).toContain('should convert stored v1alpha1 backups');
    expect(await region(page, 'New').getByRole('img', { name: 'Failures a day' }).count()).toBe(1);

    await follow(page, link(region(page, 'New'), 'TestBandwidthLimit'));
    expect(await region(page, 'Evidence').innerText()).toContain('The same commit passed');
    expect(await link(page, 'uploader_test.go').getAttribute('href')).toMatch(
      /\/blob\/\w{40}\/pkg\/uploader\/.*#L\d+$/,
    );
    const form = new URL((await link(page, 'File this issue').getAttribute('href')) ?? '');
    expect(form.pathname).toBe(`/${REPO}/issues/new`);
    expect(form.searchParams.get('title')).toContain('TestBandwidthLimit');
    expect(form.searchParams.get('body')).toContain('the limiter let a second burst through');
  });

  test("is my PR's failure mine?", async () => {
    const page = await visit(options);
    await search(page, `https://github.com/${REPO}/pull/${PULL_WITH_BOTH}`);
    const [unit, e2e] = ['pull-tugboat-unit-main', 'pull-tugboat-e2e-main-1-34'].map((job) => region(page, job));
    expect(await unit.innerText()).toMatch(/It needs a look.*New.*TestKeepWeekly/s);
    expect(await e2e.innerText()).toMatch(new RegExp(`A rerun should pass.*Known flake.*${WORST}`, 's'));
    expect(await page.locator('pre').innerText()).toBe('/test pull-tugboat-e2e-main-1-34');

    await follow(page, link(unit, 'pull-tugboat-unit-main'));
    expect(await region(page, 'Failures').innerText()).toContain('kept 3 weekly snapshots, want 4');
  });

  test('have we seen this error?', async () => {
    const page = await visit(options);
    await search(page, 'pod e2e-zzzz9/reader-2b4xz is stuck: volume snapshot is not ready to use');
    await follow(page, link(region(page, 'Flakes'), WORST));
    expect(await region(page, 'Latest failure').innerText()).toContain('Waiting for the reader pod');

    await search(page, failedLog);
    expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe('This failure has been seen before');
    expect(await link(page, WORST).count()).toBe(1);
  });

  test.each([
    ['Gone quiet', 'should skip ticks while paused', 'The fix worked'],
    ['Back after a fix', 'should resume an upload', 'The fix did not hold'],
    ['Needs a backport', 'should release its lock', 'still fails on release-0.8'],
  ])('did the fix work? %s', async (section, name, answer) => {
    const page = await visit(options);
    await follow(page, link(region(page, section), name));
    expect(await mainText(page)).toContain(answer);
    expect(await region(page, 'Failures each day').getByRole('img', { name: 'Fixed by PR' }).count()).toBe(1);
  });
});

test('a list is narrowed by its form, and paged', async () => {
  const page = await visit({ javaScriptEnabled: false });
  await page.goto('/runs');
  await page.getByLabel('Result').selectOption('passed');
  await byPointer.follow(page, page.getByRole('button', { name: 'Filter' }));
  await byPointer.follow(page, link(page, 'Next page'));
  expect(await page.getByRole('combobox', { name: 'Result' }).inputValue()).toBe('success');
  expect(new Set(await page.locator('td .badge').allInnerTexts())).toEqual(new Set(['passed']));
});

/** Shows each kind of page in turn, and yields its name. */
async function* everyPage(page: Page) {
  const lists = ['/', '/flakes', '/failures', '/tests', '/jobs', '/runs', '/search', '/search?q=snapshot', '/api'];
  const details = ['/jobs/pull-tugboat-e2e-main-1-35', `/pulls/${REPO}/${PULL_WITH_BOTH}`];
  for (const address of [...lists, ...details, '/runs?since=soon', emptyUrl]) {
    await page.goto(address);
    yield address;
  }
  for (const name of ['TestBandwidthLimit', 'should convert stored', 'should resume an upload']) {
    await page.goto('/');
    await byPointer.follow(page, link(page, name));
    yield name;
  }
  await byPointer.follow(page, link(page, "This test's history"));
  yield 'a test';
  await byPointer.follow(page, link(region(page, 'Latest executions by job'), 'UTC: failed'));
  yield 'a run';
  await byPointer.search(page, failedLog);
  yield 'a pasted log';
}

test.each([
  { colorScheme: 'light', viewport: DESKTOP },
  { colorScheme: 'dark', viewport: DESKTOP },
  { colorScheme: 'light', viewport: PHONE },
] as const)(
  'every page is accessible and fits: $colorScheme, $viewport.width px',
  { timeout: 600_000 },
  async (options) => {
    const page = await visit(options);
    for await (const name of everyPage(page)) {
      await expectUsable(page, name);
    }
  },
);
