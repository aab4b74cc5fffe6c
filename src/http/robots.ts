import { Hono } from 'hono';
import { FEED_PATH } from './pages/paths.js';

/** Filters and cursors make endless addresses, each of which costs queries, and the pages quote whatever a PR logged. */
const RULES = `User-agent: *\nAllow: ${FEED_PATH}\nDisallow: /\n`;

export const robots = new Hono().get('/robots.txt', (c) =>
  c.text(RULES, 200, { 'cache-control': 'public, max-age=86400' }),
);
