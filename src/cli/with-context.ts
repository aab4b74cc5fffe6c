import type { Command } from 'commander';
import { readEnvironment } from '../config/environment.js';
import { loadConfig } from '../node/config-file.js';
import { openDatabase } from '../node/database.js';
import { openBucket } from '../node/open-bucket.js';
import type { Context } from '../tasks/context.js';
import { asSentence, createLogger } from '../tasks/logger.js';

/** Runs a command's work with the configuration, database and bucket open. The first Ctrl-C fires `signal`. */
export async function withContext(command: Command, work: (context: Context) => Promise<void>): Promise<void> {
  const config = await loadConfig(command.optsWithGlobals<{ config?: string }>().config);
  const env = readEnvironment(process.env);
  const bucket = await openBucket(config, env);
  const { db, close } = await openDatabase(env);
  const log = createLogger(env.LOG_LEVEL ?? 'warn', (entry) => console.error(asSentence(entry)));
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  try {
    await work({ config, env, db, bucket, log, now: Date.now, signal: stop.signal });
  } finally {
    await close();
  }
}
