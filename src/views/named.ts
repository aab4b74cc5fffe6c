import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { reposWithPull } from '../store/queries/scope.js';
import { type FlakeItem, listFlakes } from './flakes.js';
import { scoped } from './scope.js';

const MAX_FLAKES_OF_AN_ISSUE = 50;

/** The configured repos that have a run of a PR with this number. */
export async function reposOfPull(context: Context, number: number, repo?: string): Promise<string[]> {
  const names = await reposWithPull(context.db, await scoped(context, { repo }), number);
  return names.flatMap((name) => findRepo(context.config, name)?.repo ?? []);
}

/** The flakes that an issue reports, worst first. With no `tracker`, it is a number in any configured one. */
export async function flakesOfIssue(context: Context, number: number, tracker?: string): Promise<FlakeItem[]> {
  const issue = tracker ? { tiedTo: { trackers: [tracker.toLowerCase()], number } } : { issue: number };
  return (await listFlakes(context, { ...issue, limit: MAX_FLAKES_OF_AN_ISSUE })).items;
}
