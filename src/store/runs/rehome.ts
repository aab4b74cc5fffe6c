import { sql } from 'drizzle-orm';
import { kindOf } from '../../model/source.js';
import { type Db, queryRows } from '../db.js';
import { withRepoLock } from '../repos.js';
import { texts } from '../sql.js';

async function rehome(db: Db, repoId: number, source: string): Promise<void> {
  const isStray = sql`repo_id = ${repoId} and split_part(source, ':', 1) = ${kindOf(source)} and source <> ${source}`;
  await withRepoLock(db, repoId, async (tx) => {
    // Under the new id, nothing can have been stored yet but by a process that had not made this move.
    await tx.execute(sql`
      delete from runs where ${isStray}
        and exists (select from runs twin where twin.job = runs.job and twin.build = runs.build and twin.source = ${source})`);
    await tx.execute(sql`update runs set source = ${source} where ${isStray}`);
    await tx.execute(sql`
      with moved as (delete from jobs where ${isStray} returning source, name, feed),
      listed as (
        insert into feeds (source, name, repo, listed_since, listed_until)
        select ${source}, name, repo, listed_since, listed_until from feeds
        where (source, name) in (select source, coalesce(feed, name) from moved) on conflict do nothing)
      insert into jobs (source, name, repo_id, feed) select ${source}, name, ${repoId}, feed from moved on conflict do nothing`);
    // A verdict cites its runs by their source.
    await tx.execute(sql`update flakes set dirty = dirty + 1 where repo_id = ${repoId} and judgement is not null`);
  });
}

/**
 * Gives each repo's jobs and runs to the source of their kind that now serves it. A source's id changes with its
 * place in the configuration, and its runs would otherwise be read again, and count twice.
 */
export async function rehomeRuns(db: Db, homes: { repo: string; source: string }[]): Promise<void> {
  const moves = await queryRows<{ id: number; source: string }>(
    db,
    sql`select distinct repos.id, home.source
      from json_to_recordset(${JSON.stringify(homes)}::text::json) as home(repo text, source text)
        join repos on repos.name = lower(home.repo) join jobs on jobs.repo_id = repos.id
      where jobs.source <> home.source and split_part(jobs.source, ':', 1) = split_part(home.source, ':', 1)`,
  );
  for (const { id, source } of moves) await rehome(db, id, source);
}

/** The feeds of any other source are polled no more. */
export async function releaseOtherSources(db: Db, sources: string[]): Promise<void> {
  await db.execute(sql`update feeds set repo = null where repo is not null and source <> all(${texts(sources)})`);
}
