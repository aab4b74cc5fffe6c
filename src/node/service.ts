import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { createAdaptorServer, type Http2Bindings, type HttpBindings } from '@hono/node-server';
import type { Context } from '../context.js';
import { answer } from '../http/app.js';
import { describeError, InputError } from '../model/errors.js';
import { SECOND } from '../model/time.js';
import { wakePendingRuns } from '../store/runs/pending.js';
import { perform } from '../tasks/perform.js';
import { tick } from '../tasks/tick.js';
import { LocalQueue } from './local-queue.js';
import { Traffic } from './traffic.js';

export type ServiceOptions = { host: string; port: number; tickMs: number };

export type Service = {
  url: string;
  /** Resolves once all the work that is due has been done. */
  idle: () => Promise<void>;
  /** Finishes the requests and work under way. */
  close: () => Promise<void>;
};

const REQUEST_GRACE = 5 * SECOND;

async function listen(server: Server, { host, port }: ServiceOptions): Promise<string> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new InputError(`cannot listen on ${host} port ${port}: ${describeError(error)}`);
  });
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

async function stopListening(server: Server): Promise<void> {
  const impatience = setTimeout(() => server.closeAllConnections(), REQUEST_GRACE);
  await once(server.close(), 'close');
  clearTimeout(impatience);
}

/** The whole service in this process: HTTP, the queue and the schedule. */
export async function startService(base: Context, options: ServiceOptions): Promise<Service> {
  const stop = new AbortController();
  const context = { ...base, signal: stop.signal };
  // Whatever fails here is still owed in the database, and a later tick takes it up.
  const report = (work: unknown) => (error: unknown) =>
    context.log.error('work failed', { work, error: describeError(error) });
  const traffic = new Traffic();
  const queue: LocalQueue = new LocalQueue(async (work) => {
    await traffic.giveWay();
    await perform(context, queue, work).catch(report(work));
  });
  const fetch = (request: Request, { incoming }: HttpBindings | Http2Bindings): Promise<Response> =>
    traffic.serve(() => answer(request, context, queue, incoming.socket.remoteAddress ?? ''));
  const server = createAdaptorServer({ fetch }) as Server;
  await wakePendingRuns(context.db, context.now());
  const url = await listen(server, options);

  const beat = (): Promise<void> => tick(context, queue, options.tickMs).catch(report({ kind: 'tick' }));
  let ticking = beat();
  const schedule = setInterval(() => {
    ticking = ticking.then(beat);
  }, options.tickMs);

  return {
    url,
    idle: () => ticking.then(() => queue.idle()),
    async close() {
      clearInterval(schedule);
      stop.abort();
      await Promise.all([stopListening(server), queue.close(), ticking]);
    },
  };
}
