import { OpenAPIHono } from '@hono/zod-openapi';
import type { Context as HonoContext, MiddlewareHandler } from 'hono';
import { except } from 'hono/combine';
import { etag, RETAINED_304_HEADERS } from 'hono/etag';
import type { AppEnv } from '../app-env.js';
import { openToOtherSites } from '../cross-origin.js';
import { answers } from './answers.js';
import { collections } from './collections.js';
import { explanations } from './explanations.js';
import { questions } from './questions.js';
import { submitRun } from './submit-run.js';

export const api = new OpenAPIHono<AppEnv>();

const crossOrigin = openToOtherSites({
  allowMethods: ['GET', 'HEAD', 'POST'],
  allowHeaders: ['authorization', 'content-type', 'if-none-match'],
  exposeHeaders: ['etag'],
});

function isWrite({ req }: HonoContext): boolean {
  const method = req.method === 'OPTIONS' ? req.header('access-control-request-method') : req.method;
  return method === 'POST' && req.path === '/v1/runs';
}

/** A browser needs the CORS headers on a 304 too. */
const tagged = etag({
  retainedHeaders: [...RETAINED_304_HEADERS, 'access-control-allow-origin', 'access-control-expose-headers'],
});

/** A cache may keep an answer, but must ask with its ETag before each use. */
const revalidated: MiddlewareHandler = async (c, next) => {
  await next();
  if (!c.res.headers.has('cache-control')) c.header('cache-control', 'no-cache');
  c.header('x-content-type-options', 'nosniff');
};

for (const path of ['/v1/*', '/openapi.json']) {
  api.use(path, except(isWrite, crossOrigin), revalidated, tagged);
}
for (const add of [...collections, ...explanations, submitRun, ...questions, ...answers]) add(api);

const SECURITY_SCHEMES = {
  readToken: {
    type: 'http',
    scheme: 'bearer',
    description: 'FLAKEHOUND_READ_TOKEN. Needed when it is set on the server.',
  },
  readPassword: { type: 'http', scheme: 'basic', description: 'The read token as the password, under any name.' },
  writeToken: { type: 'http', scheme: 'bearer', description: 'FLAKEHOUND_TOKEN.' },
} as const;
for (const [name, scheme] of Object.entries(SECURITY_SCHEMES)) {
  api.openAPIRegistry.registerComponent('securitySchemes', name, scheme);
}

type ApiDocument = ReturnType<typeof api.getOpenAPI31Document>;
let document: ApiDocument | undefined;

/** Built at first use, which keeps it out of a Worker's start-up time. */
export function apiDocument(): ApiDocument {
  document ??= api.getOpenAPI31Document({
    openapi: '3.1.0',
    info: {
      title: 'Flakehound',
      version: '1',
      description:
        "The flakes, failures, tests, jobs and runs of a project's Prow jobs. " +
        'Ids and cursors are opaque. Fields may be added, and enumerations may grow.',
      license: { name: 'Apache-2.0' },
    },
  });
  return document;
}

api.get('/openapi.json', (c) => c.json(apiDocument() as object));
