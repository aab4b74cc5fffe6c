import { and, eq, or, type SQL, sql } from 'drizzle-orm';
import type { RunState, SourcedRun } from '../../model/run.js';
import { CLOCK_SKEW } from '../../model/thresholds.js';
import { DAY, type Instant, MINUTE, SECOND } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { feeds } from '../schema/poll.js';
import { runs } from '../schema/runs.js';
import { millis, texts, timestamp } from '../sql.js';

/** How long a queued message or an attempt under way keeps others off a run. */
export const HOLD = MINUTE;

export type HintedRun = { id: number; state: RunState; queue: boolean };

/** `startedAt` is an estimate. */
type Hint = SourcedRun & { startedAt: Instant };

/** Records a new run, or makes a pending one due now. Only `again` touches an ingested or abandoned one. */
export async function recordHint(db: Db, hint: Hint, now: Instant, again: boolean): Promise<HintedRun> {
  const { source, job, build, bucket, path, startedAt } = hint;
  const afresh = sql`, attempts = 0, reason = null, reading_since = null,
    state = case when runs.state = 'ingested' then 'ingested' else 'pending' end`;
  // Once its facts have been read, a run is known to be where it is.
  const move = sql`, path = case when runs.type is not null then runs.path else excluded.path end`;
  const [woken] = await queryRows<{ id: string; state: RunState }>(
    db,
    sql`insert into runs (source, job, build, bucket, path, started_at, discovered_at, hinted_at, due_at)
      select ${source}, ${job}, ${build}, ${bucket}, ${path}, ${timestamp(startedAt)}, now, now, now from (select ${timestamp(now)} as now) as clock
      on conflict (job, build, source) do update
      set due_at = excluded.due_at, hinted_at = excluded.hinted_at, claimed_at = null
        ${move} ${again ? afresh : sql`where runs.state = 'pending'`}
      returning id::text, state`,
  );
  if (woken) return { id: Number(woken.id), state: woken.state, queue: true };
  const [settled] = await db
    .select({ id: runs.id, state: runs.state })
    .from(runs)
    .where(and(eq(runs.source, source), eq(runs.job, job), eq(runs.build, build)));
  return settled ? { ...settled, queue: false } : recordHint(db, hint, now, again);
}

/** More than an hour's budget allows in a beat. Any more would only get ahead of newer runs. */
const METERED_A_SWEEP = 100;

/**
 * The sweep: runs that are due and in nobody's hands. Each is held for a while. They come oldest first, and then the
 * newest few of each source that is `metered`, whose backlog can take hours.
 */
export async function claimDueRuns(db: Db, now: Instant, limit: number, metered: string[] = []): Promise<number[]> {
  const isFree = sql`due_at <= ${timestamp(now)} and coalesce(greatest(claimed_at, reading_since) <= ${timestamp(now - HOLD)}, true)`;
  const isMetered = sql`source = any(${texts(metered)})`;
  const rows = await queryRows<{ id: string }>(
    db,
    sql`with claimed as (
        update runs set claimed_at = ${timestamp(now)}
        where id = any(array(
          select id from runs where ${isFree} and not ${isMetered}
          order by due_at, started_at limit ${limit} for no key update skip locked) || array(
          select newest.id from unnest(${texts(metered)}) as wanted(source), lateral (
            select id from runs where ${isFree} and source = wanted.source
            order by started_at desc limit ${METERED_A_SWEEP} for no key update skip locked) newest))
        returning id, source, started_at)
      select id::text from claimed order by case when ${isMetered} then started_at end desc, started_at, claimed.id`,
  );
  return rows.map(({ id }) => Number(id));
}

/** Puts off all of a source's due runs, since its rate limit is reached. Other processes then leave it alone too. */
export async function deferRuns(db: Db, source: string, now: Instant, until: Instant): Promise<void> {
  await db.execute(sql`
    update runs set due_at = ${timestamp(until)}, claimed_at = null
    where id = any(array(
      select id from runs where due_at <= ${timestamp(now)} and source = ${source} and reading_since is null
      for no key update skip locked))`);
}

/**
 * For a process that starts afresh: whatever is owed becomes due, and what its predecessor held is released.
 * An attempt that was under way counts as failed, since that run may be what ended the process.
 */
export async function wakePendingRuns(db: Db, now: Instant): Promise<void> {
  await db.execute(sql`
    update runs set due_at = least(due_at, ${timestamp(now)}), claimed_at = null, reading_since = null,
      attempts = attempts + (reading_since is not null)::int
    where id = any(array(select id from runs where due_at is not null for no key update skip locked))`);
}

/**
 * A run that a fault kept from being read is tried again at `retryAt`. One that was never there to read has none.
 * An ingested run keeps its results: only the request to read it again is given up.
 */
export function givingUp(reason: string, retryAt: Instant | null): SQL {
  return sql`claimed_at = null, reading_since = null,
    due_at = case when state <> 'ingested' then ${retryAt === null ? sql`null::timestamptz` : timestamp(retryAt)} end,
    state = case when state = 'ingested' then state else 'abandoned' end,
    reason = case when state = 'ingested' then null else ${reason} end`;
}

export async function abandonRun(db: Db, runId: number, reason: string, retryAt: Instant): Promise<void> {
  await db.execute(sql`update runs set ${givingUp(reason, retryAt)} where id = ${runId} and due_at is not null`);
}

export type OwedRun = { id: number; job: string; build: string; startedAt: Instant };

/**
 * Those of the listed runs that are not ingested, and of the runs that a feed's `expanded` bundles have left since then.
 * The abandoned ones get a new set of attempts.
 */
export async function reclaimRuns(
  db: Db,
  source: string,
  listed: Pick<SourcedRun, 'job' | 'build'>[],
  now: Instant,
  expanded?: { feed: string; since: Instant },
): Promise<OwedRun[]> {
  const [jobs, builds] = [texts(listed.map(({ job }) => job)), texts(listed.map(({ build }) => build))];
  const isListed = sql`(job, build) in (select * from unnest(${jobs}, ${builds}))`;
  const isOfBundle =
    expanded &&
    sql`(started_at >= ${timestamp(expanded.since)} and job in (select name from jobs where source = ${source} and feed = ${expanded.feed}))`;
  const among = and(eq(runs.source, source), or(isListed, isOfBundle));
  await db
    .update(runs)
    .set({ state: 'pending', attempts: 0, reason: null, dueAt: now })
    .where(and(among, eq(runs.state, 'abandoned')));
  return db
    .select({ id: runs.id, job: runs.job, build: runs.build, startedAt: runs.startedAt })
    .from(runs)
    .where(and(among, eq(runs.state, 'pending')));
}

/** A reading that takes longer is stuck or huge, and holds up nobody. */
const BRIEF_READING = 5 * SECOND;

/** Whether a run that may be the repo's started before then, is due, and no attempt has reported on it yet. */
export async function hasUnreadRuns(
  db: Db,
  repo: { name: string; sources: string[] },
  startedBefore: Instant,
  now: Instant,
): Promise<boolean> {
  const name = repo.name.toLowerCase();
  const rows = await queryRows(
    db,
    sql`select from runs r
      where state = 'pending' and reason is null and started_at < ${timestamp(startedBefore)} and source = any(${texts(repo.sources)})
        and due_at <= ${timestamp(now + CLOCK_SKEW)} and coalesce(reading_since > ${timestamp(now - BRIEF_READING)}, true)
        and coalesce((
          select f.repo from jobs j join feeds f on f.source = j.source and f.name = coalesce(j.feed, j.name)
          where j.name = r.job and j.source = r.source), ${name}) = ${name}
      limit 1`,
  );
  return rows.length > 0;
}

export type IngestStatus = {
  pending: number;
  /** The pending runs that were still running, or still uploading, when last looked at. */
  waiting: number;
  abandoned: number;
  /** Those abandoned for a fault that were found in the last day, or since a run was last ingested. */
  unreadable: number;
  /** Since when the longest-overdue run has been ours to read. A run that is merely unfinished is not overdue. */
  oldestPendingAt: Instant | null;
  lastIngestedAt: Instant | null;
  /** The start of the newest ingested run. */
  newestRunAt: Instant | null;
  /** Since when a job has waited for its poll to succeed or, with none waiting, when the last one did. */
  oldestPollAt: Instant | null;
};

/** Reads only the runs that are not ingested, and the ends of three indexes. */
export async function ingestStatus(db: Db, now: Instant): Promise<IngestStatus> {
  const count = (condition: SQL): SQL<number> => sql`(count(*) filter (where ${condition}))::int`;
  const isWaiting = sql`state = 'pending' and attempts = 0 and reason is not null`;
  const owedSince = sql`case when ${isWaiting} then due_at else coalesce(hinted_at, discovered_at) end`;
  const [status] = await db
    .select({
      pending: count(sql`state = 'pending'`),
      waiting: count(isWaiting),
      abandoned: count(sql`state = 'abandoned'`),
      unreadable: count(sql`state = 'abandoned' and due_at is not null
        and (discovered_at >= least(${timestamp(now - DAY)}, coalesce((select max(ingested_at) from runs), '-infinity')))`),
      oldestPendingAt: millis(
        sql`min(${owedSince}) filter (where state = 'pending' and ${owedSince} <= ${timestamp(now)})`,
      ),
      lastIngestedAt: millis(sql`select max(ingested_at) from runs`),
      newestRunAt: millis(sql`select max(started_at) from runs where state = 'ingested'`),
      oldestPollAt: millis(sql`select coalesce(min(owed_since), max(polled_at))
        from ${feeds} where repo is not null and found`),
    })
    .from(runs)
    .where(sql`state <> 'ingested'`);
  if (!status) throw new Error('an aggregate returned no row');
  return status;
}
