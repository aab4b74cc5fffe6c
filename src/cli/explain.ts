import { stat } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { InputError } from '../model/errors.js';
import { DEFAULT_BUDGET_MB, MEGABYTE } from '../model/explanation.js';
import { isBuildId, isFlakeName } from '../model/typed-names.js';
import { serverOption } from './arguments.js';
import { explanationReport } from './explain-report.js';
import { type ExplainedRun, explainFolder, explainUrl } from './explain-run.js';
import { inert } from './terminal.js';

const URL_SCHEME = /^(?:https?|gs|s3):\/\//i;

type Options = { json?: boolean; budget?: number; baseline?: string[] };

function megabytes(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text) * MEGABYTE;
}

export const command: Command = new Command('explain')
  .description("show what the logs say about a run's failures, or a flake's: findings and a timeline")
  .argument(
    '<target>',
    "a run's folder, the URL of a public Prow run, a stored run's build id, or a flake's id or issue ('#12')",
  )
  .option('--baseline <folders...>', 'passing runs of the same job to compare with (default: found for a URL)')
  .option(
    '--budget <megabytes>',
    `the most to read of a run and its baselines (default: ${DEFAULT_BUDGET_MB} of a URL, all of a folder)`,
    megabytes,
  )
  .addOption(serverOption())
  .option('--json', 'print JSON')
  .action(async (target: string, options: Options) => {
    const { budget, baseline } = options;
    if (URL_SCHEME.test(target) && !isFlakeName(target))
      return printRun(await explainUrl(target, budget ?? DEFAULT_BUDGET_MB * MEGABYTE, baseline), options);
    const found = await stat(target).catch(() => null);
    if (found?.isDirectory())
      return printRun(await explainFolder(target, budget ?? Number.POSITIVE_INFINITY, baseline), options);
    if (!found && (isFlakeName(target) || isBuildId(target))) return printStored(target, options);
    const reason = found
      ? 'it is a file; name the folder that holds build-log.txt'
      : "there is no such folder, and it is neither a URL nor a flake's id, an issue or a build id";
    throw new InputError(`Cannot explain ${inert(target)}: ${reason}.`);
  });

function printRun(run: ExplainedRun, { json }: Options): void {
  for (const warning of run.warnings) console.error(`flakehound: ${inert(warning)}`);
  const reports = run.failures.map((failure, index) => explanationReport(`${index + 1}. ${failure.name}`, failure));
  console.log(json ? JSON.stringify(run, null, 2) : reports.join('\n\n') || 'No failures.');
}

/** A build id stands for its run's URL, unless the service has explained that run already. */
async function printStored(name: string, options: Options): Promise<void> {
  const [{ withAnswers }, { askExplanation }] = await Promise.all([import('./ask.js'), import('./explain-stored.js')]);
  await withAnswers(command, async (ask) => {
    const answer = await askExplanation(ask, name, Boolean(options.budget ?? options.baseline));
    if ('url' in answer)
      return printRun(
        await explainUrl(answer.url, options.budget ?? DEFAULT_BUDGET_MB * MEGABYTE, options.baseline),
        options,
      );
    console.log(options.json ? answer.json : answer.text);
  });
}
