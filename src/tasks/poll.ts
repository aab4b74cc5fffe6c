import type { Context } from '../context.js';
import type { ListedRun, Listing, RunSource } from '../model/source.js';
import { WINDOW } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import { type Attempt, dropRun } from '../store/runs/attempts.js';
import { type OwedRun, reclaimRuns } from '../store/runs/pending.js';
import {
  countFeeds,
  type FeedKey,
  findFeed,
  listFeeds,
  markAsked,
  recordInstalment,
  recordListing,
  recordRuns,
  recordSearch,
  releaseFeeds,
  type ScheduledFeed,
} from '../store/runs/poll.js';
import { claimTurn } from '../store/schedule.js';
import { dueFeeds, searchPeriod } from './poll-schedule.js';
import { scopeOf } from './scope.js';

/** Of a metered feed's new runs, only the newest are queued. The sweep hands out the others, newest first across all feeds. */
const METERED_AT_ONCE = 10;

/** The known feeds that are still to be polled. Those that have left the configuration are noted as such. */
async function watchedFeeds({ db }: Context, source: RunSource): Promise<ScheduledFeed[]> {
  const known = await listFeeds(db, source.id);
  const left = known.filter(({ name }) => !source.watches(name)).map(({ name }) => name);
  if (left.length > 0) await releaseFeeds(db, source.id, left);
  return known.filter(({ name, found }) => found && !left.includes(name));
}

/** Searches the source, and returns the names of all its feeds. */
export async function discoverFeeds(context: Context, source: RunSource): Promise<string[]> {
  await watchedFeeds(context, source);
  const found = await source.discover();
  await recordSearch(context.db, source.id, found);
  return found.map(({ name }) => name);
}

/** Whether it is time to search the source again. True for one caller in each period. */
export async function claimSearch(context: Context, source: RunSource, beatMs: number): Promise<boolean> {
  const period = searchPeriod(source, await countFeeds(context.db, source.id), beatMs);
  return claimTurn(context.db, `discover ${source.id}`, context.now(), period);
}

/** The feeds whose turn has come. Each is handed out once a turn, however long its poll waits in the queue. */
export async function claimDueFeeds(context: Context, source: RunSource, beatMs: number | null): Promise<string[]> {
  const now = context.now();
  const due = dueFeeds(source, await watchedFeeds(context, source), now, beatMs);
  await markAsked(context.db, source.id, due, now);
  return due;
}

/** `estimate` is the start of a run whose listing tells none. */
function record(context: Context, feed: FeedKey, listed: ListedRun[], estimate: Instant): Promise<number[]> {
  const now = context.now();
  const found = listed.map((run) => ({ ...run, startedAt: Math.min(run.startedAt ?? estimate, now) }));
  return recordRuns(context.db, feed, found, scopeOf(context.config), now);
}

/** Puts a bundle's runs in its place, and returns those that are not ingested. Its name is kept, so it is expanded once. */
export async function expandBundle(context: Context, bundle: Attempt, runs: ListedRun[]): Promise<OwedRun[]> {
  await record(context, { source: bundle.source, name: bundle.job }, runs, bundle.startedAt);
  await dropRun(context.db, bundle, scopeOf(context.config));
  return reclaimRuns(context.db, bundle.source, runs, context.now());
}

/**
 * Records all of a feed's runs that started since then. Returns those that are not ingested, as pending.
 * Each instalment is fetched through `ask`.
 */
export async function owedRunsSince(
  context: Context,
  source: RunSource,
  name: string,
  since: Instant,
  ask = (list: () => Promise<Listing>): Promise<Listing> => list(),
): Promise<OwedRun[]> {
  const now = context.now();
  const feed = await findFeed(context.db, { source: source.id, name });
  if (!feed) return [];
  let runs: ListedRun[] = [];
  let listing: Listing | undefined;
  do {
    const earlier = listing?.cursor;
    listing = await ask(() => source.list(feed, { since, cursor: null, earlier, now }));
    await record(context, feed, listing.runs, since);
    runs = runs.concat(listing.runs);
  } while (listing.hasMore);
  if (listing.hasMore === false) await recordInstalment(context.db, feed, listing.cursor);
  await recordListing(context.db, feed, { since, until: now }, context.now());
  return reclaimRuns(context.db, source.id, runs, now, { feed: name, since });
}

/**
 * Records the feed's new runs as pending, finished or not, and only then moves its cursor. Returns the ids of those to read at once.
 * The first poll of each UTC day looks over the whole lookback again, for whatever appeared behind the cursor.
 */
export async function pollFeed(context: Context, source: RunSource, name: string): Promise<number[]> {
  const now = context.now();
  const feed = await findFeed(context.db, { source: source.id, name });
  // An empty listing of a feed that is gone would pass for a quiet time.
  if (!feed?.found) return [];
  const { polledAt, listedUntil } = feed;
  const retained = now - context.config.retention_days * DAY;
  // Older runs than a window's are `backfill`'s to fetch. After a long outage, reach back to where the record ends.
  const since = Math.max(Math.min(now - WINDOW, (listedUntil ?? now) - DAY), retained);
  const isRoutine =
    feed.cursor !== null &&
    polledAt !== null &&
    polledAt <= now &&
    Math.floor(polledAt / DAY) === Math.floor(now / DAY);

  const request = { since, now, cursor: isRoutine ? feed.cursor : null, earlier: feed.cursor };
  const { runs, cursor, hasMore } = await source.list(feed, request);
  const ids = await record(context, feed, runs, isRoutine ? now : since);
  if (hasMore) await recordInstalment(context.db, feed, cursor);
  else
    await recordListing(context.db, feed, { since: isRoutine ? polledAt : since, until: now, cursor }, context.now());
  return source.isMetered ? ids.slice(-METERED_AT_ONCE) : ids;
}
