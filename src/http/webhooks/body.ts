import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { InputError } from '../../model/errors.js';

/** The largest event that we need, an issue with a full body, is a fraction of this. */
const MAX_MEGABYTES = 2;

export function limitBody(answer: (reason: string) => Response): MiddlewareHandler {
  return bodyLimit({
    maxSize: MAX_MEGABYTES * 2 ** 20,
    onError: () => answer(`The body is too large: the limit is ${MAX_MEGABYTES} MB.`),
  });
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body is not valid JSON: ${(error as SyntaxError).message}`);
  }
}
