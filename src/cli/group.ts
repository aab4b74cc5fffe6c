import { createInterface } from 'node:readline';
import { Command } from 'commander';
import { bucketsOf } from '../group/buckets.js';
import { type Grouped, groupFailures } from '../group/group.js';
import type { CandidateIssue } from '../issues/adoption/index.js';
import type { Rule } from '../model/rule.js';
import { type Row, readIssues, readRows } from './group-input.js';

export const command = new Command('group')
  .description('group failures by cause: JSON Lines {id, repo, suite, name, message, location} → {id, group, issue}')
  .option('--issues <file>', 'also find the issue that covers each, in `gh issue list --json number,title,body,state`')
  .addHelpText('after', '\nReads standard input. With --config, the rules of that file apply.')
  .action(async (options: { issues?: string }, self: Command) => {
    if (process.stdin.isTTY) self.error('error: give the failures on standard input');
    const rulesOf = await loadRules(self.optsWithGlobals<{ config?: string }>().config);
    const issues = options.issues === undefined ? [] : await readIssues(options.issues);
    const rows = await readRows(createInterface({ input: process.stdin, crlfDelay: Infinity }));
    const groups = groupFailures(rows, rulesOf);
    const covering = await coveringIssues(rows, groups, issues);
    const lines = rows.map(({ id }, index) => {
      const { group = null, ruleIssue = null } = groups[index] ?? {};
      return `${JSON.stringify({ id, group, issue: ruleIssue ?? covering.get(group) ?? null })}\n`;
    });
    process.stdout.write(lines.join(''));
  });

async function loadRules(path: string | undefined): Promise<(repo: string) => Rule[]> {
  if (path === undefined) return () => [];
  const [{ findRepo }, { loadConfig }] = await Promise.all([
    import('../config/config.js'),
    import('../node/config-file.js'),
  ]);
  const config = await loadConfig(path);
  return (repo) => findRepo(config, repo)?.rules ?? [];
}

/** By group, as in the service: an issue that covers one of a flake's failures covers the flake. */
async function coveringIssues(
  rows: Row[],
  groups: (Grouped | null)[],
  issues: CandidateIssue[],
): Promise<Map<string | null, number | null>> {
  if (issues.length === 0) return new Map();
  const { findCoveringIssue } = await import('../issues/adoption/index.js');
  const flakes = bucketsOf(rows.entries(), ([index]) => groups[index]?.group ?? null);
  return new Map(
    [...flakes].map(([group, entries]) => {
      const failures = entries.map(([, row]) => row);
      const runs = failures.flatMap(({ job, build }) => (job && build ? { job, build } : []));
      return [group, findCoveringIssue({ failures, runs }, issues)];
    }),
  );
}
