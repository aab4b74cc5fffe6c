import type { Context as HonoContext, MiddlewareHandler } from 'hono';
import { auth as basicCredentials } from 'hono/utils/basic-auth';
import { timingSafeEqual } from 'hono/utils/buffer';
import { isPublic } from '../config/environment.js';
import type { AppEnv } from './app-env.js';
import { problem } from './problem.js';

const BEARER_CHALLENGE = 'Bearer realm="Flakehound"';
const BASIC_CHALLENGE = 'Basic realm="Flakehound", charset="UTF-8"';

function bearerToken(c: HonoContext<AppEnv>): string | undefined {
  return /^Bearer +(.+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
}

function unauthorized(detail: string, challenge: string): Response {
  const response = problem(401, detail);
  response.headers.set('www-authenticate', challenge);
  return response;
}

/** Lets everyone through to public data. A browser gives the token as the password of HTTP Basic, under any name. */
export const requireRead: MiddlewareHandler<AppEnv> = async (c, next) => {
  const { config, env } = c.env.context;
  if (isPublic(config, env)) return next();
  if (!env.FLAKEHOUND_READ_TOKEN) {
    return unauthorized('The data is private, and FLAKEHOUND_READ_TOKEN is not set on the server.', BEARER_CHALLENGE);
  }
  const given = bearerToken(c) ?? basicCredentials(c.req.raw)?.password;
  if (!given || !(await timingSafeEqual(env.FLAKEHOUND_READ_TOKEN, given))) {
    const detail = 'The data is private. Give the read token as a bearer token, or as the password of HTTP Basic.';
    return unauthorized(detail, `${BASIC_CHALLENGE}, ${BEARER_CHALLENGE}`);
  }
  await next();
  c.header('cache-control', 'private, no-cache');
};

/** Bearer only: a browser would send Basic credentials along with a form that another site posts. */
export const requireWrite: MiddlewareHandler<AppEnv> = async (c, next) => {
  const token = c.env.context.env.FLAKEHOUND_TOKEN;
  if (!token) return unauthorized('Writes are off: FLAKEHOUND_TOKEN is not set on the server.', BEARER_CHALLENGE);
  const given = bearerToken(c);
  if (!given || !(await timingSafeEqual(token, given))) {
    return unauthorized('Give the write token as a bearer token.', BEARER_CHALLENGE);
  }
  await next();
};
