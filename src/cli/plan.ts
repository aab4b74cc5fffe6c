import { Command, Option } from 'commander';
import { z } from 'zod';
import { findRepo, type RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { plan as published } from '../http/api/schemas/plan.js';
import { InputError } from '../model/errors.js';
import type { RunRef } from '../model/run.js';
import { linksOf } from '../model/source.js';
import type { Instant } from '../model/time.js';
import { type Plan, planRepo } from '../tasks/plan.js';
import { flakeIdNamed } from '../views/names.js';
import { parseTime, serverOption } from './arguments.js';
import { type Ask, withAnswers } from './ask.js';
import { explainFlake, formatIssues, formatPlan } from './plan-report.js';
import { inert } from './terminal.js';

type Options = { json?: boolean; at?: Instant; repo?: string; all?: boolean; issues?: boolean; flake?: string };

function chooseRepos({ config }: Context, name: string | undefined): RepoConfig[] {
  if (name === undefined) return config.repos;
  const repo = findRepo(config, name);
  if (!repo) throw new InputError(`${name} is not among the configuration's repos`);
  return [repo];
}

function asJson(plans: Plan[], at: Instant): string {
  const actions = plans.flatMap(({ repo, actions }) => actions.map((action) => ({ repo, ...action })));
  const notFiled = plans.flatMap(({ repo, notFiled }) => notFiled.map((entry) => ({ repo, ...entry })));
  const boards = plans.flatMap(({ repo, board }) => (board ? { repo, ...board } : []));
  const notes = [...new Set(plans.flatMap((plan) => plan.notes))];
  return JSON.stringify({ at: new Date(at).toISOString(), notes, actions, boards, notFiled }, null, 2);
}

/** The plans, and what it takes to print them. */
type Planned = { plans: Plan[]; at: Instant; pageOf: (run: RunRef) => string; expand: (id: string) => Promise<string> };

async function planHere(context: Context, options: Options): Promise<Planned> {
  const at = options.at ?? context.now();
  const plans: Plan[] = [];
  for (const repo of chooseRepos(context, options.repo))
    plans.push(await planRepo(context, repo, at, { withFailures: options.json ?? false }));
  const expand = async (name: string): Promise<string> =>
    (await flakeIdNamed(context, name, { parameter: 'flake', repo: options.repo })) ?? name;
  return { plans, at, pageOf: (run) => linksOf(context.sources, run).page, expand };
}

async function planThere(ask: Ask, options: Options): Promise<Planned> {
  const query = { repo: options.repo, at: options.at === undefined ? undefined : new Date(options.at).toISOString() };
  const { at, runUrls, ...plan } = (await ask(published, '/v1/plan', { query })).value;
  // The schema leaves a flake's evidence open, as `--json` does.
  const plans = [plan as unknown as Plan];
  const expand = async (id: string): Promise<string> =>
    (await ask(z.object({ id: z.string() }), `/v1/flakes/${encodeURIComponent(id)}`, { query: { repo: options.repo } }))
      .value.id;
  return { plans, at, pageOf: (run) => runUrls[run.id] ?? '', expand };
}

async function format({ plans, at, pageOf, expand }: Planned, options: Options): Promise<string> {
  for (const note of new Set(plans.flatMap(({ notes }) => notes))) console.error(`note: ${inert(note)}`);
  if (options.json) return asJson(plans, at);
  if (options.issues)
    return formatIssues(plans.flatMap(({ actions, board }) => [...actions, ...(board ? [board] : [])]));
  if (options.flake === undefined)
    return plans.map((each) => formatPlan(each, { at, all: options.all ?? false })).join('\n\n');
  const id = await expand(options.flake);
  const entry = plans
    .flatMap(({ actions, notFiled }) => [...actions, ...notFiled])
    .find(({ flake }) => flake.id === id);
  if (!entry) throw new InputError(`the plan has no flake ${JSON.stringify(id)}; "plan --all" lists them`);
  return explainFlake(entry, pageOf);
}

export const command = new Command('plan')
  .description('show what would be done on GitHub and why; changes nothing')
  .option('--at <time>', 'go by the runs finished by then, such as 2026-05-22T10:00Z or 3d (default: now)', parseTime)
  .option('--repo <owner/name>', 'only this repo')
  .option('--all', 'list every flake that is left alone, not only the worst')
  .addOption(new Option('--issues', 'print the full text of each issue and comment').conflicts(['json', 'flake']))
  .addOption(
    new Option(
      '--flake <id>',
      "print one flake's evidence, and its issue's text; 8 characters of the id, or its issue's number or URL, will do",
    ).conflicts('json'),
  )
  .option('--json', 'print JSON')
  .addOption(serverOption())
  .action((options: Options, self: Command) =>
    withAnswers(self, async (ask, context) => {
      const planned = await (context ? planHere(context, options) : planThere(ask, options));
      console.log(await format(planned, options));
    }),
  );
