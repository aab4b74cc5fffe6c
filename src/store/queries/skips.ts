import { sql } from 'drizzle-orm';
import type { Skip } from '../../advice/skips.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { integers, millis, timestamp } from '../sql.js';

export type SkipScope = {
  repoId: number;
  branch: string | null;
  job: string | null;
  activeSince: Instant;
  testIds?: number[];
};

/** A label filter can leave thousands that no watched job runs. */
const MAX_SKIPS = 200;

/**
 * The tests that a job's latest run on the branch skipped, and that no run there has executed since. One that a job
 * has always left to another is not among them. Those that ran last come first.
 */
export async function loadSkips(db: Db, { repoId, branch, job, activeSince, testIds }: SkipScope): Promise<Skip[]> {
  const inScope = sql`r.repo_id = ${repoId} and r.result in ('success', 'failure', 'error')
    and (r.branch = ${branch} or r.branch is null) ${job === null ? sql`` : sql`and r.job = ${job}`}`;
  return queryRows<Skip>(
    db,
    sql`with skipped as materialized (
          select test_id, job, started_at from (
            select distinct on (r.job) r.job, r.started_at, r.skipped_set_id from runs r
            where ${inScope} and r.started_at >= ${timestamp(activeSince)} and r.skipped_set_id is not null
            order by r.job, r.started_at desc
          ) latest join test_sets s on s.id = skipped_set_id, unnest(s.test_ids) as test_id
          ${testIds ? sql`where test_id = any(${integers(testIds)})` : sql``}
        ), ran as materialized (
          select test_id, array_agg(distinct job) as jobs, max(last_at) as last_at
          from (
            select r.set_id, r.job, max(r.started_at) as last_at from runs r
            where ${inScope} and exists (select from skipped) group by 1, 2
          ) used join test_sets s on s.id = set_id, unnest(s.test_ids) as test_id
          where test_id in (select test_id from skipped) group by test_id
        ), stopped as (
          select distinct test_id, ran.jobs, ran.last_at from skipped left join ran using (test_id)
          where ran.last_at is null or (skipped.started_at > ran.last_at and skipped.job = any(ran.jobs))
          order by ran.last_at desc nulls last, test_id limit ${MAX_SKIPS}
        )
        select test_id as "testId", tests.name, tests.suite, last_at is not null as "ranBefore", skips.*, (
          select flake_id from failures f join flakes k on k.id = f.flake_id where f.test_id = stopped.test_id
          order by k.verdict = 'suspect', f.started_at desc limit 1) as "flakeId"
        from stopped join tests on tests.id = test_id, lateral (
          select ${millis(sql`min(r.started_at)`)} as since, array_agg(distinct r.job) as jobs, count(*)::int as runs,
            bool_or(r.result = 'success') as "inGreenRun", bool_or(r.heads is null) as "onMergedCode",
            count(distinct r.pr)::int as pulls
          from runs r
          where r.skipped_set_id = any(array(select id from test_sets where test_ids @> array[stopped.test_id]))
            and ${inScope} and r.started_at > coalesce(last_at, '-infinity')
            and (stopped.jobs is null or r.job = any(stopped.jobs))
        ) skips
        order by last_at desc nulls last, tests.name`,
  );
}
