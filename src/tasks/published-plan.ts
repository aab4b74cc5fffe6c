import { type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { BOARD_TITLE } from '../issues/board.js';
import { linksOf } from '../model/source.js';
import type { Instant } from '../model/time.js';
import { publicTrackers } from '../store/queries/endings.js';
import { askedRepo } from '../views/repo.js';
import { type Plan, type PlannedAction, planAsStored } from './plan.js';
import { keptReplays } from './replays.js';

export type PublishedPlan = {
  at: Instant;
  repo: string;
  notes: string[];
  actions: (PlannedAction & { repo: string })[];
  board: Plan['board'];
  notFiled: (Plan['notFiled'][number] & { repo: string })[];
  runUrls: Record<string, string>;
};

async function planToPublish(context: Context, repo: RepoConfig, at: Instant): Promise<PublishedPlan> {
  const plan = await planAsStored(context, repo, at);
  const isPublic = (await publicTrackers(context.db)).has(trackerKeyOf(repo));
  const actions = plan.actions.map((action) => ({
    ...{ repo: repo.repo, ...action },
    ...(action.issue !== null && !isPublic && { title: action.flake.title, body: '' }),
  }));
  const runs = [...actions, ...plan.notFiled].flatMap(({ flake }) => flake.judgement.occurrences.map(({ run }) => run));
  return {
    at,
    repo: repo.repo,
    notes: ['This goes by the issues that the service has read.'],
    actions,
    board: plan.board && { ...plan.board, ...(!isPublic && { title: BOARD_TITLE, body: '' }) },
    notFiled: plan.notFiled.map((entry) => ({ repo: repo.repo, ...entry })),
    runUrls: Object.fromEntries(runs.map((run) => [run.id, linksOf(context.sources, run).page])),
  };
}

const plans = keptReplays<PublishedPlan>();

/** A plan that anyone who may read can ask for: it spends none of GitHub's allowance, and quotes no private issue. */
export async function publishedPlan(
  context: Context,
  { repo: name, at }: { repo?: string | undefined; at?: Instant | undefined },
): Promise<PublishedPlan> {
  const repo = askedRepo(context.config, name);
  return plans(context, repo, String(at), () => planToPublish(context, repo, at ?? context.now()));
}
