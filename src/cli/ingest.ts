import { Command } from 'commander';
import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import { count } from '../model/phrases.js';
import { ingestNow, judgeRepos } from '../tasks/backfill.js';
import { explainRepos } from '../tasks/explain/index.js';
import { type AcceptedRun, acceptRun } from '../tasks/intake.js';
import { urlOfRun } from '../views/names.js';
import { inert } from './terminal.js';
import { withContext } from './with-context.js';

/** A bad URL costs only itself. */
async function run(context: Context, urls: string[]): Promise<void> {
  const accepted = new Map<number, AcceptedRun>();
  let missed = 0;
  const miss = (why: string): void => {
    missed++;
    console.error(inert(why));
  };
  for (const url of urls) {
    try {
      const first = await acceptRun(context, await urlOfRun(context, url), { again: true });
      for (const found of [first, ...first.siblings]) accepted.set(found.id, found);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      miss(error.message);
    }
  }
  await ingestNow(context, [...accepted.values()], {
    onResult({ job, build }, result) {
      if (result.outcome === 'ingested') console.log(`${job} ${build}: ingested for ${result.repo}`);
      else if (result.outcome === 'skipped') console.log(`${job} ${build}: taken over by another process`);
      else miss(`${job} ${build} was not ingested: ${result.reason}`);
    },
  });
  await judgeRepos(context);
  await explainRepos(context);
  if (context.signal?.aborted) throw new Error('interrupted');
  if (missed > 0) throw new Error(`${missed} of ${count(urls.length, 'run')} could not be ingested`);
}

export const command: Command = new Command('ingest')
  .description('ingest these runs now, replacing what is stored of them')
  .argument('<url...>', 'any Prow or GCS URL of a run')
  .action((urls: string[]) => withContext(command, (context) => run(context, urls)));
