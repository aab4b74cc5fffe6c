import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { judgeDirty } from '../../src/tasks/judge.js';
import {
  BUOY,
  CRANE,
  FERRY,
  FERRY_ERROR,
  GATE,
  HORN,
  harbour,
  LOCK,
  TIDE,
  UNFINISHED_PULL,
} from '../http/pages/harbour.js';
import { REPO, testContext } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
import { seedRuns } from '../support/seed.js';
import { launchChromium } from './chromium.js';
import { serveSite } from './site.js';
import { expectUsable, link, mainText, openSite, region, VISITORS } from './visitor.js';

const [, KEYBOARD, PHONE] = VISITORS;

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

const title = (page: Page) => page.getByRole('heading', { level: 1 }).innerText();
const names = (page: Page, section: string) => region(page, section).locator('.name').allInnerTexts();
const status = (page: Page) => page.getByRole('status').innerText();

describe.each([
  { mode: 'draft', ...PHONE },
  { mode: 'file', ...KEYBOARD },
] as const)('in $mode mode, $who', ({ mode, options, follow, search }) => {
  let baseURL: string;
  beforeAll(async () => {
    const database = await createTestDatabase();
    const site = await serveSite(await harbour(database.db, mode));
    baseURL = site.url;
    return () => site.close().then(database.close);
  });
  const visit = () => openSite(browser, { baseURL, ...options });

  async function openFlake(page: Page, { name }: { name: string }) {
    await page.goto('/flakes');
    await page.goto((await link(page, name).getAttribute('href')) ?? '');
  }

  test('a flake that fails with its fix is back, and its chart and runs show that', async () => {
    const page = await visit();
    await follow(page, link(region(page, 'Back after a fix'), FERRY.name));
    expect(await mainText(page)).toContain('The fix did not hold');
    expect(
      await region(page, 'Failures each day')
        .getByRole('img', { name: /Fixed by PR 20 .*Back on/ })
        .count(),
    ).toBe(1);
    expect(await region(page, 'Latest runs by job').locator('.fixed ~ .failed').count()).toBe(1);
    const [latest, earlier] = await region(page, 'Evidence').locator('tbody tr').allInnerTexts();
    expect([latest, earlier]).toEqual([
      expect.stringContaining('has the fix'),
      expect.stringContaining('before the fix'),
    ]);
    await follow(page, link(page, 'Latest run that failed with the fix'));
    expect(await region(page, 'Failures').innerText()).toContain(FERRY_ERROR);
  });

  test('the box finds a known error however it is pasted, and claims no other', async () => {
    const page = await visit();
    for (const [text, { name }] of [
      [FERRY.message.replace('0xc000a1b2c0', '0xc0009999').replaceAll('7x2kq', 'b4zzt'), FERRY],
      [TIDE.message, TIDE],
      [`2026-12-01T08:00:00Z fatal error: ${FERRY_ERROR}`, FERRY],
      ['dock_test.go:41', FERRY],
    ] as const) {
      await search(page, text);
      expect(await names(page, 'Flakes'), text).toEqual([name]);
    }
    await search(page, 'Unexpected error: <*errors.errorString | 0xc111>: no fuel');
    expect([await mainText(page), await page.locator('.name').count()]).toEqual([
      expect.stringContaining('Not known'),
      0,
    ]);
    await search(page, 'the berth of ferry-7x2kq is blocked by a whale');
    expect([await title(page), await names(page, 'Weak matches')]).toEqual(['Not seen before', [FERRY.name]]);
  });

  test("a flake's id, its start and its issue's URL lead to its page", async () => {
    const page = await visit();
    await openFlake(page, FERRY);
    const id = page.url().slice(-16);
    for (const text of [id, id.slice(0, 8), `https://github.com/${REPO}/issues/1`]) {
      await page.goto('/search');
      await search(page, text);
      expect(page.url(), text).toBe(`${baseURL}/flakes/${id}`);
    }
  });

  test('a PR with a running job and an aborted one is not green', async () => {
    const page = await visit();
    await search(page, `#${UNFINISHED_PULL}`);
    expect(await mainText(page)).toMatch(/Cannot tell.*e2e .* is still running.*lint .* ended with no result/s);
    const states = await region(page, "Each job's latest run").locator('.badge').allInnerTexts();
    expect(states).toEqual(['running', 'aborted', 'passed']);
  });

  test('the morning page leaves no live flake out, and a row agrees with the page that it opens', async () => {
    const page = await visit();
    const shown = new Set(await page.locator('.name').allInnerTexts());
    expect(shown).toEqual(new Set([FERRY, TIDE, BUOY, LOCK, GATE, HORN].map(({ name }) => name)));
    expect(await region(page, 'Broken now').innerText()).toContain('fails together with 1 more');
    expect((await region(page, 'Broken now').innerText()).includes('Held for another day')).toBe(mode === 'file');
    const row = region(page, 'Blocking no PR').getByRole('listitem').filter({ hasText: TIDE.name });
    const [figure] = /\d+ of \d+ in 14 days/.exec(await row.innerText()) ?? [];
    await follow(page, link(row, TIDE.name));
    expect(await mainText(page)).toContain(figure);
  });

  test('the offer to file is only as strong as the evidence', async () => {
    const page = await visit();
    for (const [flake, offers, said] of [
      [HORN, ['File this issue'], mode === 'file' ? 'Its issue is held back' : 'It deserves an issue'],
      [BUOY, ['File it anyway'], 'only 1 of the 2'],
      [CRANE, [], 'Still missing: a pass'],
    ] as const) {
      await openFlake(page, flake);
      expect(await page.locator('a[href*="/issues/new"]').allInnerTexts()).toEqual(offers);
      expect(await mainText(page)).toContain(said);
    }
  });

  test('filters show, survive sorting, paging, going back and a reload, and clear one by one', async () => {
    const page = await visit();
    const chips = () => page.locator('.chip').allInnerTexts();
    const submit = () => follow(page, page.getByRole('button', { name: 'Filter' }));
    await page.goto('/flakes?limit=2');
    await page.getByLabel('Branch').selectOption('main');
    await page.getByLabel('Verdict').selectOption('flaky');
    await submit();
    await page.getByLabel('Order').selectOption('First seen');
    await submit();
    await follow(page, link(page, 'Next page'));
    await page.reload();
    expect([await chips(), await status(page)]).toEqual([
      ['Branch: main', 'Verdict: flaky'],
      expect.stringMatching(/^3 flakes match/),
    ]);
    expect(await page.locator('.name').allInnerTexts()).toEqual([TIDE.name]);

    await page.locator('#filter-branch').selectOption('release-1');
    await submit();
    expect(await status(page)).toMatch(/No flakes match .*Branch: release-1.*2 flakes without “Verdict: flaky”/s);
    await page.goBack();
    expect([await page.locator('#filter-branch').inputValue(), await chips()]).toEqual([
      'main',
      ['Branch: main', 'Verdict: flaky'],
    ]);

    await follow(page, link(page, 'Remove Verdict: flaky'));
    expect([await chips(), await page.getByLabel('Order').inputValue()]).toEqual([['Branch: main'], 'firstSeen']);
    await follow(page, link(page, 'Clear the filters'));
    expect([await chips(), await status(page)]).toEqual([[], expect.stringMatching(/^7 flakes;/)]);
  });

  test('a bad value keeps the form, and is explained beside its field', async () => {
    const page = await visit();
    const submit = () => follow(page, page.getByRole('button', { name: 'Filter' }));
    const since = page.getByLabel('Since');
    await follow(page, link(page.getByRole('navigation', { name: 'Main' }), 'Failures'));
    await page.getByLabel('Job', { exact: true }).selectOption('pull-widget-e2e');
    await page.getByLabel('PR', { exact: true }).fill('#11');
    await since.fill('last tuesday');
    await submit();
    const remark = page.locator(`#${await since.getAttribute('aria-describedby')}`);
    expect([await since.inputValue(), await remark.innerText(), await page.getByRole('table').count()]).toEqual([
      'last tuesday',
      expect.stringMatching(/^Must be a date/),
      0,
    ]);
    await since.fill('2 Mar 10:13 UTC');
    await submit();
    expect(await status(page)).toMatch(/^1 failure matches/);
    await follow(page, link(page, 'Its skip list'));
    expect([await title(page), await page.getByLabel('Job', { exact: true }).inputValue()]).toEqual([
      'Quarantine',
      'pull-widget-e2e',
    ]);
    await page.goto('/flakes?verdcit=broken');
    expect(await page.getByRole('note').innerText()).toMatch(/no filter “verdcit”.*It takes .*verdict/);
  });

  test('jobs sort by pass rate, and page both ways', async () => {
    const page = await visit();
    const rates = async () =>
      (await page.locator('.figure b').allInnerTexts()).map((text) => Number.parseInt(text, 10));
    await page.goto('/jobs?limit=3');
    await page.getByLabel('Order').selectOption('Pass rate');
    await follow(page, page.getByRole('button', { name: 'Filter' }));
    const first = await rates();
    await follow(page, link(page, 'Next page'));
    const both = [...first, ...(await rates())];
    expect(both).toEqual(both.toSorted((a, b) => a - b));
    expect(both[0]).toBeLessThan(both[5]);
    await follow(page, link(page, 'Previous page'));
    expect(await rates()).toEqual(first);
  });

  test('the release answer heads its page, and each reason leads to its evidence', async () => {
    const page = await visit();
    await page.goto('/report?branch=main');
    expect(await title(page)).toMatch(/^Not healthy/);
    expect(await page.locator('main > :first-child h1').count()).toBe(1);
    const reasons = page.getByRole('list', { name: 'Reasons' });
    expect(await reasons.locator('li:not(:has(a))').count()).toBe(0);
    await follow(page, link(reasons, `Broken on main: ${HORN.name}`));
    expect(await title(page)).toBe(HORN.name);
  });

  test.runIf(options === PHONE.options)('these pages are accessible, and fit', async () => {
    const page = await visit();
    for (const address of [
      '/flakes?branch=main&verdict=resolved',
      '/runs?since=soon&job=nope&jbo=x&limit=0',
      '/report',
      '/search?q=the berth is blocked by a whale',
    ]) {
      await page.goto(address);
      await expectUsable(page, address);
    }
    await openFlake(page, GATE);
    expect(await names(page, 'Fails together with')).toEqual([LOCK.name]);
    await expectUsable(page, GATE.name);
  });
});

test('the feed is well-formed Atom, in which markup from a log stays text', async () => {
  const name = 'Horn <script>alert(1)</script> ]]> &amp; "sounds" \uffff';
  const database = await createTestDatabase();
  const context = testContext({ db: database.db });
  const site = await serveSite(context);
  onTestFinished(() => site.close().then(database.close));
  const broken = ['a', 'b', 'c', 'd'].map((base) => ({ base, failed: [{ name, message: '<b>no</b> air' }] }));
  const runs = [{ base: 'good', passed: [name] }, ...broken];
  await seedRuns(
    context,
    runs.map((run, hour) => ({ ...run, startedAt: Date.now() - (9 - hour) * 3_600_000 })),
  );
  await judgeDirty(context, REPO);
  const page = await openSite(browser, { baseURL: site.url });
  const address = await page.locator('link[type="application/atom+xml"]').getAttribute('href');
  const xml = await (await page.request.get(address ?? '')).text();
  const elements = await page.evaluate((text) => {
    const feed = new DOMParser().parseFromString(text, 'application/xml');
    return [...feed.querySelectorAll('parsererror, entry *')].map((each) => [each.localName, each.textContent]);
  }, xml);
  expect(elements).toEqual([
    ['id', expect.stringMatching(/^urn:flakehound:[\w%:.-]+$/)],
    ['title', `Broken on main: ${name.slice(0, -1)}`],
    ['updated', expect.stringMatching(/^\d{4}-.*Z$/)],
    ['category', ''],
    ['link', ''],
    ['content', expect.stringContaining('<b>no</b> air')],
  ]);
});
