import { readFile } from 'node:fs/promises';
import { type Config, parseConfig } from '../config/config.js';
import { describeError, InputError } from '../model/errors.js';

export function configPath(flag: string | undefined): string {
  return flag ?? (process.env.FLAKEHOUND_CONFIG || 'flakehound.yaml');
}

export function readConfigText(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw new InputError(`cannot read ${path}: ${describeError(error)}`);
    throw new InputError(`there is no ${path}; write one with "flakehound init PROW_URL", or name one with --config`);
  });
}

export async function loadConfig(flag: string | undefined): Promise<Config> {
  const path = configPath(flag);
  return parseConfig(await readConfigText(path), path);
}
