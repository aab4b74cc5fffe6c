import type { Config } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import type { Access } from '../model/run.js';
import type { RunSource } from '../model/source.js';
import type { Bucket } from './prow/bucket.js';
import { prowSource } from './prow/source.js';

function accessTo(bucketUrl: string, env: Environment): Access {
  if (!bucketUrl.startsWith('gs://')) return 'unknown';
  return env.GCS_CREDENTIALS ? 'private' : 'public';
}

/** Every source that the configuration names. Each runtime has its own way to open a bucket. */
export function sourcesFor({ prow, repos }: Config, env: Environment, bucketAt: (url: string) => Bucket): RunSource[] {
  return [prowSource({ id: 'prow', prow, repos, bucket: bucketAt(prow.bucket), access: accessTo(prow.bucket, env) })];
}
