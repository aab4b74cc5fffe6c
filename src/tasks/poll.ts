import pMap from 'p-map';
import picomatch from 'picomatch';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { DAY, type Instant, MINUTE } from '../model/time.js';
import { isJobName, timeOfBuild } from '../sources/prow/layout.js';
import { type JobListing, type ListedRun, listJobs, listRunsFrom, listRunsSince } from '../sources/prow/listing.js';
import { bucketNameFor, jobMatcher, literalPrefix, scopeOf } from '../sources/prow/site.js';
import { type OwedRun, reclaimRuns } from '../store/runs/pending.js';
import {
  forgetPolls,
  listKnownJobs,
  loadPollState,
  prefixesSearchedSince,
  recordRuns,
  recordSearch,
  savePollState,
} from '../store/runs/poll.js';

/** As far back as verdicts look. Older runs are `backfill`'s to fetch. */
const LOOKBACK = 14 * DAY;
/** So few searches cost less than the polls that follow, and are simply made every time. */
const FEW_SEARCHES = 12;
const SEARCH_INTERVAL = 30 * MINUTE;
const SEARCHES_AT_ONCE = 4;

/** What every name that matches one of the globs starts with. A prefix that another covers is left out. */
function searchPrefixes(globs: string[]): string[] {
  const patterns = globs.filter((glob) => !glob.startsWith('!') && picomatch.scan(glob).isGlob);
  const prefixes = [...new Set(patterns.map(literalPrefix))];
  return prefixes.filter((prefix) => !prefixes.some((other) => other !== prefix && prefix.startsWith(other)));
}

/** The jobs that the configuration's globs match. A `complete` answer uses no earlier search, and skips none. */
export async function discoverJobs(context: Context, { complete = false } = {}): Promise<string[]> {
  const { config, db, bucket } = context;
  const globs = config.repos.flatMap(({ jobs }) => jobs);
  const matchers = config.repos.map(({ jobs }) => jobMatcher(jobs));
  const isConfigured = (job: string): boolean => matchers.some((matches) => matches(job));

  const prefixes = searchPrefixes(globs);
  const isCached = !complete && prefixes.length > FEW_SEARCHES;
  const recent = isCached ? await prefixesSearchedSince(db, context.now() - SEARCH_INTERVAL) : new Set();
  const search = async (prefix: string): Promise<void> => {
    const found = await listJobs(bucket, config.prow.path_prefix, prefix);
    await recordSearch(db, prefix, found.filter(isConfigured), context.now());
  };
  const stale = prefixes.filter((prefix) => !recent.has(prefix));
  const errors: unknown[] = [];
  await pMap(stale, (prefix) => search(prefix).catch((error) => errors.push(error)), { concurrency: SEARCHES_AT_ONCE });
  if (errors.length > 0) {
    // One failed search is no reason to stop polling the jobs that are known.
    if (complete || errors.length === prefixes.length) throw errors[0];
    context.log.warn('job search failed', { error: describeError(errors[0]) });
  }

  const known = await listKnownJobs(db);
  const retired = known.filter(({ name, polledAt }) => polledAt !== null && !isConfigured(name));
  if (retired.length > 0)
    await forgetPolls(
      db,
      retired.map(({ name }) => name),
    );
  return [...new Set([...known.map(({ name }) => name), ...globs.filter(isJobName)])].filter(isConfigured);
}

const listingOf = ({ bucket, config }: Context, job: string): JobListing => ({
  bucket,
  pathPrefix: config.prow.path_prefix,
  job,
});

/** `estimate` is the start of a run whose id tells none. */
function record(context: Context, job: string, listed: ListedRun[], estimate: Instant): Promise<number[]> {
  const { config, db } = context;
  const now = context.now();
  const found = listed.map(({ build, path, bucket }) => ({
    build,
    path,
    bucket: bucketNameFor(config, bucket),
    startedAt: Math.min(timeOfBuild(build) ?? estimate, now),
  }));
  return recordRuns(db, job, found, scopeOf(config), now);
}

/** Records all of a job's runs that started since then. Returns those that are not ingested, as pending. */
export async function owedRunsSince(context: Context, job: string, since: Instant): Promise<OwedRun[]> {
  const { runs } = await listRunsSince(listingOf(context, job), since, context.now());
  await record(context, job, runs, since);
  const builds = runs.map(({ build }) => build);
  return reclaimRuns(context.db, job, builds, context.now());
}

/**
 * Records the job's new runs as pending, finished or not, and only then moves its cursor. Returns their ids.
 * The first poll of each UTC day looks over the whole lookback again, for whatever appeared behind the cursor.
 */
export async function pollJob(context: Context, job: string): Promise<number[]> {
  const now = context.now();
  const { polledAt, pollCursor } = await loadPollState(context.db, job);
  const where = listingOf(context, job);
  const retained = now - context.config.retention_days * DAY;
  // After a long outage, reach back to the last poll.
  const since = Math.max(Math.min(now - LOOKBACK, (polledAt ?? now) - DAY), retained);
  const isRoutine = pollCursor !== null && polledAt !== null && Math.floor(polledAt / DAY) === Math.floor(now / DAY);

  const { runs, cursor } = await (isRoutine ? listRunsFrom(where, pollCursor, now) : listRunsSince(where, since, now));
  const ids = await record(context, job, runs, isRoutine ? now : since);
  await savePollState(context.db, job, { polledAt: now, pollCursor: cursor });
  return ids;
}
