import { Readable } from 'node:stream';

/** workerd's own addition to BYOB readers. */
type BlockReader = {
  readAtLeast(bytes: number, into: Uint8Array): Promise<{ value?: Uint8Array; done: boolean }>;
  cancel(): Promise<void>;
};

type NodeFetchResponse = Pick<Response, 'url' | 'status' | 'statusText' | 'headers' | 'ok' | 'text' | 'json'> & {
  body: Readable;
};

/** workerd would otherwise hand over 4 KB at a time, and the cost of a chunk would dominate. */
const BLOCK_BYTES = 64 * 1024;

async function* blocksOf(response: Response): AsyncGenerator<Uint8Array> {
  if (!response.body) return;
  const reader = response.body.getReader({ mode: 'byob' }) as unknown as BlockReader;
  try {
    let finished = false;
    while (!finished) {
      const block = await reader.readAtLeast(BLOCK_BYTES, new Uint8Array(BLOCK_BYTES));
      if (block.value?.length) yield block.value;
      finished = block.done;
    }
  } finally {
    // Closes the connection when the caller stops early. After a failed read there is nothing left to cancel.
    reader.cancel().catch(() => {});
  }
}

/** Replaces `node-fetch` in the Worker (see `alias` in wrangler.toml), where Google's client hangs on the real one. */
export default async function nodeFetch(url: string, init: RequestInit = {}): Promise<NodeFetchResponse> {
  const response = await fetch(url, { method: init.method, headers: init.headers, body: init.body });
  const headers = new Headers(response.headers);
  // The body is already inflated, and the client would inflate it again.
  headers.delete('content-encoding');
  return {
    url: response.url,
    ok: response.ok,
    status: response.status,
    statusText: response.statusText,
    headers,
    body: Readable.from(blocksOf(response), { objectMode: false }),
    text: () => response.text(),
    json: () => response.json(),
  };
}
