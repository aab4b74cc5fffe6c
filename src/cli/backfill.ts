import { Command } from 'commander';
import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import { count } from '../model/phrases.js';
import { DAY, type Instant } from '../model/time.js';
import { type BackfillSummary, backfill, DEFAULT_CONCURRENCY } from '../tasks/backfill.js';
import { explainRepos } from '../tasks/explain/index.js';
import { parseTime, wholeNumber } from './arguments.js';
import { describeLeft, progressBar } from './backfill-report.js';
import { inert } from './terminal.js';
import { withContext } from './with-context.js';

type Options = { since?: Instant; concurrency: number };

function report({ ingested, jobs, dropped, left, unlisted }: BackfillSummary): void {
  const pending = left.filter(({ state }) => state === 'pending').length;
  const asides = [
    dropped > 0 && `${dropped} dropped as another repo's`,
    pending > 0 && `${pending} left pending`,
    left.length > pending && `${left.length - pending} abandoned`,
  ];
  console.log(
    `${[`Ingested ${count(ingested, 'run')} of ${count(jobs, 'job')}`, ...asides.filter(Boolean)].join('; ')}.`,
  );
  if (jobs === 0) console.error('warning: nothing matches the configuration\'s "jobs" or "workflows"');
  for (const { job, reason } of unlisted) console.error(inert(`${job} could not be listed: ${reason}`));
  for (const line of describeLeft(left)) console.error(line);
}

async function run(context: Context, options: Options): Promise<void> {
  const { repos, retention_days } = context.config;
  if (repos.every(({ jobs, actions }) => jobs.length === 0 && !actions)) {
    throw new InputError('there is nothing to backfill: give a repo "jobs" or "actions" in the configuration');
  }
  const retained = context.now() - retention_days * DAY;
  const since = options.since ?? retained;
  // A date, or an age that was worked out a moment ago, may be a little early.
  if (since < retained - DAY) {
    const days = Math.ceil((context.now() - since) / DAY);
    throw new InputError(
      `runs older than ${retention_days} days would be pruned again; set retention_days to ${days} or more, or give a later --since`,
    );
  }
  const bar = progressBar(process.stderr);
  const summary = await backfill(context, { ...options, since, onProgress: bar.show, onNotice: bar.tell }).finally(
    bar.clear,
  );
  report(summary);
  await explainRepos(context);
  if (summary.interrupted) throw new Error('interrupted; run the same command again to go on');
  if (summary.unlisted.length > 0 || summary.left.some(({ failed }) => failed)) {
    throw new Error('some runs could not be read; run the same command again to retry them');
  }
}

export const command: Command = new Command('backfill')
  .description("ingest the configured jobs' runs; resumable, and writes nothing to GitHub")
  .option('--since <time>', 'a date, a time or an age such as 14d (default: retention_days ago)', parseTime)
  .option('--concurrency <runs>', 'how many runs to read at once', wholeNumber(1, 256), DEFAULT_CONCURRENCY)
  .action((options: Options) => withContext(command, (context) => run(context, options)));
