import { Command } from 'commander';
import { failuresToCheck } from '../advice/failures-to-check.js';
import { isBuildId, readIssue, readPull } from '../model/typed-names.js';
import { serverOption } from './arguments.js';
import { EXIT_STATUSES, printedAnswer, type Question, UnknownToServiceError, withAnswers } from './ask.js';
import { extractInputs, urlAmong } from './extract.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; json?: boolean };

type Asked = [path: string, question: Question];

/** A run that the service has not stored is read from its bucket, and says itself which branch and job it is of. */
async function questionOfFiles(inputs: string[], { repo, branch, job }: Options): Promise<Asked> {
  const { extraction, facts } = await extractInputs(command, inputs);
  const body = failuresToCheck(extraction, inert(inputs.join(', ')));
  if (facts?.result === null) body.unknown.push('The run has not finished.');
  const query = { repo, branch: branch ?? facts?.checkouts[0]?.branch ?? undefined, job };
  return ['/v1/check/failures', { query, body: { ...body, job: facts?.job } }];
}

async function questionOf(inputs: string[], options: Options): Promise<Asked> {
  const pull = inputs.map(readPull).find(Boolean);
  if (!pull) {
    const issue = inputs.map(readIssue).find(Boolean);
    if (issue)
      command.error(
        `error: that is an issue; "flakehound explain '${issue.repo ?? ''}#${issue.number}'" shows its flake`,
      );
    const url = inputs.length === 1 && inputs.every(isBuildId) ? inputs[0] : urlAmong(command, inputs);
    return url ? ['/v1/check/run', { query: { url } }] : questionOfFiles(inputs, options);
  }
  if (inputs.length > 1) command.error('error: give one PR, or only files');
  if ((options.branch ?? options.job) !== undefined)
    command.error("error: --branch and --job are for files; a PR's runs name their own");
  return ['/v1/check', { query: { repo: pull.repo ?? options.repo, pr: pull.number } }];
}

export const command: Command = new Command('check')
  .description('say which failures of a PR or of some files are known; exit 3 if any is new, and 4 if it cannot tell')
  .argument('<pr-or-file...>', "a PR's number, owner/name#number or URL; a build id; or what `extract` takes")
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', 'the branch that the files tested (default: the main one)')
  .option('--job <name>', 'the job that the files are from, which matters for a breakage that only some jobs have')
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action(async (inputs: string[], options: Options) => {
    const question = await questionOf(inputs, options);
    await withAnswers(command, async (ask) => {
      const { value, json } = await ask(printedAnswer, ...question).catch(async (error: unknown) => {
        if (!(error instanceof UnknownToServiceError && question[0] === '/v1/check/run') || inputs.some(isBuildId))
          throw error;
        return ask(printedAnswer, ...(await questionOfFiles(inputs, options)));
      });
      console.log(options.json ? json : inert(value.text));
      process.exitCode = EXIT_STATUSES[value.answer];
    });
  });
