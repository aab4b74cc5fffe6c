import { findRepo, type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { digest } from '../group/digest.js';
import { MINUTE } from '../model/time.js';
import { findStamp, type Stamped, saveStamp, stampOf } from '../store/stamps.js';

/** Time alone changes decisions too, though by hours and days: a cap lifts, or a flake has been quiet for long enough. */
const STAMP_LIFE = 30 * MINUTE;

/** Stands for all that a repo's plan goes by, but for the time: its stored data, its settings and the credentials. */
export async function takeStamp({ db, config, forge, now }: Context, repo: RepoConfig): Promise<Stamped> {
  const takenAt = now();
  const upstream = repo.upstream && findRepo(config, repo.upstream);
  const upstreamTracker = upstream ? trackerKeyOf(upstream) : repo.upstream?.toLowerCase();
  const scope = { repo: repo.repo.toLowerCase(), trackers: [trackerKeyOf(repo), upstreamTracker ?? []].flat() };
  const settings = JSON.stringify([{ ...config, repos: [repo] }, forge.hasCredentials]);
  return { stamp: digest(settings + (await stampOf(db, scope, takenAt))), takenAt };
}

/** Whether what was worked out under the earlier stamp still holds. */
export function stillHolds(earlier: Stamped | undefined, current: Stamped): boolean {
  return earlier?.stamp === current.stamp && Math.abs(current.takenAt - earlier.takenAt) < STAMP_LIFE;
}

/**
 * Runs a step that returns what it has left to do, unless it left nothing the last time and nothing has changed since
 * it then began. So a step that changes something runs once more, and one that is cut off is never skipped.
 * `input` is whatever else it goes by.
 */
export async function unlessUnchanged<Left>(
  context: Context,
  repo: RepoConfig,
  { name, input = '' }: { name: string; input?: string },
  step: () => Promise<Left[]>,
): Promise<Left[]> {
  const key = `${name} ${repo.repo.toLowerCase()}`;
  const { stamp, takenAt } = await takeStamp(context, repo);
  const current = { stamp: digest(stamp + input), takenAt };
  if (stillHolds(await findStamp(context.db, key), current)) return [];
  const left = await step();
  if (left.length === 0) await saveStamp(context.db, key, current);
  return left;
}
