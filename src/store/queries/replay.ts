import { sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { millis } from '../sql.js';

export async function firstRunAt(db: Db, repoId: number): Promise<Instant | null> {
  const [row] = await queryRows<{ at: Instant | null }>(
    db,
    sql`select ${millis(sql`min(started_at)`)} as at from runs where repo_id = ${repoId} and result is not null`,
  );
  return row?.at ?? null;
}

/** The flakes that showed in at least `minRuns` runs, those that showed most first. */
export async function recurringFlakeIds(db: Db, repoId: number, minRuns: number): Promise<string[]> {
  const rows = await queryRows<{ id: string }>(
    db,
    sql`select flake_id as id from failures where repo_id = ${repoId} and flake_id is not null
        group by flake_id having count(distinct run_id) >= ${minRuns} order by count(distinct run_id) desc, flake_id`,
  );
  return rows.map(({ id }) => id);
}

/**
 * When a flake's evidence grew, oldest first: at the end of each run that it failed, and of the run that may prove
 * that failure, which is the job's next on the same PR heads or on the same branch's merged code.
 */
export async function momentsOf(db: Db, flakeId: string, limit: number): Promise<Instant[]> {
  const rows = await queryRows<{ at: Instant }>(
    db,
    sql`select distinct ${millis(sql`moment`)} as at
        from runs r, lateral (values (r.finished_at), ((
          select finished_at from runs later
          where later.job = r.job and later.repo_id = r.repo_id and later.started_at > r.started_at
            and later.heads is not distinct from r.heads and later.branch is not distinct from r.branch
            and later.result in ('success', 'failure', 'error')
          order by later.started_at limit 1))) as moments(moment)
        where r.id in (select run_id from failures where flake_id = ${flakeId}) and moment is not null
        order by 1 limit ${limit}`,
  );
  return rows.map(({ at }) => at);
}
