import { sql } from 'drizzle-orm';
import type { Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { findRepoId } from './repos.js';
import { timestamp } from './sql.js';

/** What was stored under the new name before the old one was declared is read again, into the older history. */
async function setAside(tx: Db, repoId: number, now: Instant): Promise<void> {
  await tx.execute(sql`delete from failures where repo_id = ${repoId}`);
  await tx.execute(sql`
    update runs set state = 'pending', repo_id = null, result = null, finished_at = null, ingested_at = null, digest = null,
      set_id = null, skipped_set_id = null, reason = null, due_at = ${timestamp(now)}
    where repo_id = ${repoId}`);
  await tx.execute(sql`update jobs set repo_id = null where repo_id = ${repoId}`);
  await tx.execute(sql`update repos set name = name || '#' || id where id = ${repoId}`);
}

/** Issue numbers outlast a rename. Whatever is already known under the new name stands. */
async function renameTracker(tx: Db, from: string, to: string): Promise<void> {
  const keys = { tracker_issues: ['number'], flake_issues: ['flake_id', 'number'], filings: ['flake_id'] };
  for (const [name, columns] of Object.entries(keys)) {
    const [table, key] = [sql.identifier(name), sql.raw(columns.join())];
    await tx.execute(sql`
      update ${table} set tracker = ${to}
      where tracker = ${from} and (${key}) not in (select ${key} from ${table} where tracker = ${to})`);
    await tx.execute(sql`delete from ${table} where tracker = ${from}`);
  }
  await tx.execute(sql`
    update trackers set name = ${to}, resume = null
    where name = ${from} and not exists (select from trackers where name = ${to})`);
  await tx.execute(sql`delete from trackers where name = ${from}`);
}

/** Moves what is stored under a repo's former names, oldest first, to its present one. All are in lower case. */
export async function adoptFormerNames(db: Db, name: string, formerNames: string[], now: Instant): Promise<void> {
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext(${name}))`);
    for (const former of formerNames.toReversed()) {
      const formerId = await findRepoId(tx, former);
      if (formerId === null) continue;
      const newerId = await findRepoId(tx, name);
      if (newerId !== null) await setAside(tx, newerId, now);
      await tx.execute(
        sql`update repos set first_name = coalesce(first_name, name), name = ${name} where id = ${formerId}`,
      );
      await renameTracker(tx, former, name);
    }
    // In a new database too, ids must be those that the tracker's issues carry.
    if ((await findRepoId(tx, name)) === null) {
      await tx.execute(
        sql`insert into repos (name, first_name) values (${name}, ${formerNames[0]}) on conflict do nothing`,
      );
    }
  });
}

/** Each stored repo, with the jobs that have run for it. */
export function listReposWithJobs(db: Db): Promise<{ repo: string; jobs: string[] }[]> {
  return queryRows(
    db,
    sql`select repos.name as repo, array_agg(coalesce(jobs.feed, jobs.name)) as jobs
      from repos join jobs on jobs.repo_id = repos.id group by repos.name order by repos.name`,
  );
}
