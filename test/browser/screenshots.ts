// Redraws the pictures in docs/images from the demo's runs.
import { fileURLToPath } from 'node:url';
import { replayDemoWithIssues } from '../demo/replay.js';
import { createTestDatabase } from '../support/database.js';
import { launchChromium } from './chromium.js';
import { serveSite } from './site.js';

const database = await createTestDatabase();
const site = await serveSite(await replayDemoWithIssues(database.db, Date.parse('2026-05-22T08:40:00Z')));
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 1200 } });
  async function saveDownTo(selector: string, name: string) {
    const box = await page.locator(selector).boundingBox();
    if (!box) throw new Error(`the page has no ${selector}`);
    const path = fileURLToPath(new URL(`../../docs/images/${name}.png`, import.meta.url));
    await page.screenshot({ path, clip: { x: 0, y: 0, width: 1200, height: box.y + box.height + 20 } });
  }
  await page.goto(site.url);
  await saveDownTo('#needsBackport', 'morning');
  await page.goto(`${site.url}${await page.locator('#recurred .name').first().getAttribute('href')}`);
  await saveDownTo('.history', 'flake');
} finally {
  await browser.close();
  await site.close();
  await database.close();
}
