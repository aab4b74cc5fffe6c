import { and, eq, sql } from 'drizzle-orm';
import type { Feed, ListedRun } from '../../model/source.js';
import { CLOCK_SKEW } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { feeds } from '../schema/poll.js';
import { millis, texts, timestamp } from '../sql.js';

const RUNS_A_STATEMENT = 2000;

export type FeedKey = { source: string; name: string };
export type StoredFeed = typeof feeds.$inferSelect;

const isFeed = ({ source, name }: FeedKey) => and(eq(feeds.source, source), eq(feeds.name, name));

/**
 * Stores what a search of the source found. A feed in a new place is due at once, and listed afresh.
 * One that is not found, and has no job, is forgotten.
 */
export async function recordSearch(db: Db, source: string, found: Feed[]): Promise<void> {
  const names = texts(found.map(({ name }) => name));
  await db.execute(sql`
    with missing as (
      select name, exists (select from jobs where source = ${source} and coalesce(feed, name) = feeds.name) as has_job
      from feeds where source = ${source} and name <> all(${names})),
    lost as (
      update feeds set found = false where source = ${source} and found and name in (select name from missing where has_job)),
    forgotten as (delete from feeds where source = ${source} and name in (select name from missing where not has_job))
    insert into feeds (source, name, repo, place)
    select ${source}, name, lower(repo), place
    from json_to_recordset(${JSON.stringify(found)}::text::json) as given(name text, repo text, place text)
    where not exists (
      select from feeds where source = ${source} and name = given.name and found and repo = lower(given.repo) and place = given.place)
    order by name
    on conflict (name, source) do update
    set repo = excluded.repo, place = excluded.place, found = true, asked_at = null, owed_since = null, cursor = null`);
}

/** These have left the configuration. They keep their record, from which a later poll goes on. */
export async function releaseFeeds(db: Db, source: string, names: string[]): Promise<void> {
  await db.execute(sql`update feeds set repo = null where source = ${source} and name = any(${texts(names)})`);
}

export type ScheduledFeed = Pick<StoredFeed, 'name' | 'found' | 'askedAt' | 'owedSince'> & {
  lastRunAt: Instant | null;
};

/** The source's feeds that the configuration listed when last asked. */
export function listFeeds(db: Db, source: string): Promise<ScheduledFeed[]> {
  return queryRows<ScheduledFeed>(
    db,
    sql`select name, found, ${millis(sql`asked_at`)} as "askedAt", ${millis(sql`owed_since`)} as "owedSince", "lastRunAt"
      from feeds left join (
        select coalesce(feed, name) as name, ${millis(sql`max((
          select max(started_at) from runs where job = jobs.name and source = ${source}))`)} as "lastRunAt"
        from jobs where source = ${source} group by 1) as latest using (name)
      where source = ${source} and repo is not null order by name`,
  );
}

export async function markAsked(db: Db, source: string, names: string[], now: Instant): Promise<void> {
  if (names.length === 0) return;
  await db.execute(
    sql`update feeds set asked_at = ${timestamp(now)}, owed_since = coalesce(owed_since, ${timestamp(now)})
      where source = ${source} and name = any(${texts(names)})`,
  );
}

export async function findFeed(db: Db, key: FeedKey): Promise<StoredFeed | null> {
  const [feed] = await db.select().from(feeds).where(isFeed(key));
  return feed ?? null;
}

/** `cursor` is left out by a listing that is no poll. Any is safe, also a slower poll's, once its runs are recorded. */
type Listed = { since: Instant; until: Instant; cursor?: string | null };

/** Extends the feed's record by a listing whose runs are all recorded. After a gap, the record starts anew. */
export async function recordListing(
  db: Db,
  key: FeedKey,
  { since, until, cursor }: Listed,
  now: Instant = until,
): Promise<void> {
  const from = timestamp(since);
  await db
    .update(feeds)
    .set({
      listedSince: sql`case when listed_until >= ${from} then least(listed_since, ${from}) else ${from} end`,
      // A record that reaches into the future was written before the clock stepped back.
      listedUntil: sql`case when listed_until between ${timestamp(until)} and ${timestamp(now + CLOCK_SKEW)} then listed_until else ${timestamp(until)} end`,
      ...(cursor !== undefined && { cursor, polledAt: until, owedSince: null }),
    })
    .where(isFeed(key));
}

/** Keeps what a listing that was no whole poll has seen. The next poll looks over everything else. */
export async function recordInstalment(db: Db, key: FeedKey, cursor: string | null): Promise<void> {
  await db.update(feeds).set({ cursor, polledAt: null }).where(isFeed(key));
}

/** `startedAt` is an estimate. */
type FoundRun = ListedRun & { startedAt: Instant };

/**
 * Records as pending those runs that are new, and were not dropped under this `scope`. Returns their ids, oldest first.
 * A feed's build is stored once, whatever its job was called then.
 */
export async function recordRuns(
  db: Db,
  { source, name: feed }: FeedKey,
  found: FoundRun[],
  scope: string,
  now: Instant,
): Promise<number[]> {
  const ids: number[] = [];
  for (let from = 0; from < found.length; from += RUNS_A_STATEMENT) {
    const batch = JSON.stringify(found.slice(from, from + RUNS_A_STATEMENT));
    // Nearly all are known, and each conflict would burn an id. The order keeps two pollers from deadlocking.
    const rows = await queryRows<{ id: string }>(
      db,
      sql`with found as (
          select * from json_to_recordset(${batch}::text::json)
            as found(job text, build text, bucket text, path text, "startedAt" float8)
          where (select scope from dropped_runs where job = found.job and build = found.build and source = ${source})
            is distinct from ${scope})
        insert into runs (source, job, build, bucket, path, started_at, discovered_at, hinted_at, due_at)
        select ${source}, job, build, bucket, path, to_timestamp("startedAt" / 1000), now, now, now
        from found, (select ${timestamp(now)} as now) as clock
        where (select 1 from runs where job = found.job and build = found.build and source = ${source}) is null
          and not exists (
            select from jobs j join runs r on r.job = j.name and r.source = j.source
            where j.source = ${source} and j.feed = ${feed} and r.build = found.build)
        order by length(build), build, job
        on conflict do nothing returning id::text`,
    );
    ids.push(...rows.map(({ id }) => Number(id)));
  }
  const jobs = new Set(found.flatMap(({ job, isBundle }) => (isBundle ? [] : job)));
  if (jobs.size > 0) await recordJobs(db, { source, name: feed }, jobs);
  return ids;
}

async function recordJobs(db: Db, { source, name: feed }: FeedKey, names: Set<string>): Promise<void> {
  await db.execute(sql`
    insert into jobs (source, name, feed)
    select ${source}, name, nullif(${feed}, name) from unnest(${texts(names)}) as given(name)
    where not exists (select from jobs where source = ${source} and name = given.name and coalesce(feed, name) = ${feed})
    order by name
    on conflict (name, source) do update set feed = excluded.feed`);
}

/** Those that are polled. */
export function countFeeds(db: Db, source: string): Promise<number> {
  return db.$count(feeds, and(eq(feeds.source, source), eq(feeds.found, true), sql`${feeds.repo} is not null`));
}
