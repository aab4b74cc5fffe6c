import type { Context as HonoContext } from 'hono';
import { html } from 'hono/html';
import type { Child } from 'hono/jsx';
import { RequestContext, useRequestContext } from 'hono/jsx-renderer';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import type { Context } from '../../context.js';
import { parseQuery } from '../api/parameters.js';
import type { AppEnv } from '../app-env.js';

export type PageContext = HonoContext<AppEnv>;

/** No script at all, and no style but our own sheet: whatever slipped out of a log could do nothing. */
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-cache',
};

/** With one of these, a name could reverse the text around it. In a page's title no markup could contain that. */
const DIRECTION_CONTROLS = /\p{Bidi_Control}/gu;

export async function render(c: PageContext, page: Child, status: ContentfulStatusCode = 200): Promise<Response> {
  const document = <RequestContext.Provider value={c}>{page}</RequestContext.Provider>;
  const markup = String(await html`<!doctype html>${document}`);
  return c.html(markup.replace(DIRECTION_CONTROLS, ''), status, HEADERS);
}

/** The clock and the configuration, for any component under `render`. */
export function useService(): Pick<Context, 'config' | 'sources' | 'now'> {
  return useRequestContext<AppEnv>().env.context;
}

/** As the API reads it, except that unknown parameters pass: chat and mail programs add their own to links. */
export function readQuery<Schema extends z.ZodObject>(c: PageContext, schema: Schema): z.output<Schema> {
  const known = Object.entries(c.req.queries()).filter(([name]) => Object.hasOwn(schema.shape, name));
  return parseQuery(schema, Object.fromEntries(known), c.env.context.now());
}

export type GivenQuery = Record<string, string | undefined>;

/** The parameters that the schema knows, as the address spells them: for forms, and for links that keep them. */
export function givenQuery(c: PageContext, schema: z.ZodObject): GivenQuery {
  const spelled = (name: string): string =>
    (c.req.queries(name) ?? [])
      .map((value) => value.trim())
      .filter(Boolean)
      .join();
  return Object.fromEntries(Object.keys(schema.shape).map((name) => [name, spelled(name) || undefined]));
}
