import { Command, Option } from 'commander';
import { quarantine } from '../http/api/schemas/advice.js';
import { serverOption } from './arguments.js';
import { withAnswers } from './ask.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; pr?: string; json?: boolean; pattern?: boolean };
export const command: Command = new Command('quarantine')
  .description('propose specs to skip, with their costs, and give the Ginkgo --skip pattern of those that are approved')
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', "the branch to skip them on (default: the main one, or the job's)")
  .option('--job <name>', 'only this job')
  .option('--pr <number>', 'the PR that the job tests, which runs the specs whose issues it cites')
  .option('--json', 'print JSON')
  .addOption(new Option('--pattern', "print only the value for Ginkgo's --skip").conflicts('json'))
  .addOption(serverOption())
  .action(({ repo, branch, job, pr, json, pattern }: Options) =>
    withAnswers(command, async (ask) => {
      // A job that tests no PR passes an empty $PULL_NUMBER.
      const answer = await ask(quarantine, '/v1/quarantine', { query: { repo, branch, job, pr: pr || undefined } });
      const list = answer.value;
      if (!list.hasRuns) console.error(inert(`warning: no run of ${job ?? list.repo} is known`));
      if (pattern && !job && list.quarantined.length > 0) {
        console.error(
          'warning: without --job this is a pattern for PRs, and leaves out specs that fail only on some jobs',
        );
      }
      if (pattern) console.log(inert(list.skip));
      else console.log(json ? answer.json : inert(list.text));
    }),
  );
