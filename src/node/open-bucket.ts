import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import type { Config } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import { InputError } from '../model/errors.js';
import type { RunSource } from '../model/source.js';
import { sourcesFor } from '../sources/index.js';
import type { Bucket } from '../sources/prow/bucket.js';
import { type Site, sitesOf } from '../sources/prow/site.js';
import { watchDownloads } from './download-sockets.js';
import { localBucket } from './local-bucket.js';

/** Any GCS bucket, on Node. The client is loaded only now, since that takes a while. */
export async function openGcsBucket(name: string, env: Environment, stallMs?: number): Promise<Bucket> {
  const { gcsBucket } = await import('../sources/prow/gcs-bucket.js');
  watchDownloads();
  return gcsBucket(name, env, stallMs);
}

/** `file://copy` and `file://./copy` are not proper URLs, but can only mean a relative path. */
function folderOf(url: string): string {
  return url.startsWith('file:///') ? fileURLToPath(url) : resolve(percentDecode(url.slice('file://'.length)));
}

export async function openBucket({ prow }: Pick<Site, 'prow'>, env: Environment): Promise<Bucket> {
  const { bucket } = prow;
  if (bucket.startsWith('gs://')) return openGcsBucket(bucket.slice('gs://'.length), env);
  const folder = folderOf(bucket);
  const found = await stat(folder).catch(() => null);
  if (!found?.isDirectory()) throw new InputError(`prow.bucket: there is no folder ${folder}`);
  return localBucket(folder);
}

export async function openSources(config: Config, env: Environment): Promise<RunSource[]> {
  const buckets = new Map<string, Bucket>();
  for (const site of sitesOf(config)) buckets.set(site.prow.bucket, await openBucket(site, env));
  return sourcesFor(config, env, (url) => buckets.get(url) as Bucket);
}
