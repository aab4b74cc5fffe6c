import { Hono } from 'hono';
import type { AppEnv } from '../app-env.js';
import { requireRead } from '../auth.js';
import { openToOtherSites } from '../cross-origin.js';

export const mcp = new Hono<AppEnv>().all('/mcp', openToOtherSites({}), requireRead, async (c) => {
  // The SDK takes a third of a second to load, and most processes never need it.
  const { answerMcp } = await import('./server.js');
  return answerMcp(c.req.raw, c.env.context);
});
