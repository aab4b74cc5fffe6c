import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { InputError } from '../../model/errors.js';

/** The largest event that we need, an issue with a full body, is a fraction of this. */
const MAX_MEGABYTES = 2;
const MAX_BYTES = MAX_MEGABYTES * 2 ** 20;

export function limitBody(answer: (reason: string) => Response): MiddlewareHandler {
  const limit = bodyLimit({
    maxSize: MAX_BYTES,
    onError: () => answer(`The body is too large: the limit is ${MAX_MEGABYTES} MB.`),
  });
  // On Node, Hono's check turns the body into a web stream, which costs more than the rest of a delivery.
  return (c, next) => (Number(c.req.header('content-length')) <= MAX_BYTES ? next() : limit(c, next));
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body is not valid JSON: ${(error as SyntaxError).message}`);
  }
}
