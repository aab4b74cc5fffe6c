import type { Config } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import type { Access } from '../model/run.js';
import type { RunSource } from '../model/source.js';
import type { Instant } from '../model/time.js';
import { ActionsApi } from './actions/api.js';
import { actionsSource } from './actions/source.js';
import type { Bucket } from './prow/bucket.js';
import { sitesOf } from './prow/site.js';
import { prowSource } from './prow/source.js';

function accessTo(bucketUrl: string, env: Environment): Access {
  if (!bucketUrl.startsWith('gs://')) return 'unknown';
  return env.GCS_CREDENTIALS ? 'private' : 'public';
}

/** Every source that the configuration names. Each runtime has its own way to open a bucket. */
export function sourcesFor(
  config: Config,
  env: Environment,
  bucketAt: (url: string) => Bucket,
  now: () => Instant = Date.now,
): RunSource[] {
  const sites = sitesOf(config);
  const prows = sites.map((site) => {
    const { bucket } = site.prow;
    return prowSource({ ...site, bucket: bucketAt(bucket), access: accessTo(bucket, env), isSole: sites.length === 1 });
  });
  const workflows = config.repos.flatMap(({ repo, actions }) =>
    actions ? [actionsSource(new ActionsApi(env, repo, now), actions)] : [],
  );
  return [...prows, ...workflows];
}
