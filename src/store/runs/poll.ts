import { eq, gt, sql } from 'drizzle-orm';
import type { RunAddress } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { jobSearches } from '../schema/poll.js';
import { jobs } from '../schema/runs.js';
import { texts, timestamp } from '../sql.js';

const RUNS_A_STATEMENT = 2000;

export async function prefixesSearchedSince(db: Db, time: Instant): Promise<Set<string>> {
  const rows = await db
    .select({ prefix: jobSearches.prefix })
    .from(jobSearches)
    .where(gt(jobSearches.searchedAt, time));
  return new Set(rows.map(({ prefix }) => prefix));
}

/** Jobs that have left both the bucket and the database are forgotten, and so no longer polled. */
export async function recordSearch(db: Db, prefix: string, found: string[], now: Instant): Promise<void> {
  await db.execute(sql`
    with added as (
      insert into jobs (name) select name from unnest(${texts(found)}) as name order by name
      on conflict do nothing),
    forgotten as (
      delete from jobs where starts_with(name, ${prefix}) and name <> all(${texts(found)})
        and not exists (select from runs where job = jobs.name))
    insert into job_searches (prefix, searched_at) values (${prefix}, ${timestamp(now)})
    on conflict (prefix) do update set searched_at = excluded.searched_at`);
}

export function listKnownJobs(db: Db): Promise<{ name: string; polledAt: Instant | null }[]> {
  return db.select({ name: jobs.name, polledAt: jobs.polledAt }).from(jobs).orderBy(jobs.name);
}

/** So that a job which has left the configuration does not look like a poller that is stuck. */
export async function forgetPolls(db: Db, names: string[]): Promise<void> {
  await db.execute(sql`update jobs set polled_at = null where name = any(${texts(names)})`);
}

type PollState = { polledAt: Instant | null; pollCursor: string | null };

export async function loadPollState(db: Db, job: string): Promise<PollState> {
  const [row] = await db
    .select({ polledAt: jobs.polledAt, pollCursor: jobs.pollCursor })
    .from(jobs)
    .where(eq(jobs.name, job));
  return row ?? { polledAt: null, pollCursor: null };
}

/** Any cursor is safe, also that of a slower poll, provided that the runs up to it are recorded. */
export async function savePollState(db: Db, job: string, state: PollState): Promise<void> {
  await db
    .insert(jobs)
    .values({ name: job, ...state })
    .onConflictDoUpdate({ target: jobs.name, set: state });
}

/** `startedAt` is an estimate. */
type FoundRun = Omit<RunAddress, 'job'> & { startedAt: Instant };

/** Records as pending those runs that are new, and were not dropped under this `scope`. Returns their ids. */
export async function recordRuns(
  db: Db,
  job: string,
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
      sql`insert into runs (job, build, bucket, path, started_at, discovered_at, hinted_at, due_at)
        select ${job}, build, bucket, path, to_timestamp("startedAt" / 1000), now, now, now
        from json_to_recordset(${batch}::text::json) as found(build text, bucket text, path text, "startedAt" float8),
          (select ${timestamp(now)} as now) as clock
        where (select 1 from runs where job = ${job} and build = found.build) is null
          and (select scope from dropped_runs where job = ${job} and build = found.build) is distinct from ${scope}
        order by length(build), build
        on conflict do nothing returning id::text`,
    );
    ids.push(...rows.map(({ id }) => Number(id)));
  }
  return ids;
}
