import { STATUS_CODES } from 'node:http';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';

/** An RFC 9457 problem document. `detail` names the cause. */
export function problem(status: ContentfulStatusCode, detail: string, extra: Record<string, unknown> = {}): Response {
  const body = JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail, ...extra });
  return new Response(body, { status, headers: { 'content-type': 'application/problem+json' } });
}

/** Throw this from a route to answer with a problem document. */
export function refusal(status: ContentfulStatusCode, detail: string, extra?: Record<string, unknown>): HTTPException {
  return new HTTPException(status, { message: detail, res: problem(status, detail, extra) });
}
