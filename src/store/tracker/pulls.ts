import { and, desc, eq, getTableColumns, inArray, isNull, lt, max, sql } from 'drizzle-orm';
import type { KnownPull } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { pulls } from '../schema/issues.js';
import { texts } from '../sql.js';

const { repoId: _, ...pullColumns } = getTableColumns(pulls);

/** A listing may be older than what is stored. */
export async function savePulls(db: Db, repoId: number, known: KnownPull[]): Promise<void> {
  await db
    .insert(pulls)
    .values(known.map((pull) => ({ ...pull, repoId })))
    .onConflictDoUpdate({
      target: [pulls.repoId, pulls.number],
      set: {
        ...{ cites: sql`excluded.cites`, fixes: sql`excluded.fixes` },
        ...{ updatedAt: sql`excluded.updated_at`, closedAt: sql`excluded.closed_at` },
      },
      setWhere: sql`${pulls.updatedAt} <= excluded.updated_at`,
    });
}

export async function findPull(db: Db, repoId: number, number: number): Promise<KnownPull | undefined> {
  const [pull] = await db
    .select(pullColumns)
    .from(pulls)
    .where(and(eq(pulls.repoId, repoId), eq(pulls.number, number)));
  return pull;
}

/** The open PRs of these repos that say that they fix one of these issues, oldest first. */
export async function loadOpenFixes(
  db: Db,
  repoIds: number[],
  issueKeys: string[],
): Promise<(KnownPull & { repoId: number })[]> {
  if (issueKeys.length === 0) return [];
  return db
    .select()
    .from(pulls)
    .where(and(inArray(pulls.repoId, repoIds), isNull(pulls.closedAt), sql`${pulls.fixes} && ${texts(issueKeys)}`))
    .orderBy(pulls.number);
}

/** The PRs that say that they fix this issue. Those that we know to be closed come first, the latest at the top. */
export async function pullsFixing(db: Db, repoId: number, issueKey: string, limit: number): Promise<number[]> {
  const rows = await db
    .select({ number: pulls.number })
    .from(pulls)
    .where(and(eq(pulls.repoId, repoId), sql`${issueKey} = any(${pulls.fixes})`))
    .orderBy(sql`${pulls.closedAt} desc nulls last`, desc(pulls.number))
    .limit(limit);
  return rows.map(({ number }) => number);
}

/** Open or not. */
export async function pullsCiting(db: Db, repoId: number, issueKeys: string[]): Promise<number[]> {
  if (issueKeys.length === 0) return [];
  const rows = await db
    .select({ number: pulls.number })
    .from(pulls)
    .where(and(eq(pulls.repoId, repoId), sql`${pulls.cites} && ${texts(issueKeys)}`));
  return rows.map(({ number }) => number);
}

/** When the last of a repo's known PRs changed. */
export async function lastPullChange(db: Db, repoId: number): Promise<Instant | null> {
  const [row] = await db
    .select({ at: max(pulls.updatedAt) })
    .from(pulls)
    .where(eq(pulls.repoId, repoId));
  return row?.at ?? null;
}

/** Forgets the PRs that were closed before then, and fixed nothing. */
export async function trimPulls(db: Db, repoId: number, closedBefore: Instant): Promise<void> {
  await db
    .delete(pulls)
    .where(and(eq(pulls.repoId, repoId), lt(pulls.closedAt, closedBefore), sql`${pulls.fixes} = '{}'`));
}
