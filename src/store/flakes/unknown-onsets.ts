import { sql } from 'drizzle-orm';
import type { JobRecord } from '../../judge/read-back.js';
import { type Db, queryRows } from '../db.js';
import { millis } from '../sql.js';

/** The record of each job on which several flakes have been broken from its beginning, one of them with no issue. */
export function loadUnknownOnsets(
  db: Db,
  repoId: number,
): Promise<(JobRecord & { source: string; feed: string; job: string })[]> {
  return queryRows(
    db,
    sql`with broken as (
          select job from flakes, jsonb_array_elements_text(judgement->'breakage'->'jobs') job
          where repo_id = ${repoId} and verdict = 'broken' and merged_into is null
            and judgement->'breakage' @> '{"lastGood": null, "unsupported": false}'
          group by job
          having count(*) > 1 and bool_or(not exists (select from flake_issues where flake_id = flakes.id)))
        select distinct on (f.source, f.name) f.source, f.name as feed, j.name as job,
          ${millis(sql`f.listed_since`)} as "listedSince", record.*
        from broken join jobs j on j.repo_id = ${repoId} and j.name = broken.job
          join feeds f on f.source = j.source and f.name = coalesce(j.feed, j.name),
        lateral (
          select count(*)::int as runs, ${millis(sql`min(r.started_at)`)} as "firstRunAt",
            ${millis(sql`max(r.started_at)`)} as "lastRunAt"
          from runs r where r.source = j.source and r.job = j.name) record
        where f.repo is not null and f.listed_since is not null and record.runs > 0
        order by f.source, f.name, record.runs desc`,
  );
}
