import type { Config } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import type { Context } from '../context.js';
import { githubForge } from '../github/forge.js';
import type { Logger } from '../model/log.js';
import { followConfig } from '../tasks/follow-config.js';
import { openDatabase, requireMigrated } from './database.js';
import { openSources } from './open-bucket.js';

export async function openContext(
  config: Config,
  env: Environment,
  log: Logger,
): Promise<{ context: Context; close: () => Promise<void> }> {
  const sources = await openSources(config, env);
  const { db, close } = await openDatabase(env);
  const context = { config, env, db, sources, forge: githubForge(env), log, now: Date.now };
  try {
    await requireMigrated(db);
    await followConfig(context);
  } catch (error) {
    await close();
    throw error;
  }
  return { context, close };
}
