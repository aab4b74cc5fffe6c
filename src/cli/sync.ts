import { Command } from 'commander';
import { syncOnce } from '../tasks/sync.js';
import { inert } from './terminal.js';
import { withContext } from './with-context.js';

export const command = new Command('sync')
  .description('poll, ingest and update issues once, then exit: for cron')
  .action((_options: unknown, self: Command) =>
    withContext(self, async (context) => {
      const { jobs, ingested, pending, abandoned, writes, errors } = await syncOnce(context);
      console.log(
        `Jobs polled: ${jobs}. Runs ingested: ${ingested}, still pending: ${pending}, abandoned: ${abandoned}. GitHub writes: ${writes}.`,
      );
      if (context.signal.aborted) errors.push('interrupted; the next pass goes on from here');
      for (const error of errors) console.error(`flakehound: ${inert(error)}`);
      if (errors.length > 0) process.exitCode = 1;
    }),
  );
