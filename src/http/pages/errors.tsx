import { STATUS_CODES } from 'node:http';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { describeError, InputError, NotFoundError } from '../../model/errors.js';
import { AmbiguousNameError } from '../../views/names.js';
import { refusal } from '../problem.js';
import { Heading, Layout } from './parts/layout.js';
import { type PageContext, render } from './render.js';
import { Choices, pageOfCandidate } from './search-results.js';

export function errorPage(c: PageContext, status: ContentfulStatusCode, detail: string): Promise<Response> {
  const title = STATUS_CODES[status] ?? 'Error';
  const page = (
    <Layout title={title}>
      <Heading eyebrow={`Error ${status}`} title={title} />
      <p class="lead">{detail}</p>
      <p>
        Search above, or go to <a href="/">today's flakes</a>.
      </p>
    </Layout>
  );
  return render(c, page, status);
}

export function showError(error: Error, c: PageContext): Promise<Response> {
  if (error instanceof HTTPException) return errorPage(c, error.status, error.message);
  if (error instanceof AmbiguousNameError)
    return render(c, <Choices text={error.given} pages={error.candidates.map(pageOfCandidate)} />, 400);
  if (error instanceof InputError) return errorPage(c, error instanceof NotFoundError ? 404 : 400, error.message);
  c.env.context.log.error('request failed', { method: c.req.method, path: c.req.path, error: describeError(error) });
  return errorPage(c, 500, "The page failed on our side. The service's log has the cause.");
}

const QUOTED_LENGTH = 200;

/** What a path's parameter names, or a refusal that says which parameter named nothing. */
export async function lookUp<Found>(
  c: PageContext,
  what: string,
  parameter: string,
  find: (value: string) => Promise<Found | null>,
): Promise<Found> {
  const value = c.req.param(parameter) ?? '';
  const found = await find(value);
  if (found !== null) return found;
  throw refusal(404, `No ${what} has the ${parameter} ${JSON.stringify(value.slice(0, QUOTED_LENGTH))}.`);
}
