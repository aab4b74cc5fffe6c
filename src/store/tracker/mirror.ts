import { and, desc, eq, getTableColumns, gte, inArray, isNull, lt, notExists, or, type SQL, sql } from 'drizzle-orm';
import { readFlakeMarker } from '../../issues/marker.js';
import type { MirroredIssue } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakeIssues, trackerIssues, trackers } from '../schema/issues.js';

/** Of the issues closed long ago, the newest this many are kept, to be linked as earlier reports. */
const OLD_ISSUES_KEPT = 5000;

export const { tracker: _, ...issueColumns } = getTableColumns(trackerIssues);
const takeNewValues = Object.fromEntries(
  Object.entries(issueColumns).map(([field, { name }]) => [field, sql`excluded.${sql.identifier(name)}`]),
);

/** A board names many tests, and is about none of them. */
export const isNoBoard = eq(trackerIssues.isBoard, false);

const select = (db: Db, tracker: string, ...conditions: (SQL | undefined)[]) =>
  db
    .select(issueColumns)
    .from(trackerIssues)
    .where(and(eq(trackerIssues.tracker, tracker), ...conditions))
    .orderBy(desc(trackerIssues.number));

export function loadIssues(db: Db, tracker: string, numbers: number[]): Promise<MirroredIssue[]> {
  return select(db, tracker, inArray(trackerIssues.number, numbers));
}

/** People's issues that are open, or were closed since then. */
export function loadCandidates(db: Db, tracker: string, closedSince: Instant): Promise<MirroredIssue[]> {
  const isCurrent = or(isNull(trackerIssues.closedAt), gte(trackerIssues.closedAt, closedSince));
  return select(db, tracker, isNull(trackerIssues.openedFor), isNoBoard, isCurrent);
}

export function loadAllIssues(db: Db, tracker: string): Promise<MirroredIssue[]> {
  return select(db, tracker, isNull(trackerIssues.gone), isNoBoard);
}

export function loadBoards(db: Db, tracker: string): Promise<MirroredIssue[]> {
  return select(db, tracker, eq(trackerIssues.isBoard, true));
}

export function loadClosedIssues(db: Db, tracker: string): Promise<MirroredIssue[]> {
  return select(db, tracker, eq(trackerIssues.state, 'closed')).limit(OLD_ISSUES_KEPT);
}

/** The issues by these accounts that bear a marker and are not yet taken for ours. */
export async function listUnclaimedBy(db: Db, tracker: string, authors: string[]): Promise<number[]> {
  if (authors.length === 0) return [];
  const isTheirs = inArray(
    sql`lower(${trackerIssues.author})`,
    authors.map((author) => author.toLowerCase()),
  );
  const rows = await select(db, tracker, isNull(trackerIssues.openedFor), isNull(trackerIssues.gone), isTheirs);
  return rows.filter(({ body }) => readFlakeMarker(body)).map(({ number }) => number);
}

/** With `affectMatching`, every flake without an issue is matched anew. */
export async function saveIssues(
  db: Db,
  tracker: string,
  issues: MirroredIssue[],
  affectMatching: boolean,
): Promise<void> {
  // First, so that no crash can leave a new issue under an old revision.
  if (affectMatching) {
    await db
      .update(trackers)
      .set({ revision: sql`${trackers.revision} + 1` })
      .where(eq(trackers.name, tracker));
  }
  await db
    .insert(trackerIssues)
    .values(issues.map((issue) => ({ ...issue, tracker })))
    .onConflictDoUpdate({ target: [trackerIssues.tracker, trackerIssues.number], set: takeNewValues });
}

/** Shortens the issues closed before then, and drops the oldest of people's that no flake is linked to. */
export async function trimMirror(db: Db, tracker: string, closedBefore: Instant, bodyLength: number): Promise<void> {
  const isOld = and(eq(trackerIssues.tracker, tracker), lt(trackerIssues.closedAt, closedBefore));
  await db
    .update(trackerIssues)
    .set({ body: sql`left(${trackerIssues.body}, ${bodyLength})` })
    .where(and(isOld, sql`length(${trackerIssues.body}) > ${bodyLength}`));

  const beyondKept = db
    .select({ number: trackerIssues.number })
    .from(trackerIssues)
    .where(isOld)
    .orderBy(desc(trackerIssues.number))
    .offset(OLD_ISSUES_KEPT);
  const links = db
    .select()
    .from(flakeIssues)
    .where(and(eq(flakeIssues.tracker, tracker), eq(flakeIssues.number, trackerIssues.number)));
  await db
    .delete(trackerIssues)
    .where(
      and(
        isOld,
        isNull(trackerIssues.openedFor),
        isNoBoard,
        sql`${trackerIssues.splits} = '[]'`,
        inArray(trackerIssues.number, beyondKept),
        notExists(links),
      ),
    );
}

export function loadOpenTitles(db: Db, tracker: string): Promise<{ number: number; title: string }[]> {
  return db
    .select({ number: trackerIssues.number, title: trackerIssues.title })
    .from(trackerIssues)
    .where(and(eq(trackerIssues.tracker, tracker), eq(trackerIssues.state, 'open'), isNull(trackerIssues.gone)));
}
