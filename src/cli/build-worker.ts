import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { parseConfig } from '../config/config.js';
import { InputError } from '../model/errors.js';
import { configPath, readConfigText } from '../node/config-file.js';
import { sitesOf } from '../sources/prow/site.js';

/** `main` in wrangler.toml. */
const ENTRY = '.wrangler/flakehound.js';
const WORKER = fileURLToPath(new URL('../worker/with-config.js', import.meta.url));

function requireDeployable(text: string, source: string): void {
  if (sitesOf(parseConfig(text, source)).some(({ prow }) => prow.bucket.startsWith('file:'))) {
    throw new InputError(`${source}: prow.bucket must be gs://BUCKET, since a Worker cannot read a local copy`);
  }
}

async function textToBundle(path: string): Promise<string> {
  // A local Worker may get its configuration from .dev.vars, and says by itself what is wrong with it.
  if (process.env.WRANGLER_COMMAND === 'dev') return existsSync(path) ? readConfigText(path) : '';
  const variable = existsSync(path) ? undefined : process.env.FLAKEHOUND_CONFIG_YAML;
  const text = variable || (await readConfigText(path));
  requireDeployable(text, variable ? 'FLAKEHOUND_CONFIG_YAML' : path);
  return text;
}

export const command = new Command('build-worker')
  .description("check the configuration and write the Worker's entry; wrangler runs this by itself")
  .action(async () => {
    const text = await textToBundle(configPath(command.optsWithGlobals<{ config?: string }>().config));
    const lines = [
      `import { withConfig } from ${JSON.stringify(WORKER)};`,
      `export default withConfig(${JSON.stringify(text)});`,
    ];
    await mkdir(dirname(ENTRY), { recursive: true });
    await writeFile(ENTRY, `${lines.join('\n')}\n`);
  });
