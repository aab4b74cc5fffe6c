import { sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { withRepoLock } from '../repos.js';
import { repos } from '../schema/repos.js';
import { integers, timestamp } from '../sql.js';

export async function listRepoIds(db: Db): Promise<number[]> {
  return (await db.select({ id: repos.id }).from(repos)).map(({ id }) => id);
}

/**
 * Deletes up to `limit` of a repo's runs that started before `cutoff`, with their failures, and then the sets and
 * tests that only they used. Flakes and their issues stay. Under the lock, or an ingest could reuse a set as it goes.
 */
export function pruneRuns(db: Db, repoId: number, cutoff: Instant, limit: number): Promise<number> {
  return withRepoLock(db, repoId, async (tx) => {
    const gone = await queryRows<{ sets: (number | null)[] }>(
      tx,
      sql`delete from runs where id = any(array(
          select id from runs where repo_id = ${repoId} and started_at < ${timestamp(cutoff)} order by started_at limit ${limit}))
        returning array[set_id, skipped_set_id] as sets`,
    );
    if (gone.length === 0) return 0;
    const setIds = [...new Set(gone.flatMap(({ sets }) => sets.filter((id) => id !== null)))];
    const [members] = await queryRows<{ ids: number[] }>(
      tx,
      sql`with unused as (
          delete from test_sets where id = any(${integers(setIds)})
            and not exists (select from runs where set_id = test_sets.id)
            and not exists (select from runs where skipped_set_id = test_sets.id)
          returning test_ids)
        select array(select distinct unnest(test_ids) from unused) as ids`,
    );
    await tx.execute(sql`
      delete from tests where id = any(${integers(members?.ids ?? [])})
        and not exists (select from test_sets where test_ids @> array[tests.id])
        and not exists (select from failures where test_id = tests.id)`);
    return gone.length;
  });
}

/** Deletes up to `limit` abandoned runs, and as many names of dropped ones, that were first seen before `cutoff`. */
export async function pruneLeftovers(db: Db, cutoff: Instant, limit: number): Promise<number> {
  const rows = await queryRows(
    db,
    sql`with abandoned as (
        delete from runs where id = any(array(
          select id from runs where state = 'abandoned' and started_at < ${timestamp(cutoff)} limit ${limit}))
        returning 1),
      dropped as (
        delete from dropped_runs where (job, build, source) in (
          select job, build, source from dropped_runs where dropped_at < ${timestamp(cutoff)} limit ${limit})
        returning 1)
      select from abandoned union all select from dropped`,
  );
  return rows.length;
}

/** A job that runs again is recorded again. */
export async function pruneJobs(db: Db): Promise<void> {
  await db.execute(
    sql`delete from jobs where not exists (select from runs where job = jobs.name and source = jobs.source)`,
  );
}

/** Makes the space of deleted and updated rows reusable, and refreshes the planner's statistics. */
export async function vacuum(db: Db): Promise<void> {
  // The catalogues are among them since the health check's probe leaves dead rows there.
  const tables = await queryRows<{ name: string }>(
    db,
    sql`select tablename as name from pg_tables
        where schemaname = current_schema() or tablename in ('pg_class', 'pg_attribute', 'pg_type', 'pg_depend')`,
  );
  // One at a time, so that requests are answered in between.
  for (const { name } of tables) await db.execute(sql`vacuum (analyze) ${sql.identifier(name)}`);
}
