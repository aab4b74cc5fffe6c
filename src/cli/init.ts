import { existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { Command, Option } from 'commander';
import { parseDocument } from 'yaml';
import { readEnvironment } from '../config/environment.js';
import { InputError } from '../model/errors.js';
import { count } from '../model/phrases.js';
import { configPath } from '../node/config-file.js';
import { openGcsBucket } from '../node/open-bucket.js';
import {
  isClone,
  missingIgnores,
  textIfAny,
  wranglerConfig,
  wranglerVersion,
  writeKeepingCopy,
} from '../node/project-files.js';
import { ActionsApi } from '../sources/actions/api.js';
import { parseActionsUrl } from '../sources/actions/urls.js';
import { parseRunUrl } from '../sources/prow/urls.js';
import { type Proposal, proposeActionsConfig, proposeConfig } from '../tasks/init.js';
import { columns, indent } from './terminal.js';

type Options = { config?: string; force?: boolean; print?: boolean; worker?: boolean; repo?: string; prowUrl?: string };

const NEXT_STEPS = [
  ['npx flakehound doctor', 'checks the set-up'],
  ['npx flakehound backfill --since 14d', 'reads two weeks of runs'],
  ['npx flakehound plan', 'shows the issues that it would file'],
];

const deploySteps = (wrangler: string): string[][] => [
  ['export DATABASE_URL=postgres://…', "Neon's direct connection string"],
  ['npx flakehound migrate', 'creates the tables'],
  [`npm install --save-dev wrangler@${wrangler}`, ''],
  ['npx wrangler login', 'the account needs Workers Paid'],
  ['npx wrangler queues create flakehound', ''],
  ['npx wrangler queues create flakehound-dead-letters', ''],
  ['npx wrangler deploy', 'checks and bundles the configuration'],
  ['npx wrangler secret put DATABASE_URL', "Neon's pooled connection string"],
];

async function write(path: string, text: string): Promise<void> {
  const copy = await writeKeepingCopy(path, text);
  if (copy) console.log(`The former ${path} is kept as ${copy}.`);
}

/** Starting afresh must not publish what was private. */
async function keepingPrivacy(text: string, path: string): Promise<string> {
  return parseDocument(await textIfAny(path)).get('public') === false ? `${text}public: false\n` : text;
}

async function writeWorkerFiles(configFile: string, force: boolean): Promise<void> {
  if (await isClone()) return;
  if (existsSync('wrangler.toml') && !force) console.log('Left wrangler.toml as it is; --force replaces it.');
  else {
    await write('wrangler.toml', await wranglerConfig(configFile));
    console.log('Wrote wrangler.toml.');
  }
  await appendFile('.gitignore', missingIgnores(await textIfAny('.gitignore')));
}

async function propose(url: string, { repo, prowUrl }: Options): Promise<Proposal> {
  const env = readEnvironment(process.env);
  const onActions = parseActionsUrl(url);
  if (onActions) return proposeActionsConfig(new ActionsApi(env, onActions.repo, Date.now), onActions.runId);
  const address = parseRunUrl(url);
  const bucket = await openGcsBucket(address.bucket, env);
  return proposeConfig(bucket, { url, address, repo, prowUrl });
}

export const command = new Command('init')
  .description('write a configuration from the URL of one run')
  .argument(
    '<url>',
    "any run of the project's jobs, on Prow (…/view/gs/BUCKET/logs/JOB/ID) or Actions (…/actions/runs/ID)",
  )
  .addOption(new Option('--worker', 'also write what `wrangler deploy` needs, in this folder').conflicts('print'))
  .option('--force', 'replace existing files, keeping a copy of each')
  .option('--print', 'print the configuration, and write no file')
  .option('--repo <owner/name>', 'the repository, if not the one that the run tested')
  .option('--prow-url <url>', "Prow's own address, if the run does not show it")
  .action(async (url: string) => {
    const options = command.optsWithGlobals<Options>();
    const { force = false, worker } = options;
    if (options.print) return void process.stdout.write((await propose(url, options)).text);
    const path = configPath(options.config);
    if (force || !existsSync(path)) {
      const { text, repo, jobs } = await propose(url, options);
      await write(path, await keepingPrivacy(text, path));
      console.log(`Wrote ${path} for ${repo}. Its globs match ${count(jobs.length, 'job')}.`);
    } else if (worker && !existsSync('wrangler.toml')) console.log(`Left ${path} as it is; --force replaces it.`);
    else throw new InputError(`${path} exists; replace it with --force, or see the new one with --print`);
    if (worker) await writeWorkerFiles(path, force);
    console.log(`\nNext:\n${indent(columns(NEXT_STEPS), 2)}`);
    if (worker) console.log(`\nTo deploy:\n${indent(columns(deploySteps(await wranglerVersion())), 2)}`);
  });
