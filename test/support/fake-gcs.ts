import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ObjectStore } from './memory-bucket.js';

/** `name` is a listing's prefix, or the object's name. */
type GcsRequest = { kind: 'list' | 'get'; name: string; query: URLSearchParams; authorization?: string };

/** A status to answer with; a body that is `cut` or `stall`s halfway; no answer; a dropped connection; an empty page. */
export type Fault = number | 'cut' | 'stall' | 'silence' | 'reset' | 'empty-page';

/** A large object need not be held: give its size, and a function that yields its chunks. */
export type Content = string | Uint8Array | { size: number; chunks: () => Iterable<Uint8Array> };
type Stored = { size: number; chunks: () => Iterable<Uint8Array>; gzip: boolean; link?: string };

const JSON_TYPE = 'application/json; charset=UTF-8';
const whole = (bytes: Uint8Array) => ({ size: bytes.length, chunks: () => [bytes] });

/** The read side of GCS's JSON API for one bucket, on loopback. Point GCS_ENDPOINT at `url`. */
export async function startFakeGcs({ bucket = 'example-ci-logs', pageSize = 1000, latencyMs = 0 } = {}) {
  const objects = new ObjectStore<Stored>();
  const requests: GcsRequest[] = [];
  let chooseFault: (request: GcsRequest) => Fault | null | undefined | false = () => null;

  function listPage({ query }: GcsRequest, empty: boolean) {
    const after = Buffer.from(query.get('pageToken') ?? '', 'base64url')
      .toString()
      .slice(1);
    const tokenAt = (name: string) => Buffer.from(`@${name}`).toString('base64url');
    if (empty) return { kind: 'storage#objects', nextPageToken: tokenAt(after) };
    const asked = Object.fromEntries(query);
    const limit = Math.min(Number(asked.maxResults ?? pageSize), pageSize);
    const entries: string[] = [];
    for (const entry of objects.entriesFor({ ...asked, startOffset: after || asked.startOffset })) {
      if (entries.push(entry) > limit) break;
    }
    const next = entries.length > limit ? entries.pop() : undefined;
    const items = entries.flatMap((name) => {
      const { size, link } = objects.get(name) ?? {};
      return size === undefined
        ? []
        : [{ name, size: String(size), ...(link && { metadata: { 'x-goog-meta-link': link } }) }];
    });
    const prefixes = entries.filter((name) => !objects.has(name));
    return {
      kind: 'storage#objects',
      ...(next && { nextPageToken: tokenAt(next) }),
      ...(prefixes.length > 0 && { prefixes }),
      ...(items.length > 0 && { items }),
    };
  }

  function refuse(response: ServerResponse, code: number) {
    response.writeHead(code, { 'content-type': JSON_TYPE });
    response.end(JSON.stringify({ error: { code, message: `Status ${code}`, errors: [] } }));
  }

  async function send(response: ServerResponse, body: Omit<Stored, 'gzip'>, fault: unknown) {
    response.setHeader('content-length', body.size);
    if (fault !== 'cut' && fault !== 'stall') return pipeline(Readable.from(body.chunks()), response);
    const [first] = body.chunks();
    response.write(first.subarray(0, first.length >> 1), () => fault === 'cut' && response.socket?.end());
  }

  const server = createServer(async (incoming, response) => {
    const { pathname, searchParams: query } = new URL(incoming.url ?? '', 'http://gcs');
    const [, asked, object] = /^(?:\/download)?\/storage\/v1\/b\/([^/]+)\/o(?:\/(.+))?$/.exec(pathname) ?? [];
    const name = object ? decodeURIComponent(object) : (query.get('prefix') ?? '');
    const request: GcsRequest = {
      kind: object ? 'get' : 'list',
      name,
      query,
      authorization: incoming.headers.authorization,
    };
    requests.push(request);
    const fault = chooseFault(request);
    if (latencyMs > 0) await setTimeout(latencyMs);
    if (fault === 'silence') return;
    if (fault === 'reset') return void incoming.socket.destroy();
    if (typeof fault === 'number') return refuse(response, fault);

    const page = () => whole(Buffer.from(JSON.stringify(listPage(request, fault === 'empty-page'))));
    let body = asked !== bucket ? undefined : object ? objects.get(name) : { ...page(), gzip: false };
    if (!body) return refuse(response, 404);
    response.setHeader('content-type', object ? 'application/octet-stream' : JSON_TYPE);
    if (body.gzip && incoming.headers['accept-encoding']?.includes('gzip'))
      response.setHeader('content-encoding', 'gzip');
    else if (body.gzip) body = { ...whole(gunzipSync(Buffer.concat([...body.chunks()]))), gzip: false };
    // A reader may hang up early.
    await send(response, body, fault).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Every request so far. */
    requests,
    /** `gzip` stores them with that content encoding. Links get the metadata that Prow gives them. */
    put(added: Iterable<readonly [string, Content]>, { gzip = false } = {}) {
      for (const [name, content] of added) {
        const isLink = typeof content === 'string' && /pr-logs\/directory\/.*\/\d+\.txt$/.test(name);
        const isLazy = typeof content === 'object' && 'chunks' in content;
        const body = isLazy ? content : whole(gzip ? gzipSync(content) : Buffer.from(content));
        objects.set(name, { ...body, gzip: gzip && !isLazy, ...(isLink && { link: content }) });
      }
    },
    remove: (name: string) => objects.delete(name),
    /** Asked about each request from now on. With no argument, faults end. */
    setFaults(choose: typeof chooseFault = () => null) {
      chooseFault = choose;
    },
    /** Forgets all objects, requests and faults. */
    reset() {
      for (const name of objects.keys()) objects.delete(name);
      requests.length = 0;
      chooseFault = () => null;
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}
