import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { scratchFolder, startCli } from './cli.js';
import { createTestDatabase, onRealPostgres, type TestDatabase } from './database.js';
import { type Freezer, startFreezer } from './freezer.js';
import { startNeonProxy } from './neon-proxy.js';

/** Asks until the answer is truthy. The limit only ends a hung test; it is no claim about speed. */
export async function until<Value>(ask: () => Value | Promise<Value>, limitMs = 240_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const value = await ask();
    if (value) return value as Exclude<NonNullable<Value>, false>;
    if (Date.now() > deadline) throw new Error(`still waiting for ${ask}`);
    await sleep(100);
  }
}

/** `database` is missing where the service has an embedded one of its own. */
export type Runtime = {
  url: string;
  database?: TestDatabase | null;
  tick: () => Promise<void>;
  close: () => Promise<void>;
};

/** `flakehound serve` as a process. */
export async function serve(configFile: string, env: Record<string, string>, pollSeconds = 1) {
  const cli = startCli(['serve', '--port', '0', '--poll-interval', String(pollSeconds), '--config', configFile], {
    env,
  });
  const url = await until(() => {
    if (cli.child.exitCode !== null) throw new Error(`serve exited: ${cli.output.stderr}`);
    return /http:\S+(?=\n)/.exec(cli.output.stdout)?.[0];
  });
  return { ...cli, url };
}

export async function startOnNode(config: string, env: Record<string, string>): Promise<Runtime> {
  const folder = scratchFolder();
  const configFile = join(folder.path, 'flakehound.yaml');
  writeFileSync(configFile, config);
  const database = onRealPostgres ? await createTestDatabase() : null;
  const storage: Record<string, string> = database
    ? { DATABASE_URL: await database.url() }
    : { FLAKEHOUND_DATA: join(folder.path, 'data') };
  const service = await serve(configFile, { ...storage, ...env });
  return {
    url: service.url,
    tick: () => sleep(1000),
    async close() {
      service.child.kill('SIGTERM');
      await service.ended;
      await database?.close();
      folder.remove();
    },
  };
}

/** No metrics, no update check, no download of `cf.json`, and no line for each request. */
const OFFLINE_WRANGLER = {
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_LOG: 'warn',
};

/** The Worker in workerd, as wrangler.toml declares it, with Neon's own driver. */
export async function startInWorkerd(
  config: string,
  env: Record<string, string>,
  logLevel: 'warn' | 'log' = 'warn',
): Promise<Runtime & { freezer: Freezer }> {
  Object.assign(process.env, OFFLINE_WRANGLER);
  const { unstable_startWorker } = await import('wrangler');
  const database = await createTestDatabase();
  const freezer = await startFreezer(await database.url());
  const proxy = await startNeonProxy(freezer.url);
  const variables = {
    FLAKEHOUND_CONFIG_YAML: config,
    DATABASE_URL: await database.url(),
    NEON_WS_PROXY: proxy.address,
    LOG_LEVEL: 'error',
    ...env,
  };
  const worker = await unstable_startWorker({
    config: fileURLToPath(new URL('../../wrangler.toml', import.meta.url)),
    entrypoint: fileURLToPath(new URL('../../src/worker.ts', import.meta.url)),
    build: { nodejsCompatMode: 'v2' },
    bindings: Object.fromEntries(
      Object.entries(variables).map(([name, value]) => [name, { type: 'plain_text', value }]),
    ),
    dev: {
      server: { hostname: '127.0.0.1', port: 0 },
      inspector: false,
      persist: false,
      watch: false,
      logLevel,
    },
  });
  const url = (await worker.url).origin;
  return {
    url,
    database,
    freezer,
    async tick() {
      const response = await fetch(`${url}/cdn-cgi/handler/scheduled`);
      if (!response.ok) throw new Error(`the cron trigger failed: ${await response.text()}`);
      await sleep(500);
    },
    async close() {
      await worker.dispose();
      await proxy.close();
      freezer.close();
      await database.close();
    },
  };
}

export const RUNTIMES = [
  { runtime: 'on Node', start: startOnNode },
  { runtime: 'in workerd', start: startInWorkerd },
];
