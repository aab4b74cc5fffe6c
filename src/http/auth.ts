import type { Context as HonoContext, MiddlewareHandler } from 'hono';
import { auth as basicCredentials } from 'hono/utils/basic-auth';
import { timingSafeEqual } from 'hono/utils/buffer';
import { audienceFor } from '../views/privacy.js';
import type { AppEnv } from './app-env.js';
import { problem } from './problem.js';
import { isFromOwner } from './same-machine.js';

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

const HOW_TO_OPEN =
  'Set FLAKEHOUND_READ_TOKEN on the server or, if anyone may see the logs, "public: true" in its configuration.';

/** A browser gives the token as the password of HTTP Basic, under any name. */
async function refusalOfToken(c: HonoContext<AppEnv>, token: string): Promise<Response | null> {
  const given = bearerToken(c) ?? basicCredentials(c.req.raw)?.password;
  if (given && (await timingSafeEqual(token, given))) return null;
  const detail = 'The data is private. Give the read token as a bearer token, or as the password of HTTP Basic.';
  return unauthorized(detail, `${BASIC_CHALLENGE}, ${BEARER_CHALLENGE}`);
}

function refusalOfStranger(c: HonoContext<AppEnv>, audience: 'owner' | 'token'): Response | null {
  if (audience === 'token')
    return unauthorized(`The data is private, or not known to be public. ${HOW_TO_OPEN}`, BEARER_CHALLENGE);
  if (isFromOwner(c.req.raw, c.env.peer)) return null;
  return problem(403, `A local copy of a bucket is shown only on its own machine, at localhost. ${HOW_TO_OPEN}`);
}

/** A read token that is set is always asked for. Without one, the data's audience decides. */
export const requireRead: MiddlewareHandler<AppEnv> = async (c, next) => {
  const { context } = c.env;
  const token = context.env.FLAKEHOUND_READ_TOKEN;
  const audience = token ? 'token' : await audienceFor(context);
  if (audience === 'anyone') return next();
  const refusal = token ? await refusalOfToken(c, token) : refusalOfStranger(c, audience);
  if (refusal) return refusal;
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
