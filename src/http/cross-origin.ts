import type { MiddlewareHandler } from 'hono';
import { cors } from 'hono/cors';
import { configuredAudience } from '../config/audience.js';
import type { AppEnv } from './app-env.js';

/**
 * Lets other sites' scripts ask. No browser adds the read token for them, so they get only what is public. A local
 * copy has no token to keep them out, and invites nobody.
 */
export function openToOtherSites(options: Parameters<typeof cors>[0]): MiddlewareHandler<AppEnv> {
  const invite = cors({ ...options, maxAge: 86_400 });
  return (c, next) => {
    const { config, env } = c.env.context;
    return !env.FLAKEHOUND_READ_TOKEN && configuredAudience(config, env) === 'owner' ? next() : invite(c, next);
  };
}
