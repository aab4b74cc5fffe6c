import type { MiddlewareHandler } from 'hono';
import type { AppEnv } from './app-env.js';
import { refusal } from './problem.js';

/** Ends a long read at its next safe point once its reader has hung up, as at shutdown. Neither is a fault to log. */
export const stopOnHangUp: MiddlewareHandler<AppEnv> = async (c, next) => {
  const stop = new AbortController();
  const abort = (): void => stop.abort(refusal(503, 'The reader has hung up, or the service is shutting down.'));
  const causes = [c.req.raw.signal, c.env.context.signal ?? []].flat();
  for (const cause of causes) {
    if (cause.aborted) abort();
    cause.addEventListener('abort', abort);
  }
  c.env.context = { ...c.env.context, signal: stop.signal };
  await next().finally(() => {
    for (const cause of causes) cause.removeEventListener('abort', abort);
  });
};
