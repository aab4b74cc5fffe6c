import { and, eq, isNotNull, ne, or, sql } from 'drizzle-orm';
import type { TestedBase } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, trackerIssues, trackers } from '../schema/issues.js';
import { texts, timestamp } from '../sql.js';
import { survivor } from '../tracker/links.js';
import { repoScope, type Scope } from './filters.js';

/** The flakes that are not resolved, with an issue that is closed or once was. */
export async function liveFlakesWithEndings(db: Db, scope: Scope): Promise<string[]> {
  const inRepo = await repoScope(db, scope);
  const ended = db
    .select({ id: survivor })
    .from(flakeIssues)
    .innerJoin(
      trackerIssues,
      and(eq(trackerIssues.tracker, flakeIssues.tracker), eq(trackerIssues.number, flakeIssues.number)),
    )
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(or(eq(trackerIssues.state, 'closed'), isNotNull(trackerIssues.fix), isNotNull(flakeIssues.recurredAt)));
  const rows = await db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(sql`${flakes.id} = any(array(${ended}))`, ne(flakes.verdict, 'resolved'), inRepo(flakes.repoId)));
  return rows.map(({ id }) => id);
}

/** The bases that these branches' runs have tested since then, in the order in which each first was. */
export function basesTested(
  db: Db,
  repoId: number,
  branches: string[],
  since: Instant,
): Promise<(TestedBase & { base: string })[]> {
  return queryRows(
    db,
    sql`select branch, base from runs
        where repo_id = ${repoId} and started_at >= ${timestamp(since)} and base is not null
          and (branch = any(${texts(branches)}) or branch is null)
        group by branch, base order by min(started_at), base`,
  );
}

/** Those known to be public. */
export async function publicTrackers(db: Db): Promise<Set<string>> {
  const rows = await db.select({ name: trackers.name }).from(trackers).where(eq(trackers.isPrivate, false));
  return new Set(rows.map(({ name }) => name));
}
