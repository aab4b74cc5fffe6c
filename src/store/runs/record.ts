import type { SQL } from 'drizzle-orm';
import { sql } from 'drizzle-orm';
import type { MergedRun, RepoRecord } from '../../judge/completeness.js';
import { isBehind } from '../../judge/watch.js';
import { QUIET_PERIOD } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { DAY, MINUTE } from '../../model/time.js';
import type { JobWatch, RecordedRun } from '../../model/watch.js';
import type { Db } from '../db.js';
import { queryRows } from '../db.js';
import { isAmong } from '../queries/filters.js';
import { runs } from '../schema/runs.js';
import { bigints, millis, texts, timestamp } from '../sql.js';
import { KNOWLEDGE, recordedRunColumns } from './refs.js';
import { loadWatches } from './watch.js';

/** Enough of each job's runs to tell what it tests, and to reach back past any re-runs of old commits. */
const RUNS_A_JOB = 30;
/** A run that we have only just heard of cannot have ended, and will be looked at in a moment. */
const JUST_STARTED = 10 * MINUTE;

type Owner = { id: number; name: string; sourceIds: string[] };

/** The repo's jobs that have no ingested run, and the feeds that have shown no job, as a `JobWatch` each. */
function loadUntriedJobs(db: Db, { name }: Owner): Promise<JobWatch[]> {
  return queryRows<JobWatch>(
    db,
    sql`select f.source, coalesce(j.name, f.name) as job, true as configured, null as since, null as until,
          ${millis(sql`f.listed_until`)} as "listedUntil", ${millis(sql`f.owed_since`)} as "owedSince", null as "lastRunAt"
        from feeds f left join jobs j on j.source = f.source and coalesce(j.feed, j.name) = f.name
        where f.repo = ${name.toLowerCase()} and f.found and j.repo_id is null`,
  );
}

/** Picks the runs that may be the repo's. One that was never read is, unless its job is known to be another's. */
function mayBelongTo({ id, name, sourceIds }: Owner): SQL {
  const ofJob = sql`select coalesce(repos.name, f.repo) from jobs j left join repos on repos.id = j.repo_id
    left join feeds f on f.source = j.source and f.name = coalesce(j.feed, j.name)
    where j.name = ${runs}.job and j.source = ${runs}.source`;
  const isUnowned = sql`${runs}.repo_id is null and ${runs}.source = any(${texts(sourceIds)})`;
  return sql`(${runs}.repo_id = ${id} or (${isUnowned} and coalesce((${ofJob}) = ${name.toLowerCase()}, true)))`;
}

function selectRuns(db: Db, ids: SQL): Promise<RecordedRun[]> {
  return db.select(recordedRunColumns).from(runs).where(isAmong(runs.id, ids));
}

/** How a repo's jobs have been listed and read, up to now. */
export async function loadRecord(db: Db, repo: Owner, now: Instant): Promise<RepoRecord> {
  const isNew = sql`state = 'pending' and reason is null and started_at > ${timestamp(now - JUST_STARTED)}`;
  const since = timestamp(now - QUIET_PERIOD);
  const lacking = sql`select id from (
      select id, row_number() over (partition by job, pr order by started_at desc) as place from (
        select id, job, pr, started_at from runs where state <> 'ingested' and started_at > ${since}
          and ${KNOWLEDGE} = 'unread' and not (${isNew}) and ${mayBelongTo(repo)}
        union all select id, job, pr, started_at from runs
        where incomplete and repo_id = ${repo.id} and started_at > ${since} and ${KNOWLEDGE} = 'partial') lacking
    ) numbered where place <= ${RUNS_A_JOB}`;
  const [known, untried, unread] = await Promise.all([
    loadWatches(db, repo.id, now + DAY),
    loadUntriedJobs(db, repo),
    selectRuns(db, lacking),
  ]);
  const watches = [...known, ...untried];
  const behind = watches.filter((watch) => watch.configured && isBehind(watch, now));
  const latest = await selectRuns(
    db,
    sql`select newest.id from unnest(${texts(new Set([...behind, ...unread].map(({ job }) => job)))}) wanted(name),
          unnest(array[true, false]) kinds(is_read), lateral (
          select id from runs where job = wanted.name and (state = 'ingested') = is_read and ${mayBelongTo(repo)}
          order by started_at desc limit ${RUNS_A_JOB}) newest`,
  );
  return { watches, unread, latest, now };
}

export async function findRecordedRun(db: Db, id: number): Promise<RecordedRun | undefined> {
  return (await selectRuns(db, sql`select ${id}::bigint`))[0];
}

/** The PR's presubmit runs whose head is known, finished or not. One that only echoes another job adds nothing. */
export function loadRunsOfPull(db: Db, repoId: number, number: number): Promise<RecordedRun[]> {
  const ofPull = sql`repo_id = ${repoId} and pr = ${number} and heads is not null`;
  return selectRuns(db, sql`select id from runs where ${ofPull} and class is distinct from 'echo'`);
}

/** Each job's latest runs of merged code on each branch. A run that names no commit stands for its own. */
export async function loadMergedRuns(db: Db, repoId: number): Promise<MergedRun[]> {
  const rows = await queryRows<{ id: number; at: Instant }>(
    db,
    sql`select id::float8, ${millis(sql`first_tested`)} as at from (
          select id, case when base is null then started_at
              else min(started_at) over (partition by branch collate "C", base collate "C") end as first_tested,
            row_number() over (partition by branch collate "C", job collate "C" order by started_at desc) as place
          from runs where repo_id = ${repoId} and type in ('postsubmit', 'periodic')
        ) merged where place <= ${RUNS_A_JOB}`,
  );
  const firstTested = new Map(rows.map(({ id, at }) => [id, at]));
  const found = await selectRuns(db, sql`select unnest(${bigints(firstTested.keys())})`);
  return found.map((run) => ({ firstTestedAt: firstTested.get(run.id) ?? run.startedAt, ...run }));
}
