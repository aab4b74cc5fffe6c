import { eq, type SQL, sql } from 'drizzle-orm';
import { LISTING_TIME, USUAL_LAG } from '../judge/watch.js';
import type { Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { stamps } from './schema/schedule.js';
import { texts, timestamp } from './sql.js';

/** `trackers` are those whose issues bear on the repo. All names are in lower case. */
export type StampScope = { repo: string; trackers: string[] };

/** Postgres gives each version of a row the id of the transaction that wrote it, so no writer has to report its changes. */
const versionsOf = (table: string, where: SQL): SQL =>
  sql`(select concat(count(*), '/', sum(xmin::text::bigint)) from ${sql.identifier(table)} where ${where})`;

/** For rows that are also written when nothing that matters has changed. */
const valuesOf = (table: string, columns: SQL, where: SQL): SQL =>
  sql`(select sum(hashtextextended(row(${columns})::text, 0)) from ${sql.identifier(table)} where ${where})`;

/** Changes whenever anything stored does that a repo's verdicts, issues or PR comments rest on. */
export async function stampOf(db: Db, { repo, trackers }: StampScope, now: Instant): Promise<string> {
  const id = sql`(select id from repos where name = ${repo})`;
  const [ofRepo, ofTrackers] = [sql`repo_id = ${id}`, sql`tracker = any(${texts(trackers)})`];
  const itsFeeds = sql`select name from feeds where repo = ${repo}`;
  const itsJobs = sql`select name from jobs where ${ofRepo} or coalesce(feed, name) in (${itsFeeds})`;
  const howListed = sql`name, found, listed_since, listed_until >= ${timestamp(now - USUAL_LAG)},
    coalesce(owed_since < ${timestamp(now - LISTING_TIME)}, false)`;
  const parts = [
    versionsOf('repos', sql`name = ${repo}`),
    versionsOf('flakes', ofRepo),
    ...['tracker_issues', 'flake_issues', 'filings'].map((table) => versionsOf(table, ofTrackers)),
    versionsOf('explanations', sql`(select ${ofRepo} from failures where id = failure_id)`),
    valuesOf('flake_backgrounds', sql`flake_id, basis`, sql`(select ${ofRepo} from flakes where id = flake_id)`),
    valuesOf('trackers', sql`name, complete, is_private`, sql`name = any(${texts(trackers)})`),
    valuesOf('pulls', sql`number, cites, fixes, closed_at`, sql`${ofRepo} and (cites <> '{}' or fixes <> '{}')`),
    valuesOf('feeds', howListed, sql`repo = ${repo}`),
    sql`(select count(*) from runs where ${ofRepo})`,
    valuesOf(
      'runs',
      sql`id, state, type, attempts > 0, reason is null`,
      sql`state <> 'ingested' and (${ofRepo} or repo_id is null and (pr is not null or job in (${itsJobs})))`,
    ),
  ];
  const [row] = await queryRows<{ stamp: string }>(
    db,
    sql`select md5(row(${sql.join(parts, sql`, `)})::text) as stamp`,
  );
  return row?.stamp ?? '';
}

export type Stamped = { stamp: string; takenAt: Instant };

export async function findStamp(db: Db, name: string): Promise<Stamped | undefined> {
  return (await db.select().from(stamps).where(eq(stamps.name, name)))[0];
}

export async function saveStamp(db: Db, name: string, stamped: Stamped): Promise<void> {
  await db
    .insert(stamps)
    .values({ name, ...stamped })
    .onConflictDoUpdate({ target: stamps.name, set: stamped });
}
