import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import type { Context } from '../../src/context.js';
import { answer } from '../../src/http/app.js';
import { recordingQueue } from '../support/app.js';

/** The HTTP interface alone, on loopback: nothing polls or judges behind a test's back. */
export async function serveSite(context: Context) {
  const fetch = (request: Request) => answer(request, context, recordingQueue());
  const server = serve({ fetch, hostname: '127.0.0.1', port: 0 }) as Server;
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
