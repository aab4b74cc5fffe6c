import type { Command } from 'commander';
import { readEnvironment } from '../config/environment.js';
import type { Context } from '../context.js';
import { loadConfig } from '../node/config-file.js';
import { openContext } from '../node/open-context.js';
import { asJsonLine, asSentence, createLogger } from '../tasks/logger.js';

/** Fires at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function shutdownSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  return stop.signal;
}

/** Runs a command's work with the configuration, database and bucket open. A `service` logs JSON, and more. */
export async function withContext(
  command: Command,
  work: (context: Required<Context>) => Promise<void>,
  { service = false } = {},
): Promise<void> {
  const config = await loadConfig(command.optsWithGlobals<{ config?: string }>().config);
  const env = readEnvironment(process.env);
  const format = service ? asJsonLine : asSentence;
  const log = createLogger(env.LOG_LEVEL ?? (service ? 'info' : 'warn'), (entry) => console.error(format(entry)));
  const { context, close } = await openContext(config, env, log);
  try {
    await work({ ...context, signal: shutdownSignal() });
  } finally {
    await close();
  }
}
