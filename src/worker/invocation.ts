import { neonConfig, Pool } from '@neondatabase/serverless';
import { drizzle } from 'drizzle-orm/neon-serverless';
import pTimeout from 'p-timeout';
import { type Config, parseConfig } from '../config/config.js';
import { readEnvironment } from '../config/environment.js';
import type { Context } from '../context.js';
import { githubForge } from '../github/forge.js';
import { InputError } from '../model/errors.js';
import { sourcesFor } from '../sources/index.js';
import { gcsBucket } from '../sources/prow/gcs-bucket.js';
import { CONNECT_DEADLINE, setDeadlines } from '../store/pool-deadlines.js';
import { asJsonLine, createLogger } from '../tasks/logger.js';
import type { Queue } from '../tasks/work.js';
import { cloudflareQueue, type QueueBinding } from './cloudflare-queue.js';

/** Besides the variables that both runtimes read. */
export type Bindings = { QUEUE: QueueBinding; FLAKEHOUND_CONFIG_YAML?: string; NEON_WS_PROXY?: string };

/** Variables are fixed for an isolate's life. */
let config: Config | undefined;

function bucketNamed(url: string): string {
  const name = /^gs:\/\/(.+)/.exec(url)?.[1];
  if (!name) throw new InputError('prow.bucket must be gs://BUCKET: a Worker cannot read a local copy');
  return name;
}

function openPool(url: string | undefined, proxy: string | undefined): Pool {
  if (!url) throw new InputError('DATABASE_URL is not set; run "wrangler secret put DATABASE_URL"');
  if (proxy) Object.assign(neonConfig, { wsProxy: () => proxy, useSecureWebSocket: false, pipelineConnect: false });
  // One connection is enough for one event, and Workers allow only six of any kind at a time.
  const pool = new Pool({ connectionString: url, max: 1, connectionTimeoutMillis: CONNECT_DEADLINE });
  // Neon's pool is `pg`'s, with types of an older version.
  setDeadlines(pool as unknown as Parameters<typeof setDeadlines>[0]);
  return pool;
}

/** Runs one event's work. A connection cannot outlive the event that opened it. */
export async function invoke<Result>(
  bindings: Bindings,
  work: (context: Context, queue: Queue) => Promise<Result>,
): Promise<Result> {
  config ??= parseConfig(bindings.FLAKEHOUND_CONFIG_YAML ?? '');
  const env = readEnvironment(bindings);
  const log = createLogger(env.LOG_LEVEL, (entry) => console[entry.level](asJsonLine(entry)));
  const sources = sourcesFor(config, env, (url) => gcsBucket(bucketNamed(url), env));
  const pool = openPool(env.DATABASE_URL, bindings.NEON_WS_PROXY);
  try {
    return await work(
      { config, env, db: drizzle(pool), sources, forge: githubForge(env), log, now: Date.now },
      cloudflareQueue(bindings.QUEUE),
    );
  } finally {
    // A silent database must not hold back the answer that says so.
    await pTimeout(pool.end(), { milliseconds: 1000, message: false });
  }
}
