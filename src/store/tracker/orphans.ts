import { sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { millis, texts, timestamp } from '../sql.js';

export type CitedJob = { source: string; feed: string; job: string; listedSince: Instant | null };

/** The repo's jobs that an issue's text names: in a link to a run, or as code. */
export function findCitedJobs(db: Db, repo: string, body: string): Promise<CitedJob[]> {
  const job = sql`coalesce(jobs.name, feeds.name)`;
  return queryRows<CitedJob>(
    db,
    sql`select feeds.source, feeds.name as feed, ${job} as job, ${millis(sql`listed_since`)} as "listedSince"
      from feeds left join jobs on jobs.source = feeds.source and coalesce(jobs.feed, jobs.name) = feeds.name
      where feeds.repo = ${repo.toLowerCase()}
        and (strpos(${body}, '/' || ${job} || '/') > 0 or strpos(${body}, '\`' || ${job} || '\`') > 0)`,
  );
}

/**
 * Whether what an issue's text is about has not failed since `quietSince` and has passed in these jobs since
 * `passedSince`. That is each test that it names, or if it names none, the jobs themselves.
 */
export async function hasOnlyPassed(
  db: Db,
  { repoId, body, jobs }: { repoId: number; body: string; jobs: string[] },
  { quietSince, passedSince }: { quietSince: Instant; passedSince: Instant },
): Promise<boolean> {
  const [row] = await queryRows<{ ok: boolean }>(
    db,
    sql`with named as (select id from tests where repo_id = ${repoId} and strpos(${body}, name) > 0),
      lately as (
        select result, test_ids from runs left join test_sets on test_sets.id = set_id
        where runs.repo_id = ${repoId} and job = any(${texts(jobs)}) and started_at >= ${timestamp(passedSince)}
          and state = 'ingested' and not incomplete and not unsampled)
      select exists (select from lately where result = 'success')
        and not exists (select from named where not exists (select from lately where named.id = any(test_ids)))
        and not exists (
          select from failures join runs on runs.id = run_id
          where failures.repo_id = ${repoId} and failures.started_at >= ${timestamp(quietSince)}
            and case when exists (select from named) then test_id in (select id from named)
              else job = any(${texts(jobs)}) and (test_id is null or incomplete) end) as ok`,
  );
  return row?.ok ?? false;
}
