import pRetry from 'p-retry';
import { gunzipped } from '../../extract/gunzip.js';
import { TransientError } from '../../model/source.js';
import { TooSlowError } from '../deadline.js';

export type BucketObject = {
  name: string;
  size: number;
  /** Where one of Prow's links leads, if the listing tells. */
  link?: string | undefined;
};

/** `prefixes` end in a slash, and appear only when a `delimiter` was given. `more`: another page follows. */
export type ListPage = { objects: BucketObject[]; prefixes: string[]; more?: boolean };

export type ListOptions = {
  prefix: string;
  delimiter?: '/';
  /** Inclusive; compared with whole names, as text. */
  startOffset?: string;
  /** Only saves traffic: a bucket may list names that do not match. */
  matchGlob?: string;
};

/** The one bucket that the configuration names: GCS, or a local copy. */
export type Bucket = {
  list(options: ListOptions): AsyncIterable<ListPage>;
  /** The bytes as stored, which may be gzip. Null if there is no such object. A download that is cut or stalls throws. */
  open(name: string): Promise<AsyncIterable<Uint8Array> | null>;
};

/** Rides out a blip. A longer outage is left to the backoff between a run's attempts. */
export function retryTransient<Result>(work: () => Promise<Result>): Promise<Result> {
  let slow = 0;
  const shouldRetry = (error: Error): boolean =>
    error instanceof TooSlowError ? ++slow < 4 : error instanceof TransientError;
  return pRetry(work, { retries: 5, minTimeout: 60, randomize: true, shouldRetry });
}

/** Null if there is no such object. After a broken download, `consume` is called again from the first byte. */
export function readObject<Result>(
  bucket: Bucket,
  name: string,
  consume: (bytes: AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result | null> {
  return retryTransient(async () => {
    const bytes = await bucket.open(name);
    return bytes && consume(bytes);
  });
}

const MAX_TEXT_BYTES = 4 * 1024 * 1024;

/** For metadata. What lies past the limit is not read, so an oversized or damaged JSON file reads as malformed. */
export function readText(bucket: Bucket, name: string): Promise<string | null> {
  return readObject(bucket, name, async (bytes) => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of gunzipped(bytes, () => {})) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_TEXT_BYTES) break;
    }
    return new TextDecoder().decode(Buffer.concat(chunks));
  });
}
