import { Hono } from 'hono';
import { cors } from 'hono/cors';
import type { AppEnv } from '../app-env.js';
import { requireRead } from '../auth.js';

/** Open to other sites as `/v1` is: private data needs its token, which no browser adds by itself across sites. */
export const mcp = new Hono<AppEnv>().all('/mcp', cors({ maxAge: 86_400 }), requireRead, async (c) => {
  // The SDK takes a third of a second to load, and most processes never need it.
  const { answerMcp } = await import('./server.js');
  return answerMcp(c.req.raw, c.env.context);
});
