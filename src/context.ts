import type { Config } from './config/config.js';
import type { Environment } from './config/environment.js';
import type { Logger } from './model/log.js';
import type { RunSource } from './model/source.js';
import type { Instant } from './model/time.js';
import type { Forge } from './model/tracker.js';
import type { Db } from './store/db.js';

/** What a task needs of the world. Each runtime builds one. */
export type Context = {
  config: Config;
  env: Environment;
  db: Db;
  sources: RunSource[];
  forge: Forge;
  log: Logger;
  now: () => Instant;
  /** Fires at shutdown. Long tasks stop at their next safe point. */
  signal?: AbortSignal;
};
