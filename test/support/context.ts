import { afterAll, beforeAll, beforeEach } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/config.js';
import type { Context } from '../../src/context.js';
import { githubForge } from '../../src/github/forge.js';
import { sourcesFor } from '../../src/sources/index.js';
import type { Bucket } from '../../src/sources/prow/bucket.js';
import { createLogger } from '../../src/tasks/logger.js';
import { borrowDatabase, emptyDatabase, type TestDatabase } from './database.js';

export const REPO = 'example-org/widget';
export const BUCKET = 'example-ci-logs';

/** One database for the file, emptied before each test. Read its fields inside tests and hooks. */
export function useDatabase() {
  const database = {} as TestDatabase;
  beforeAll(async () => void Object.assign(database, await borrowDatabase()));
  beforeEach(() => emptyDatabase(database.db));
  afterAll(() => database.close());
  return database;
}

/** `repo` adds to the one repo's settings and `top` to the file's, both as they would stand in YAML. */
export function configText(repo = {}, top = {}) {
  return stringify({
    prow: { url: 'https://prow.example.test', bucket: `gs://${BUCKET}` },
    repos: [{ repo: REPO, jobs: ['pull-widget-*', 'periodic-widget-*', 'post-widget-*'], ...repo }],
    ...top,
  });
}

export const testConfig = (repo = {}, top = {}) => parseConfig(configText(repo, top));

const emptyBucket = { async *list() {}, open: async () => null };

export const testSources = (config = testConfig(), bucket: Bucket = emptyBucket, env = {}, now = Date.now) =>
  sourcesFor(config, env, () => bucket, now);

export type TestContext = Context & { bucket: Bucket };

/** Its sources follow its `config`, `env` and `bucket`. To change those in a copy, pass the copy through here. */
export function testContext(parts: Pick<Context, 'db'> & Partial<TestContext>): TestContext {
  const log = createLogger('error', () => {});
  const forge = githubForge(parts.env ?? {}, parts.now);
  const context = {
    config: testConfig(),
    env: {},
    bucket: emptyBucket,
    forge,
    log,
    now: Date.now,
    ...parts,
  } as TestContext;
  if (parts.sources && !parts.bucket) return context;
  const get = () => testSources(context.config, context.bucket, context.env, context.now);
  return Object.defineProperty(context, 'sources', { get, enumerable: true });
}
