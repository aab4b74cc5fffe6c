import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };

/** Opens the morning page. The test fails if a page asks another host for anything, or breaks its own policy. */
export async function openSite(browser: Browser, options: BrowserContextOptions) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('request', (request) => new URL(request.url()).hostname === '127.0.0.1' || faults.push(request.url()));
  page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto('/');
  return page;
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name }).first();
export const mainText = (page: Page) => page.getByRole('main').innerText();

async function tabTo(page: Page, target: Locator) {
  const focused = target.and(page.locator(':focus'));
  for (let presses = 0; presses < 100 && (await focused.count()) === 0; presses++) await page.keyboard.press('Tab');
  expect(await focused.count()).toBe(1);
}

async function navigating(page: Page, action: () => Promise<void>) {
  await Promise.all([page.waitForEvent('load'), action()]);
}

export const byPointer = {
  follow: (page: Page, target: Locator) => navigating(page, () => target.click()),
  async search(page: Page, text: string) {
    await page.getByRole('searchbox').click({ clickCount: 3 });
    await page.keyboard.insertText(text);
    await navigating(page, () => page.getByRole('button', { name: 'Search' }).click());
  },
};

const byKeyboard = {
  async follow(page: Page, target: Locator) {
    await tabTo(page, target);
    await navigating(page, () => page.keyboard.press('Enter'));
  },
  async search(page: Page, text: string) {
    await tabTo(page, page.getByRole('searchbox'));
    await page.keyboard.insertText(text);
    await navigating(page, () => page.keyboard.press('Enter'));
  },
};

export const VISITORS = [
  { who: 'with a mouse', options: {}, ...byPointer },
  { who: 'by keyboard, without JavaScript', options: { javaScriptEnabled: false }, ...byKeyboard },
  { who: 'on a phone', options: { viewport: PHONE, isMobile: true }, ...byPointer },
];

/** It breaks no rule of axe-core, and needs no scrolling sideways. */
export async function expectUsable(page: Page, name: string) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  expect.soft(faults, name).toEqual([]);
  expect.soft(await page.evaluate('document.documentElement.scrollWidth'), name).toBe(page.viewportSize()?.width);
}
