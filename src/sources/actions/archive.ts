import { buffer } from 'node:stream/consumers';
import { type FileEntry, Reader, Uint8ArrayReader, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { GitHubError } from '../../github/errors.js';
import { describeError } from '../../model/errors.js';
import type { ActionsApi } from './api.js';
import { type Download, DownloadError, download, found } from './download.js';
import type { Artifact } from './shapes.js';

const MIB = 2 ** 20;
const MAX_ARCHIVE_BYTES = 1024 * MIB;
const MAX_ENTRIES = 50_000;
/** The most that is held in memory. A smaller zip is fetched whole, and a larger one in ranges. */
const MAX_HELD_BYTES = 8 * MIB;
const RANGE_BYTES = 2 * MIB;
/** In workerd, the library's own inflater is several times faster than the runtime's stream. */
const OPTIONS = { useWebWorkers: false, useCompressionStream: false, checkSignature: true };

export type ArchivedFile = { name: string; size: number; open: () => AsyncIterable<Uint8Array> };

/** Trying again would not help. The message completes "the artifact …". */
export class Unreadable extends Error {}

function explain(error: unknown): Error {
  if (error instanceof Unreadable || error instanceof DownloadError || error instanceof GitHubError) return error;
  return new Unreadable(`is a broken zip (${describeError(error)})`);
}

async function* atMost(limit: number, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > limit) throw new Unreadable('is larger than GitHub said');
    yield chunk;
  }
}

type Fetcher = (range?: { from: number; length: number }) => Promise<Download>;

function fetcher(api: ActionsApi, id: number): Fetcher {
  let url: URL | undefined;
  return async function get(range): Promise<Download> {
    const isRenewed = !url;
    const located = url ?? (await api.locate('artifact', id));
    if (typeof located === 'string') throw new Unreadable(located === 'expired' ? 'has expired' : 'is gone');
    url = located;
    const answer = await download(url, range && { range: `bytes=${range.from}-${range.from + range.length - 1}` });
    if (answer.status === 403 && !isRenewed) {
      answer.cancel();
      url = undefined;
      return get(range);
    }
    if (!found(answer)) throw new Unreadable('is gone');
    if (!range || answer.status === 206) return answer;
    answer.cancel();
    throw new Unreadable(`is larger than ${MAX_HELD_BYTES / MIB} MiB, and cannot be fetched in parts`);
  };
}

/** The library's own range reader cannot renew a URL, and makes a request for each small read. */
class RangeReader extends Reader<Fetcher> {
  #held = { from: 0, bytes: new Uint8Array() };

  constructor(
    private readonly get: Fetcher,
    size: number,
  ) {
    super(get);
    this.size = size;
  }

  override async readUint8Array(from: number, wanted: number): Promise<Uint8Array> {
    const length = Math.min(wanted, this.size - from);
    if (length <= 0) return new Uint8Array();
    if (length > MAX_HELD_BYTES) throw new Unreadable('lists too many files');
    if (from < this.#held.from || from + length > this.#held.from + this.#held.bytes.length) {
      const range = { from, length: Math.min(Math.max(length, RANGE_BYTES), this.size - from) };
      this.#held = { from, bytes: new Uint8Array(await buffer(atMost(range.length, (await this.get(range)).bytes))) };
    }
    return this.#held.bytes.slice(from - this.#held.from, from - this.#held.from + length);
  }
}

async function* inflate(entry: FileEntry): AsyncGenerator<Uint8Array> {
  let fail: (error: unknown) => void = () => {};
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    start(controller) {
      fail = (error) => controller.error(error);
    },
  });
  const writing = entry.getData(writable, OPTIONS);
  writing.catch(fail);
  try {
    yield* readable;
    await writing;
  } catch (error) {
    throw explain(error);
  }
}

/** The files in an artifact. Listing them, or reading one, throws `Unreadable` if the artifact itself is at fault. */
export async function* filesIn(api: ActionsApi, { id, name, size, expired }: Artifact): AsyncGenerator<ArchivedFile> {
  if (expired) throw new Unreadable('has expired');
  if (size > MAX_ARCHIVE_BYTES) throw new Unreadable(`is larger than ${MAX_ARCHIVE_BYTES / 1024 / MIB} GiB`);
  const get = fetcher(api, id);
  const isSmall = size <= MAX_HELD_BYTES;
  const first = await get(isSmall ? undefined : { from: 0, length: 1 });
  // A single file can be uploaded as it is, under its own name.
  if (/\.[a-z]+$/i.test(name) && !/[/-]zip\b/.test(first.headers.get('content-type') ?? '')) {
    first.cancel();
    async function* open(): AsyncGenerator<Uint8Array> {
      yield* (await get()).bytes;
    }
    yield { name, size, open };
    return;
  }
  const bytes = new Uint8Array(await buffer(atMost(MAX_HELD_BYTES, first.bytes)));
  const total = Number(first.headers.get('content-range')?.split('/')[1]) || size;
  const zip = new ZipReader(isSmall ? new Uint8ArrayReader(bytes) : new RangeReader(get, total), OPTIONS);
  let entries = 0;
  try {
    for await (const entry of zip.getEntriesGenerator()) {
      if (++entries > MAX_ENTRIES) throw new Unreadable('lists too many files');
      if (entry.directory) continue;
      yield { name: `${name}/${entry.filename}`, size: entry.uncompressedSize, open: () => inflate(entry) };
    }
  } catch (error) {
    throw explain(error);
  }
}
