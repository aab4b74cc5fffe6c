import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const inRepo = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
/** Compiling the source at each start costs a second. CI has just built it. */
const ENTRY = process.env.TEST_THE_BUILD ? [inRepo('dist/cli/main.js')] : ['--import', TSX, inRepo('src/cli/main.ts')];

type Options = { env?: Record<string, string>; cwd?: string; input?: string | Uint8Array };

/** Starts `flakehound` with none of the developer's own settings or credentials. */
export function startCli(args: string[], { env, cwd, input }: Options = {}) {
  const child = spawn(process.execPath, [...ENTRY, ...args], {
    cwd,
    env: { PATH: process.env.PATH, TSX_TSCONFIG_PATH: inRepo('tsconfig.json'), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const ended = once(child, 'close').then(([status]) => ({ status: status as number | null, ...output }));
  return { child, output, ended };
}

export const runCli = (args: string[], options?: Options) => startCli(args, options).ended;

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), 'flakehound-test-'));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}
