import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Context } from '../context.js';
import { describeError, InputError, NotFoundError, ParameterError } from '../model/errors.js';
import { acceptRun } from '../tasks/intake.js';
import { ingestWork, type Queue } from '../tasks/work.js';
import { AmbiguousNameError } from '../views/names.js';
import { api } from './api/index.js';
import type { AppEnv } from './app-env.js';
import { stopOnHangUp } from './hang-up.js';
import { health } from './health.js';
import { mcp } from './mcp/index.js';
import { pages } from './pages/index.js';
import { problem } from './problem.js';
import { robots } from './robots.js';
import { githubWebhook } from './webhooks/github.js';
import { pubsubWebhook } from './webhooks/pubsub.js';

const app = new Hono<AppEnv>()
  .route('/', githubWebhook)
  .route('/', pubsubWebhook)
  .route('/', health)
  .route('/', robots)
  .on('GET', ['/backtest', '/v1/backtest', '/v1/plan'], stopOnHangUp)
  .route('/', api)
  .route('/', mcp)
  .route('/', pages)
  .notFound((c) => problem(404, `There is no route ${c.req.method} ${c.req.path}.`))
  .onError((error, c) => {
    if (error instanceof HTTPException) return error.res ? error.getResponse() : problem(error.status, error.message);
    if (error instanceof ParameterError) {
      const { message, parameter, faults: errors } = error;
      const candidates = error instanceof AmbiguousNameError ? error.candidates : undefined;
      return problem(error instanceof NotFoundError ? 404 : 400, message, { parameter, errors, candidates });
    }
    if (error instanceof InputError) return problem(400, error.message);
    c.env.context.log.error('request failed', { method: c.req.method, path: c.req.path, error: describeError(error) });
    return problem(500, "The request failed on our side. The service's log has the cause.");
  });

/** The whole HTTP interface, for either runtime. */
export async function answer(request: Request, context: Context, queue: Queue, peer?: string): Promise<Response> {
  const accept: AppEnv['Bindings']['accept'] = async (url, options) => {
    const { siblings, ...first } = await acceptRun(context, url, options);
    // The run is committed, so the sweep finds it even if this message is never sent.
    const due = [first, ...siblings].filter((run) => run.queue).map(({ id }) => id);
    if (due.length > 0) {
      await queue.send(due.map(ingestWork)).catch((error: unknown) => {
        context.log.warn('could not queue a run', { runs: due, error: describeError(error) });
      });
    }
    return first;
  };
  return app.fetch(request, { context, queue, peer, accept });
}
