import { Command } from 'commander';
import type { Instant } from '../model/time.js';
import { parseTime, serverOption } from './arguments.js';
import { EXIT_STATUSES, printedAnswer, withAnswers } from './ask.js';
import { inert } from './terminal.js';

type Options = { since?: Instant; repo?: string; branch?: string; check?: boolean; json?: boolean };

export const command: Command = new Command('report')
  .description("a repo's or a branch's health, as Markdown: what is broken, costly, new, fixed or back")
  .option('--since <time>', 'a date, a time or an age (default: 7d)', parseTime)
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--branch <name>', 'only this branch')
  .option(
    '--check',
    "exit 3 if a job's latest run of merged code is red, or something is broken, and 4 if it cannot tell",
  )
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action(({ since, repo, branch, check, json }: Options) =>
    withAnswers(command, async (ask) => {
      const query = { repo, branch, since: since === undefined ? undefined : new Date(since).toISOString() };
      const report = await ask(printedAnswer, '/v1/report', { query });
      console.log(json ? report.json : inert(report.value.markdown));
      if (check) process.exitCode = EXIT_STATUSES[report.value.answer];
    }),
  );
