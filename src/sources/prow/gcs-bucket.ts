import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { type Bucket as SdkBucket, Storage } from '@google-cloud/storage';
import { type AuthClient, JWT, PassThroughClient } from 'google-auth-library';
import { z } from 'zod';
import type { Environment } from '../../config/environment.js';
import { describeError, InputError } from '../../model/errors.js';
import { RefusedError, TransientError } from '../../model/source.js';
import { STALL_MS, TooSlowError, withDeadline, within } from '../deadline.js';
import { type Bucket, type ListOptions, type ListPage, retryTransient } from './bucket.js';

const READ_ONLY = 'https://www.googleapis.com/auth/devstorage.read_only';
const LIST_FIELDS = 'items(name,size,metadata),prefixes,nextPageToken';

const serviceAccountKey = z.object({
  client_email: z.string(),
  private_key: z.string(),
  private_key_id: z.string().optional(),
});
const listing = z.object({
  items: z
    .array(
      z.object({
        name: z.string(),
        size: z.coerce.number().catch(0),
        metadata: z.record(z.string(), z.string()).catch({}),
      }),
    )
    .default([]),
  prefixes: z.array(z.string()).default([]),
  nextPageToken: z.string().optional(),
});

function parseCredentials(json: string): z.output<typeof serviceAccountKey> {
  try {
    return serviceAccountKey.parse(JSON.parse(json));
  } catch {
    throw new InputError("GCS_CREDENTIALS must hold a service account's JSON key, with client_email and private_key");
  }
}

/** The token is signed here, which spares each Worker invocation a visit to Google's token service. */
function signIn(credentials: string): AuthClient {
  const { client_email, private_key, private_key_id } = parseCredentials(credentials);
  const client = new JWT({ email: client_email, key: private_key, keyId: private_key_id, scopes: READ_ONLY });
  client.useJWTAccessWithScope = true;
  return client;
}

function connect(name: string, env: Environment, timeout: number): SdkBucket {
  const storage = new Storage({
    apiEndpoint: env.GCS_ENDPOINT,
    projectId: 'unused',
    useAuthWithCustomEndpoint: true,
    // The client cannot resume a broken body, so whole reads are retried instead.
    retryOptions: { autoRetry: false },
    timeout,
    authClient: env.GCS_CREDENTIALS ? signIn(env.GCS_CREDENTIALS) : new PassThroughClient(),
  });
  // With `forever`, the client answers one broken download by destroying the connections of all the others.
  storage.interceptors.push({ request: (options) => ({ uri: '', ...options, forever: false }) });
  return storage.bucket(name);
}

function statusOf(error: unknown): number | null {
  return error instanceof Error && 'code' in error && typeof error.code === 'number' ? error.code : null;
}

function explain(error: unknown, what: string): Error {
  if (error instanceof TooSlowError) return new TooSlowError(`cannot read ${what}: ${error.message}`);
  const status = statusOf(error);
  if (status === null) return new TransientError(`cannot read ${what}: ${describeError(error)}`);
  const message = `cannot read ${what}: GCS answered ${status}`;
  if (status === 401 || status === 403)
    return new RefusedError(
      `${message}; a private bucket needs valid GCS_CREDENTIALS, and if the project has moved to another, a recent run's URL names that`,
    );
  if (status === 404) return new RefusedError(`${message}; there is no such bucket`);
  return status === 408 || status === 429 || status >= 500 ? new TransientError(message) : new RefusedError(message);
}

async function* download(stream: Readable, what: string, stallMs: number): AsyncGenerator<Uint8Array> {
  try {
    yield* withDeadline(stream, stallMs);
  } catch (error) {
    throw explain(error, what);
  } finally {
    stream.destroy();
  }
}

/** Anonymous unless `GCS_CREDENTIALS` is set. */
export function gcsBucket(name: string, env: Environment, stallMs = STALL_MS): Bucket {
  const bucket = connect(name, env, stallMs);

  async function listPage(options: ListOptions, pageToken: string | undefined): Promise<z.output<typeof listing>> {
    try {
      const query = { ...options, ...(pageToken && { pageToken }), fields: LIST_FIELDS, autoPaginate: false };
      const [, , body] = await within(stallMs, bucket.getFiles(query));
      return listing.parse(body);
    } catch (error) {
      throw explain(error, `gs://${name}/${options.prefix}`);
    }
  }

  return {
    async *list(options): AsyncGenerator<ListPage> {
      let token: string | undefined;
      do {
        const { items, prefixes, nextPageToken } = await retryTransient(() => listPage(options, token));
        const objects = items.map(({ metadata, ...object }) => ({
          ...object,
          link: metadata['x-goog-meta-link'] ?? metadata.link,
        }));
        token = nextPageToken;
        yield { objects, prefixes, more: Boolean(token) };
      } while (token);
    },

    async open(object) {
      const what = `gs://${name}/${object}`;
      // TLS already guards the bytes, and a CRC in JavaScript would triple the time.
      const stream = bucket.file(object).createReadStream({ validation: false, decompress: false });
      // An error that comes between two reads is thrown by the next one.
      stream.on('error', () => {});
      try {
        await within(stallMs, once(stream, 'readable'));
        return download(stream, what, stallMs);
      } catch (error) {
        stream.destroy();
        if (statusOf(error) === 404) return null;
        throw explain(error, what);
      }
    },
  };
}
