import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest, IncomingMessage } from 'node:http';

let watching = false;

/**
 * Google's client reads through node-fetch 2, which neither reports a body that is cut short nor closes the
 * connection of one that is given up. The first would cost a stall's timeout, and the second keep the process alive.
 */
export function watchDownloads(): void {
  if (watching) return;
  watching = true;
  subscribe('http.client.response.finish', (message) => {
    const { request, response } = message as { request: ClientRequest; response: IncomingMessage };
    if (!String(request.getHeader('x-goog-api-client')).includes('gccl/')) return;
    // node-fetch passes a request's error on to the body.
    response.once('error', () => request.emit('error', new Error('the download was cut short')));
    const pipe = response.pipe.bind(response);
    response.pipe = (body, options) => pipe(body, options).once('close', () => response.destroy());
  });
}
