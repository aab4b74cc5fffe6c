import { type SQL, sql } from 'drizzle-orm';
import { asOf } from '../../judge/watch.js';
import type { CurrentJudgement, Judgement } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import type { JobWatch } from '../../model/watch.js';
import { type Db, queryRows } from '../db.js';
import { integers, millis, texts, timestamp } from '../sql.js';

/**
 * How the jobs of one repo or several, or only those named, had been watched by `at`. A run that is still to be read ends a job's
 * record, but not one that was found unfinished. One that could not be read is a gap, after which the record starts anew with the next run that was read.
 */
export function loadWatches(
  db: Db,
  repoIds: number | number[],
  at: Instant,
  names?: string[],
): Promise<(JobWatch & { repoId: number })[]> {
  const then = timestamp(at);
  const ofJob = sql`r.job = j.name and r.source = j.source and r.started_at <= ${then}`;
  // A bundle goes by its feed's name, and may hold a run of any of that feed's jobs.
  const mayBeOfJob = sql`r.job in (j.name, j.feed) and r.source = j.source and r.started_at <= ${then}`;
  const isGap = sql`(r.due_at is not null and (r.state = 'abandoned' or r.attempts > 0))`;
  const whileWatched = (time: SQL): SQL => millis(sql`case when since <= until then ${time} end`);
  return queryRows(
    db,
    sql`select j.repo_id as "repoId", j.source, j.name as job, j.feed, f.repo is not null as configured, ${millis(sql`last_run`)} as "lastRunAt",
        ${millis(sql`f.listed_until`)} as "listedUntil", ${millis(sql`f.owed_since`)} as "owedSince",
        ${whileWatched(sql`since`)} as since, ${whileWatched(sql`until`)} as until
      from jobs j left join feeds f on f.source = j.source and f.name = coalesce(j.feed, j.name),
      lateral (
        select (select r.started_at from runs r where ${ofJob} and r.state = 'ingested' order by 1 desc limit 1) as last_run
        offset 0) ingested,
      lateral (
        select min(r.started_at) filter (where case when ${isGap} then r.started_at >= coalesce(last_run, r.started_at) else r.state = 'pending' and r.reason is null end) as owed,
          array_agg(r.started_at) filter (where ${isGap}) as gaps
        from runs r where ${mayBeOfJob} and r.state <> 'ingested') unread,
      lateral (
        select case when f.listed_until is not null then least(f.listed_until, owed, ${then}) end as until) last,
      lateral (select greatest(f.listed_since, max(gap)) as since from unnest(gaps) as gap where gap < until) first
      where j.repo_id = any(${integers([repoIds].flat())}) ${names && sql`and j.name = any(${texts(names)})`}
      order by j.name, j.source`,
  );
}

export async function currentJudgement(
  db: Db,
  repoId: number,
  judgement: Judgement,
  at: Instant,
): Promise<CurrentJudgement> {
  return asOf(judgement, await loadWatches(db, repoId, at, judgement.jobs), at);
}
