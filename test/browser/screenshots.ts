// Redraws the pictures in docs/images from the demo's runs.
import { fileURLToPath } from 'node:url';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { replayDemo } from '../demo/replay.js';
import { createTestDatabase } from '../support/database.js';
import { launchChromium } from './chromium.js';
import { serveSite } from './site.js';

const ISSUE_STYLE = `
  body { font: 14px/1.5 Inter, sans-serif; color: #1f2328; margin: 20px 24px; }
  h1 { font-size: 22px; font-weight: 500; border-bottom: 1px solid #d1d9e0; padding-bottom: 10px; }
  p { white-space: pre-line; } a { color: #0969da; }
  code { font-size: 12px; background: #f0f1f3; border-radius: 4px; padding: 2px 4px; }
  pre { background: #f6f8fa; padding: 12px; } pre code { background: none; padding: 0; }
  table { border-collapse: collapse; } td, th { border: 1px solid #d1d9e0; padding: 4px 12px; }`;

const database = await createTestDatabase();
const demo = await replayDemo(database.db, Date.parse('2026-05-22T08:40:00Z'));
const site = await serveSite(demo);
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

  const [issue] = demo.issues.filter(({ title }) => title.includes('should wait for the snapshot'));
  const options = { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] };
  await page.goto('about:blank');
  await page.setContent(`<style>${ISSUE_STYLE}</style>${micromark(`# ${issue.title}\n${issue.body}`, options)}`);
  await saveDownTo('sub', 'issue');
} finally {
  await browser.close();
  await site.close();
  await database.close();
}
