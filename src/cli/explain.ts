import { stat } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { InputError } from '../model/errors.js';
import { DEFAULT_BUDGET_MB, MEGABYTE } from '../model/explanation.js';
import { explanationReport } from './explain-report.js';
import { type ExplainedRun, explainFolder, explainUrl } from './explain-run.js';
import { inert } from './terminal.js';

const URL_SCHEME = /^(?:https?|gs|s3):\/\//i;

type Options = { json?: boolean; budget?: number };

function megabytes(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text) * MEGABYTE;
}

export const command = new Command('explain')
  .description("show what a failed run's logs say about its failures: findings and a timeline")
  .argument('<target>', "a run's folder, or the URL of a public Prow run")
  .option(
    '--budget <megabytes>',
    `the most to read of a run's logs (default: ${DEFAULT_BUDGET_MB} of a URL, all of a folder)`,
    megabytes,
  )
  .option('--json', 'print JSON')
  .action(async (target: string, options: Options) => {
    const { budget } = options;
    if (URL_SCHEME.test(target))
      return printRun(await explainUrl(target, budget ?? DEFAULT_BUDGET_MB * MEGABYTE), options);
    const found = await stat(target).catch(() => null);
    if (found?.isDirectory()) return printRun(await explainFolder(target, budget ?? Number.POSITIVE_INFINITY), options);
    const reason = found ? 'it is a file; name the folder that holds build-log.txt' : 'there is no such folder';
    throw new InputError(`Cannot explain ${inert(target)}: ${reason}.`);
  });

function printRun(run: ExplainedRun, { json }: Options): void {
  for (const warning of run.warnings) console.error(`flakehound: ${inert(warning)}`);
  const reports = run.failures.map((failure, index) => explanationReport(`${index + 1}. ${failure.name}`, failure));
  console.log(json ? JSON.stringify(run, null, 2) : reports.join('\n\n') || 'No failures.');
}
