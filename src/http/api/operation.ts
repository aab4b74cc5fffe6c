import type { OpenAPIHono, RouteConfig } from '@hono/zod-openapi';
import type { Context as HonoContext, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import type { Context } from '../../context.js';
import type { AppEnv } from '../app-env.js';
import { requireRead, requireWrite } from '../auth.js';
import { problem } from '../problem.js';
import { parseParameters, parseQuery } from './parameters.js';
import type { Site } from './present.js';
import { problemDocument } from './schemas/basics.js';

type Call<Path, Query> = { context: Context; site: Site; path: Path; query: Query; c: HonoContext<AppEnv> };

/** A route, said once: its schemas check the request, write the response and describe both. */
type Operation<Path extends z.ZodObject, Query extends z.ZodObject, Result extends z.ZodType> = {
  id: string;
  tag: string;
  summary: string;
  description?: string;
  path: string;
  pathParameters?: Path;
  query?: Query;
  /** Makes it a POST. The handler reads the body, so that `curl -d` works whatever type it declares. */
  body?: { mediaType: string; schema: z.ZodType; maxBytes: number };
  /** A write needs the write token, and is only accepted: the work follows. */
  writes?: true;
  result: Result;
  answer: (call: Call<z.output<Path>, z.output<Query>>) => Promise<z.output<Result>>;
};

export type AddOperation = (api: OpenAPIHono<AppEnv>) => void;

const NO_PARAMETERS = z.strictObject({});

function siteOf(c: HonoContext<AppEnv>): Site {
  const { config, sources } = c.env.context;
  return { base: config.dashboard_url ?? new URL(c.req.url).origin, sources };
}

function limitBody(maxBytes: number): MiddlewareHandler {
  const onError = (): Response => problem(413, `body: must be at most ${maxBytes} bytes long`, { parameter: 'body' });
  return bodyLimit({ maxSize: maxBytes, onError });
}

function describe(spec: Omit<Operation<z.ZodObject, z.ZodObject, z.ZodType>, 'answer'>): RouteConfig {
  const { id, tag, summary, description, path, pathParameters, query, body, writes, result } = spec;
  const refused = (why: string) => ({
    description: why,
    content: { 'application/problem+json': { schema: problemDocument } },
  });
  const content = { 'application/json': { schema: result } };
  return {
    method: body ? 'post' : 'get',
    path,
    operationId: id,
    tags: [tag],
    summary,
    description,
    security: writes ? [{ writeToken: [] }] : [{}, { readToken: [] }, { readPassword: [] }],
    request: {
      params: pathParameters,
      query,
      body: body && { required: true, content: { [body.mediaType]: { schema: body.schema } } },
    },
    responses: {
      ...(writes ? { 202: { description: 'Accepted.', content } } : { 200: { description: 'The answer.', content } }),
      ...(body ? { 413: refused('The body is too large.') } : { 304: { description: 'The ETag still holds.' } }),
      400: refused('A parameter is at fault.'),
      401: refused('The token is missing or wrong.'),
      ...(writes ? {} : { 403: refused('The data is a local copy, and the request is from elsewhere.') }),
      ...(writes ? {} : { 404: refused('What the request names is not known.') }),
    },
  };
}

export function operation<Path extends z.ZodObject, Query extends z.ZodObject, Result extends z.ZodType>(
  spec: Operation<Path, Query, Result>,
): AddOperation {
  const { pathParameters = NO_PARAMETERS as z.ZodObject as Path, query = NO_PARAMETERS as z.ZodObject as Query } = spec;
  const handle = async (c: HonoContext<AppEnv>): Promise<Response> => {
    const { context } = c.env;
    const path = parseParameters(pathParameters, c.req.param());
    const asked = parseQuery(query, c.req.queries(), context.now());
    const result = await spec.answer({ path, query: asked, context, site: siteOf(c), c });
    return c.json(z.encode(spec.result, result) as object, spec.writes ? 202 : 200);
  };
  return (api) => {
    const route = describe(spec);
    const path = spec.path.replace(/\{(\w+)\}/g, ':$1');
    api.openAPIRegistry.registerPath(route);
    api.on(route.method, path, spec.writes ? requireWrite : requireRead);
    if (spec.body) api.on(route.method, path, limitBody(spec.body.maxBytes));
    api.on(route.method, path, handle);
  };
}
