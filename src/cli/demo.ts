import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { defaultSettings } from '../demo/memory-forge.js';
import type { MemoryIssue } from '../demo/memory-repos.js';
import { type Demo, startDemo, writeSample } from '../demo/run-demo.js';
import { sampleHistory } from '../demo/sample-history.js';
import { hasBoardMarker } from '../issues/marker.js';
import { InputError } from '../model/errors.js';
import { asSentence, createLogger } from '../tasks/logger.js';
import { wholeNumber } from './arguments.js';
import { formatPlan } from './plan-report.js';
import { paint } from './terminal.js';
import { shutdownSignal } from './with-context.js';

type Options = { port: number; exit?: boolean; writeTo?: string };

async function exportSample(folder: string): Promise<void> {
  const taken = ['bucket', 'flakehound.yaml'].map((name) => join(folder, name)).find(existsSync);
  if (taken) throw new InputError(`${taken} exists already; name a new folder`);
  const { configFile, runs } = await writeSample(folder);
  console.log(`Wrote ${runs.length} sample runs. Try: flakehound backfill --config ${configFile}`);
}

function fateOf({ state, stateReason, closing, comments, author }: MemoryIssue): string {
  if (author !== defaultSettings().login) return "a person's, adopted";
  if (stateReason === 'reopened') return 'reopened: its fix did not hold';
  if (state === 'open') return 'filed';
  const fixed = closing?.pull ? `fixed by PR ${closing.pull}` : 'closed';
  return comments.some(({ body }) => body.includes('backport')) ? `${fixed}, which lacks a backport` : fixed;
}

function show({ plan, issues: all, story }: Demo): void {
  const board = all.find(({ body }) => hasBoardMarker(body));
  const issues = all.filter((issue) => issue !== board);
  console.log(paint('bold', 'The tracker, which is in memory, as of 12 hours ago'));
  for (const issue of issues) console.log(`  #${issue.number} ${issue.title} ${paint('dim', `(${fateOf(issue)})`)}`);
  console.log(`\n${paint('bold', 'One flake, from its issue to a verified fix')}`);
  for (const [index, step] of story.entries()) console.log(`  ${index + 1}. ${step}`);
  if (board) console.log(`\n${paint('bold', `The board, #${board.number}`)}\n\n${board.body}`);
  console.log(`\n${formatPlan(plan, { at: Date.now(), all: false })}`);
  const worst = issues.find(({ body }) => body.includes('after the spec gave up'));
  if (worst) console.log(`\n${paint('bold', 'One of those issues in full')}\n\n# ${worst.title}\n\n${worst.body}`);
}

async function runDemo({ port, exit }: Options): Promise<void> {
  // Nothing here is worth a clean shutdown.
  shutdownSignal().addEventListener('abort', () => process.exit());
  const end = Date.now();
  const sample = sampleHistory(end);
  console.error(`Reading ${sample.runs.length} sample runs, day by day…`);
  const log = createLogger('warn', (entry) => console.error(asSentence(entry)));
  const demo = await startDemo(sample, end, port, log);
  show(demo);
  if (exit) await demo.close();
  else console.log(`\nDashboard: ${paint('cyan', demo.url)}\nNothing was sent to GitHub. Press Ctrl-C to stop.`);
}

export const command = new Command('demo')
  .description('run the service on two weeks of sample runs, with a tracker in memory, and show its issues')
  .option('--port <number>', 'for the dashboard; 0 picks a free one', wholeNumber(0, 65_535), 0)
  .option('--exit', 'print the issues and exit, instead of serving the dashboard')
  .option('--write-to <folder>', 'only write the sample bucket and its configuration, to try other commands on')
  .action((options: Options) => (options.writeTo ? exportSample(options.writeTo) : runDemo(options)));
