import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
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
import { REPO } from '../support/context.js';
import { createTestDatabase } from '../support/database.js';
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

  test.runIf(options === PHONE.options)('these pages are accessible, and fit', async () => {
    const page = await visit();
    for (const address of ['/flakes?branch=main&verdict=resolved', '/search?q=the berth is blocked by a whale']) {
      await page.goto(address);
      await expectUsable(page, address);
    }
    await openFlake(page, GATE);
    expect(await names(page, 'Fails together with')).toEqual([LOCK.name]);
    await expectUsable(page, GATE.name);
  });
});
