import { Command } from 'commander';
import { failuresToCheck } from '../advice/failures-to-check.js';
import { serverOption } from './arguments.js';
import { EXIT_STATUSES, printedAnswer, type Question, withAnswers } from './ask.js';
import { extractInputs } from './extract.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; json?: boolean };

const PULL_FORMS = [
  /^(?:(?<repo>[\w.-]+\/[\w.-]+)#|#|pr[ #-]?)?(?<pr>\d+)$/i,
  /^https?:\/\/[^/]+\/(?<repo>[\w.-]+\/[\w.-]+)\/pull\/(?<pr>\d+)(?:[/?#].*)?$/,
];

async function questionOf(inputs: string[], { repo, branch, job }: Options): Promise<[string, Question]> {
  const pull = inputs.flatMap((input) => PULL_FORMS.map((form) => form.exec(input.trim())?.groups)).find(Boolean);
  if (!pull) {
    const body = failuresToCheck(await extractInputs(command, inputs), inert(inputs.join(', ')));
    return ['/v1/check/failures', { query: { repo, branch, job }, body }];
  }
  if (inputs.length > 1) command.error('error: give one PR, or only files');
  if ((branch ?? job) !== undefined)
    command.error("error: --branch and --job are for files; a PR's runs name their own");
  return ['/v1/check', { query: { repo: pull.repo ?? repo, pr: pull.pr } }];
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
      const { value, json } = await ask(printedAnswer, ...question);
      console.log(options.json ? json : inert(value.text));
      process.exitCode = EXIT_STATUSES[value.answer];
    });
  });
