import { once } from 'node:events';
import { type AddressInfo, connect } from 'node:net';
import { createWebSocketStream, type WebSocket, WebSocketServer } from 'ws';
import { onRealPostgres } from './database.js';

const isTerminate = (bytes: Buffer) => bytes.length === 5 && bytes[0] === 'X'.charCodeAt(0);

async function relay(socket: WebSocket, stream: NodeJS.ReadWriteStream, database: URL) {
  if (socket.readyState !== socket.OPEN) return;
  const postgres = connect({ host: database.hostname, port: Number(database.port), noDelay: true });
  stream.pipe(postgres).pipe(stream);
  // PGlite does not hang up by itself.
  socket.on('message', (bytes: Buffer) => isTerminate(bytes) && postgres.end()).on('close', () => postgres.end());
  await new Promise((resolve) => postgres.on('error', () => socket.terminate()).on('close', resolve));
}

/** Does what Neon's proxy does: carries Postgres's wire protocol over WebSockets. */
export async function startNeonProxy(databaseUrl: string) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  let previous = Promise.resolve();
  server.on('connection', (socket) => {
    const stream = createWebSocketStream(socket).on('error', () => {});
    const start = () => relay(socket, stream, new URL(databaseUrl));
    // PGlite has one session, so connections take turns.
    previous = onRealPostgres ? start() : previous.then(start);
  });
  await once(server, 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      for (const socket of server.clients) socket.terminate();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
