import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import type { CoveredTest } from '../../issues/split/answer.js';
import { groupBy } from '../../model/group-by.js';
import type { FlakeIssueLink, MirroredIssue } from '../../model/issue.js';
import { type Db, queryRows } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, trackerIssues } from '../schema/issues.js';
import { texts } from '../sql.js';
import { survivor, type TrackerScope } from './links.js';

export function loadSplitIssues(db: Db, tracker: string): Promise<Pick<MirroredIssue, 'splits'>[]> {
  return db
    .select({ splits: trackerIssues.splits })
    .from(trackerIssues)
    .where(and(eq(trackerIssues.tracker, tracker), sql`${trackerIssues.splits} <> '[]'`));
}

/** The repo's flakes that this issue is linked to. */
export function loadLinkedFlakes(
  db: Db,
  { repoId, tracker }: TrackerScope,
  number: number,
): Promise<({ id: string } & Pick<FlakeIssueLink, 'origin' | 'duplicate'>)[]> {
  const isOfIssue = and(eq(flakeIssues.tracker, tracker), eq(flakeIssues.number, number), isNull(flakeIssues.retired));
  return db
    .select({ id: survivor, origin: flakeIssues.origin, duplicate: flakeIssues.duplicate })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(and(isOfIssue, eq(flakes.repoId, repoId)))
    .orderBy(sql`${flakeIssues.origin} <> 'opened'`, flakeIssues.linkedAt, flakes.id);
}

/** By flake. */
export async function loadCoveredTests(db: Db, flakeIds: string[]): Promise<Map<string, CoveredTest[]>> {
  const rows = await queryRows<CoveredTest & { id: string }>(
    db,
    sql`select distinct failed.flake_id as id, tests.name, fingerprints.flake_id as home
        from (select distinct repo_id, flake_id, test_id, fingerprint from failures where flake_id = any(${texts(flakeIds)})) failed
        join tests on tests.id = failed.test_id
        join fingerprints on fingerprints.repo_id = failed.repo_id and fingerprints.hash = failed.fingerprint
        order by tests.name`,
  );
  return groupBy(rows, ({ id }) => id);
}

/** Of those among these flakes that exist. */
export async function loadSurvivors(db: Db, flakeIds: string[]): Promise<Map<string, string>> {
  const rows = await db.select({ id: flakes.id, survivor }).from(flakes).where(inArray(flakes.id, flakeIds));
  return new Map(rows.map((row) => [row.id, row.survivor]));
}
