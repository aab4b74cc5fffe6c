import { Command } from 'commander';
import { judgeDirty } from '../tasks/judge.js';
import { regroup } from '../tasks/regroup.js';
import { withContext } from './with-context.js';

export const command = new Command('regroup')
  .description('group the stored failures again by the current rules, keeping ids and issues')
  .action((_options, self: Command) =>
    withContext(self, async (context) => {
      for (const repo of context.config.repos) {
        const { failures, flakes, changed } = await regroup(context, repo);
        await judgeDirty(context, repo.repo);
        console.log(`${repo.repo}: failures ${failures}, flakes ${flakes}, flakes changed ${changed}`);
      }
    }),
  );
