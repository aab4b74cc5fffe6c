import { Command, Option } from 'commander';
import { quarantine } from '../http/api/schemas/advice.js';
import { serverOption } from './arguments.js';
import { withAnswers } from './ask.js';
import { inert } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; json?: boolean; pattern?: boolean };
export const command: Command = new Command('quarantine')
  .description('list the specs worth skipping on each job, with their evidence and a Ginkgo --skip pattern')
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', "the branch to skip them on (default: the main one, or the job's)")
  .option('--job <name>', 'only this job')
  .option('--json', 'print JSON')
  .addOption(new Option('--pattern', "print only the value for Ginkgo's --skip").conflicts('json'))
  .addOption(serverOption())
  .action(({ repo, branch, job, json, pattern }: Options) =>
    withAnswers(command, async (ask) => {
      const answer = await ask(quarantine, '/v1/quarantine', { query: { repo, branch, job } });
      const list = answer.value;
      if (!list.hasRuns) console.error(inert(`warning: no run of ${job ?? list.repo} is known`));
      if (pattern && !job && list.items.some(({ confined }) => confined)) {
        console.error('warning: specs that fail only on some jobs are left out; name one with --job');
      }
      if (pattern) console.log(inert(list.skip));
      else console.log(json ? answer.json : inert(list.text));
    }),
  );
