import { Command, Option } from 'commander';
import type { z } from 'zod';
import { QUARANTINE_WHY } from '../advice/quarantine.js';
import { quarantine } from '../http/api/schemas/advice.js';
import { howToSkip, skipPattern } from '../issues/spec-pattern.js';
import { day, minute, paragraphs, words } from '../model/phrases.js';
import { serverOption } from './arguments.js';
import { withAnswers } from './ask.js';
import { columns, indent, inert, paint } from './terminal.js';

type Options = { repo?: string; branch?: string; job?: string; json?: boolean; pattern?: boolean };
type List = z.output<typeof quarantine>;
type Item = List['items'][number];

const describeIssue = (issue: Item['issue']): string => (issue ? `${issue.url} (${issue.state})` : 'none');
const entry = (name: string, facts: string[][]): string => `${columns([[name]])}\n${indent(columns(facts), 2)}`;

function section(title: string, parts: string[]): string | false {
  return parts.length > 0 && `${paint('bold', inert(title))}\n${indent(parts.join('\n\n'), 2)}`;
}

function describeItem({ name, reason, failures, executions, declaredAt, lastFailure, issue }: Item): string {
  return entry(name, [
    [
      'Why',
      `${QUARANTINE_WHY[reason]}; ${executions > 0 ? `failed ${failures} of ${executions}` : 'has not run lately'}`,
    ],
    ['It', declaredAt ?? "not shown in the runs' files"],
    ['Last', `${minute(lastFailure.startedAt)} UTC, ${lastFailure.url}`],
    ['Issue', describeIssue(issue)],
  ]);
}

function describeList({ repo, branch, job, items, leftOut, skipped, ginkgoCommand }: List): string {
  const onBranch = branch !== null && `for ${branch}`;
  const jobs = [...new Set(items.map((item) => item.job))].map((name) => {
    const specs = items.filter((item) => item.job === name);
    return section(words(name, onBranch), [...specs.map(describeItem), howToSkip(skipPattern(specs), ginkgoCommand)]);
  });
  return paragraphs(
    items.length === 0 && inert(`${words('No spec is worth skipping on', job ?? `any job of ${repo}`, onBranch)}.`),
    ...jobs,
    section(
      'Left out',
      leftOut.map(({ name, why }) => entry(name, [[why]])),
    ),
    section(
      'Skipped today',
      skipped.map(({ name, since, ranBefore, issue }) =>
        entry(name, [
          ['Since', words(day(since), !ranBefore && 'or earlier')],
          ['Issue', describeIssue(issue)],
        ]),
      ),
    ),
  );
}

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
      else console.log(json ? answer.json : describeList(list));
    }),
  );
