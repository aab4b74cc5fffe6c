import { Command } from 'commander';
import { z } from 'zod';
import { failuresToCheck } from '../advice/failures-to-check.js';
import { serverOption } from './arguments.js';
import { CHECK_FAILED, type Question, withAnswers } from './ask.js';
import { extractInputs } from './extract.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; json?: boolean };

const PULL_FORMS = [
  /^(?:(?<repo>[\w.-]+\/[\w.-]+)#|#|pr[ #-]?)?(?<pr>\d+)$/i,
  /^https?:\/\/[^/]+\/(?<repo>[\w.-]+\/[\w.-]+)\/pull\/(?<pr>\d+)(?:[/?#].*)?$/,
];

const answer = z.object({ hasNew: z.boolean(), markdown: z.string() });

async function questionOf(inputs: string[], { repo, branch }: Options): Promise<[string, Question]> {
  const pull = inputs.flatMap((input) => PULL_FORMS.map((form) => form.exec(input.trim())?.groups)).find(Boolean);
  if (!pull) {
    const failures = failuresToCheck(await extractInputs(command, inputs), inert(inputs.join(', ')));
    return ['/v1/check/failures', { query: { repo, branch }, body: { failures } }];
  }
  if (inputs.length > 1) command.error('error: give one PR, or only files');
  if (branch !== undefined) command.error("error: --branch is for files; a PR's runs name their own");
  return ['/v1/check', { query: { repo: pull.repo ?? repo, pr: pull.pr } }];
}

export const command: Command = new Command('check')
  .description('say which failures of a PR or of some files are known, and exit 3 if any is new')
  .argument('<pr-or-file...>', "a PR's number, owner/name#number or URL; or what `extract` takes")
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', "the branch that the files tested, so that another's breakage is no excuse")
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action(async (inputs: string[], options: Options) => {
    const question = await questionOf(inputs, options);
    await withAnswers(command, async (ask) => {
      const { value, json } = await ask(answer, ...question);
      console.log(options.json ? json : inert(value.markdown));
      if (value.hasNew) process.exitCode = CHECK_FAILED;
    });
  });
