import { Command } from 'commander';
import { failuresToCheck } from '../advice/failures-to-check.js';
import { serverOption } from './arguments.js';
import { EXIT_STATUSES, printedAnswer, type Question, UnknownToServiceError, withAnswers } from './ask.js';
import { extractInputs, urlAmong } from './extract.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; json?: boolean };

type Asked = [path: string, question: Question];

const PULL_FORMS = [
  /^(?:(?<repo>[\w.-]+\/[\w.-]+)#|#|pr[ #-]?)?(?<pr>\d+)$/i,
  /^https?:\/\/[^/]+\/(?<repo>[\w.-]+\/[\w.-]+)\/pull\/(?<pr>\d+)(?:[/?#].*)?$/,
];

/** A run that the service has not stored is read from its bucket, and says itself which branch and job it is of. */
async function questionOfFiles(inputs: string[], { repo, branch, job }: Options): Promise<Asked> {
  const { extraction, facts } = await extractInputs(command, inputs);
  const body = failuresToCheck(extraction, inert(inputs.join(', ')));
  if (facts?.result === null) body.unknown.push('The run has not finished.');
  const query = { repo, branch: branch ?? facts?.checkouts[0]?.branch ?? undefined, job: job ?? facts?.job };
  return ['/v1/check/failures', { query, body }];
}

async function questionOf(inputs: string[], options: Options): Promise<Asked> {
  const pull = inputs.flatMap((input) => PULL_FORMS.map((form) => form.exec(input.trim())?.groups)).find(Boolean);
  if (!pull) {
    const url = urlAmong(command, inputs);
    return url ? ['/v1/check/run', { query: { url } }] : questionOfFiles(inputs, options);
  }
  if (inputs.length > 1) command.error('error: give one PR, or only files');
  if ((options.branch ?? options.job) !== undefined)
    command.error("error: --branch and --job are for files; a PR's runs name their own");
  return ['/v1/check', { query: { repo: pull.repo ?? options.repo, pr: pull.pr } }];
}

export const command: Command = new Command('check')
  .description('say which failures of a PR or of some files are known; exit 3 if any is new, and 4 if it cannot tell')
  .argument('<pr-or-file...>', "a PR's number, owner/name#number or URL; or what `extract` takes")
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', 'the branch that the files tested (default: the main one)')
  .option('--job <name>', 'the job that the files are from, which matters for a breakage that only some jobs have')
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action(async (inputs: string[], options: Options) => {
    const question = await questionOf(inputs, options);
    await withAnswers(command, async (ask) => {
      const { value, json } = await ask(printedAnswer, ...question).catch(async (error: unknown) => {
        if (!(error instanceof UnknownToServiceError && question[0] === '/v1/check/run')) throw error;
        return ask(printedAnswer, ...(await questionOfFiles(inputs, options)));
      });
      console.log(options.json ? json : inert(value.text));
      process.exitCode = EXIT_STATUSES[value.answer];
    });
  });
