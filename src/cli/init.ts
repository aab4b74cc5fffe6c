import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import { readEnvironment } from '../config/environment.js';
import { describeError, InputError } from '../model/errors.js';
import { count } from '../model/phrases.js';
import { configPath } from '../node/config-file.js';
import { openGcsBucket } from '../node/open-bucket.js';
import { parseRunUrl } from '../sources/prow/urls.js';
import { proposeConfig } from '../tasks/init.js';
import { columns, indent } from './terminal.js';

type Options = { config?: string; force?: boolean; print?: boolean; repo?: string; prowUrl?: string };

const NEXT_STEPS = [
  ['flakehound doctor', 'checks the set-up'],
  ['flakehound backfill --since 14d', 'reads two weeks of runs'],
  ['flakehound plan', 'shows the issues that it would file'],
];

export const command = new Command('init')
  .description('write a configuration from the URL of one run')
  .argument('<prow-url>', "any run of the project's jobs, such as https://prow.k8s.io/view/gs/BUCKET/logs/JOB/ID")
  .option('--force', 'replace an existing configuration')
  .option('--print', 'print the configuration, and write no file')
  .option('--repo <owner/name>', 'the repository, if not the one that the run tested')
  .option('--prow-url <url>', "Prow's own address, if the run does not show it")
  .action(async (url: string) => {
    const { config, force, print, repo, prowUrl } = command.optsWithGlobals<Options>();
    const address = parseRunUrl(url);
    const path = configPath(config);
    if (!print && !force && existsSync(path)) {
      throw new InputError(`${path} exists; replace it with --force, or see the new one with --print`);
    }
    const bucket = await openGcsBucket(address.bucket, readEnvironment(process.env));
    const proposal = await proposeConfig(bucket, { url, address, repo, prowUrl });
    if (print) {
      process.stdout.write(proposal.text);
      return;
    }
    await writeFile(path, proposal.text, { flag: force ? 'w' : 'wx' }).catch((error: unknown) => {
      throw new InputError(`cannot write ${path}: ${describeError(error)}`);
    });
    console.log(`Wrote ${path} for ${proposal.repo}. Its globs match ${count(proposal.jobs.length, 'job')}. Next:`);
    console.log(indent(columns(NEXT_STEPS), 2));
  });
