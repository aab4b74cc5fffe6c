#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { describeError } from '../model/errors.js';

/** Loaded on demand, so that `extract` starts without the database or the SDKs. */
const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  demo: () => import('./demo.js'),
  init: () => import('./init.js'),
  doctor: () => import('./doctor.js'),
  serve: () => import('./serve.js'),
  sync: () => import('./sync.js'),
  backfill: () => import('./backfill.js'),
  ingest: () => import('./ingest.js'),
  plan: () => import('./plan.js'),
  audit: () => import('./audit.js'),
  report: () => import('./report.js'),
  check: () => import('./check.js'),
  quarantine: () => import('./quarantine.js'),
  extract: () => import('./extract.js'),
  explain: () => import('./explain.js'),
  group: () => import('./group.js'),
  regroup: () => import('./regroup.js'),
  migrate: () => import('./migrate.js'),
  'build-worker': () => import('./build-worker.js'),
};

const WRONG_USAGE = 2;

async function run(args: string[]): Promise<void> {
  const { version, description } = createRequire(import.meta.url)('../../package.json');
  const program = new Command('flakehound')
    .description(description)
    .version(version)
    .option('--config <file>', 'the configuration (default: $FLAKEHOUND_CONFIG, or flakehound.yaml)')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  // This answers `--version` before any command is loaded.
  const [asked] = program.parseOptions(args).operands;
  const named = Object.entries(COMMANDS).filter(([name]) => name === asked);
  for (const [, load] of named.length > 0 ? named : Object.entries(COMMANDS)) {
    program.addCommand((await load()).command.copyInheritedSettings(program));
  }
  await program.parseAsync(args, { from: 'user' });
}

// Google's client would otherwise probe for a metadata server.
process.env.METADATA_SERVER_DETECTION ??= 'none';
// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  else {
    console.error(process.env.LOG_LEVEL === 'debug' ? error : `flakehound: ${describeError(error)}`);
    process.exitCode = 1;
  }
}
