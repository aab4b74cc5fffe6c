import { Command } from 'commander';
import type { Context } from '../context.js';
import { serverOption } from './arguments.js';
import { EXIT_STATUSES, printedAnswer, withAnswers } from './ask.js';
import { inert } from './terminal.js';

type Options = { repo?: string; json?: boolean; backtest?: boolean };

const answer = printedAnswer.partial({ answer: true });

/** A server keeps its own copy of the issues current. A database that only backfills may never have had one. */
async function readTracker(context: Context, name: string | undefined): Promise<void> {
  const { catchUpWithTracker } = await import('../tasks/catch-up.js');
  const trouble = await catchUpWithTracker(context, name);
  if (trouble) console.error(`warning: ${inert(trouble)}`);
}

export const command: Command = new Command('audit')
  .description(
    "hold the tracker's open flake issues against the runs; writes nothing to GitHub, and exits 4 if it cannot tell",
  )
  .option('--repo <owner/name>', 'needed when there are several')
  .option('--backtest', "instead, compare people's issues with those that Flakehound would have opened")
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action(({ repo, json, backtest }: Options) =>
    withAnswers(command, async (ask, context) => {
      if (context) await readTracker(context, repo);
      const result = await ask(answer, backtest ? '/v1/backtest' : '/v1/audit', { query: { repo } });
      console.log(json ? result.json : inert(result.value.markdown));
      process.exitCode = EXIT_STATUSES[result.value.answer ?? 'yes'];
    }),
  );
