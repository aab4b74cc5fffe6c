import { Command, Option } from 'commander';
import type { Quarantine, QuarantineItem } from '../advice/quarantine.js';
import type { Config } from '../config/config.js';
import { shellQuote, skipPattern } from '../issues/spec-pattern.js';
import { InputError } from '../model/errors.js';
import { minute } from '../model/phrases.js';
import { linksOf, type RunSource } from '../model/source.js';
import { hasRuns } from '../store/queries/quarantine.js';
import { quarantine } from '../views/quarantine.js';
import { columns, indent, inert, paint } from './terminal.js';
import { withContext } from './with-context.js';

type Options = { repo?: string; job?: string; json?: boolean; pattern?: boolean };

const REASONS: Record<QuarantineItem['reason'], string> = {
  unsupported: 'never passed on this job',
  broken: 'broken on this platform alone',
  flaky: 'flaky',
};

function onlyRepo({ repos }: Config): string {
  const [only, ...others] = repos.map(({ repo }) => repo);
  if (only && others.length === 0) return only;
  throw new InputError(`choose a repo with --repo: ${[only, ...others].join(', ')}`);
}

function describeItem(item: QuarantineItem, sources: RunSource[]): string {
  const { name, reason, failures, executions, declaredAt, lastFailure, issue } = item;
  const facts = [
    ['Why', `${REASONS[reason]}; ${executions > 0 ? `failed ${failures} of ${executions}` : 'has not run lately'}`],
    ['It', declaredAt ?? "not shown in the runs' files"],
    ['Last', `${minute(lastFailure.startedAt)} UTC, ${linksOf(sources, lastFailure).page}`],
    ['Issue', issue ? `${issue.url} (${issue.state})` : 'none'],
  ];
  return `${columns([[name]])}\n${indent(columns(facts), 2)}`;
}

function describeList({ repo, job, items }: Quarantine, sources: RunSource[]): string {
  if (items.length === 0) return inert(`No spec is worth skipping on ${job ?? `any job of ${repo}`}.`);
  const sections = [...new Set(items.map((item) => item.job))].map((name) => {
    const specs = items.filter((item) => item.job === name);
    const parts = [...specs.map((item) => describeItem(item, sources)), `--skip=${shellQuote(skipPattern(specs))}`];
    return `${paint('bold', inert(name))}\n${indent(parts.join('\n\n'), 2)}`;
  });
  return sections.join('\n\n');
}

export const command = new Command('quarantine')
  .description('list the specs worth skipping on each job, with their evidence and a Ginkgo --skip pattern')
  .option('--repo <owner/name>', 'needed when the configuration has several')
  .option('--job <name>', 'only this job')
  .option('--json', 'print JSON')
  .addOption(new Option('--pattern', "print only the value for Ginkgo's --skip").conflicts('json'))
  .action(({ repo, job, json, pattern }: Options) =>
    withContext(command, async (context) => {
      const list = await quarantine(context, repo ?? onlyRepo(context.config), job);
      if (job && !(await hasRuns(context.db, job))) context.log.warn('no run of this job is known', { job });
      if (pattern && !job && list.items.some(({ confined }) => confined)) {
        context.log.warn('specs that fail only on some jobs are left out; name one with --job');
      }
      if (pattern) console.log(list.skip);
      else console.log(json ? JSON.stringify(list, null, 2) : describeList(list, context.sources));
    }),
  );
