import { existsSync } from 'node:fs';
import { copyFile, readFile, realpath, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { describeError, InputError } from '../model/errors.js';

const inPackage = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A clone deploys its source, and a project the installed package. Their wrangler.toml is otherwise the same. */
const AS_INSTALLED: [inClone: string, inProject: string][] = [
  ['node --import tsx src/cli/main.ts', 'npx --no -- flakehound'],
  ['["flakehound.yaml", "src"]', '"flakehound.yaml"'],
  ['./src/worker/node-fetch.ts', 'flakehound/node-fetch'],
];

const SECRETS = [
  '.env*',
  '.dev.vars*',
  '*.pem',
  '*.key',
  '/*key*.json',
  '/*credentials*.json',
  '/*service-account*.json',
];
const IGNORED = ['node_modules/', '.flakehound/', '.wrangler/', '*.bak', ...SECRETS];

export const isClone = async (): Promise<boolean> => (await realpath('.')) === (await realpath(inPackage('.')));

/** The version that the Worker is tested with. */
export async function wranglerVersion(): Promise<string> {
  return JSON.parse(await readFile(inPackage('package.json'), 'utf8')).devDependencies.wrangler;
}

export async function wranglerConfig(configFile: string): Promise<string> {
  const template = await readFile(inPackage('wrangler.toml'), 'utf8');
  const installed = AS_INSTALLED.reduce((text, [from, to]) => text.replace(from, to), template);
  if (!/^[\w./-]+$/.test(configFile)) throw new InputError(`${configFile}: give --config a plain path for a Worker`);
  return installed.replaceAll('flakehound.yaml', configFile);
}

/** What to append to a `.gitignore`. */
export function missingIgnores(present: string): string {
  const missing = IGNORED.filter((line) => !present.split(/\r?\n/).includes(line));
  return missing.length === 0 ? '' : `${present ? '\n' : ''}${missing.join('\n')}\n`;
}

export const textIfAny = async (path: string): Promise<string> => (existsSync(path) ? readFile(path, 'utf8') : '');

/** Writes a file, and returns where its former text is kept, if that differs. No earlier copy is overwritten. */
export async function writeKeepingCopy(path: string, text: string): Promise<string | null> {
  try {
    let copy: string | null = null;
    if (existsSync(path) && (await readFile(path, 'utf8')) !== text) {
      copy = `${path}.bak`;
      for (let number = 2; existsSync(copy); number++) copy = `${path}.${number}.bak`;
      await copyFile(path, copy);
    }
    await writeFile(path, text);
    return copy;
  } catch (error) {
    throw new InputError(`cannot write ${path}: ${describeError(error)}`);
  }
}
