import { and, eq, getTableColumns, inArray, isNotNull, isNull, ne, or, sql } from 'drizzle-orm';
import type { Filing, Intent, Tie } from '../../model/issue.js';
import type { Judgement } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { filings, flakeIssues, trackerIssues } from '../schema/issues.js';
import { texts, timestamp } from '../sql.js';

/** One repo's share of a tracker. */
export type Scope = { repoId: number; tracker: string };
export type TrackedFlake = { id: string; ruleIssue: number | null; judgement: Judgement };

const { tracker: _, ...tieColumns } = getTableColumns(flakeIssues);
const { tracker: __, ...filingColumns } = getTableColumns(filings);
const survivor = sql<string>`coalesce(${flakes.mergedInto}, ${flakes.id})`;
const tiedIssue = and(eq(trackerIssues.tracker, flakeIssues.tracker), eq(trackerIssues.number, flakeIssues.number));

/** The flakes that may need something done: those that fail, and those with an issue that is not at rest. */
export function loadTrackedFlakes(db: Db, { repoId, tracker }: Scope): Promise<TrackedFlake[]> {
  const unsettled = db
    .select({ id: survivor })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .innerJoin(trackerIssues, tiedIssue)
    .where(
      and(
        eq(flakeIssues.tracker, tracker),
        isNull(trackerIssues.gone),
        or(
          isNull(trackerIssues.closing),
          isNotNull(flakeIssues.owed),
          sql`cardinality(${flakeIssues.needsBackport}) > 0`,
        ),
      ),
    );
  return db
    .select({ id: flakes.id, ruleIssue: flakes.ruleIssue, judgement: sql<Judgement>`${flakes.judgement}` })
    .from(flakes)
    .where(
      and(
        eq(flakes.repoId, repoId),
        isNull(flakes.mergedInto),
        isNotNull(flakes.verdict),
        or(inArray(flakes.verdict, ['flaky', 'broken']), isNotNull(flakes.ruleIssue), inArray(flakes.id, unsettled)),
      ),
    )
    .orderBy(sql`${flakes.rank} desc`, flakes.id);
}

/** With the ties of the flakes merged into these. */
export function loadTies(db: Db, tracker: string, flakeIds: string[]): Promise<{ owner: string; tie: Tie }[]> {
  const ids = texts(flakeIds);
  return db
    .select({ owner: survivor, tie: tieColumns })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(and(eq(flakeIssues.tracker, tracker), sql`${survivor} = any(${ids})`))
    .orderBy(flakeIssues.number, flakeIssues.tiedAt);
}

export async function saveTie(db: Db, tracker: string, tie: Tie): Promise<void> {
  await db
    .insert(flakeIssues)
    .values({ ...tie, tracker })
    .onConflictDoUpdate({ target: [flakeIssues.flakeId, flakeIssues.tracker, flakeIssues.number], set: tie });
}

export async function deleteTie(db: Db, tracker: string, { flakeId, number }: Tie): Promise<void> {
  await db
    .delete(flakeIssues)
    .where(and(eq(flakeIssues.flakeId, flakeId), eq(flakeIssues.tracker, tracker), eq(flakeIssues.number, number)));
}

/** Another flake of the repo that this issue is about, in its own right and not as the target of a duplicate. */
export async function otherFlakeOf(db: Db, scope: Scope, number: number, flakeId: string): Promise<string | null> {
  const [row] = await db
    .select({ id: survivor })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .where(
      and(
        eq(flakeIssues.tracker, scope.tracker),
        eq(flakeIssues.number, number),
        ne(flakeIssues.origin, 'duplicate'),
        eq(flakes.repoId, scope.repoId),
        ne(survivor, flakeId),
      ),
    )
    .orderBy(sql`${flakeIssues.origin} <> 'opened'`, flakeIssues.tiedAt, flakes.id)
    .limit(1);
  return row?.id ?? null;
}

/** Of the issues that we opened for the repo. */
export async function countOpened(db: Db, scope: Scope, since: Instant): Promise<{ open: number; since: number }> {
  const isOpen = and(eq(trackerIssues.state, 'open'), isNull(trackerIssues.gone));
  const [counts = { open: 0, since: 0 }] = await db
    .select({
      open: sql<number>`(count(*) filter (where ${isOpen}))::int`,
      since: sql<number>`(count(*) filter (where ${flakeIssues.tiedAt} > ${timestamp(since)}))::int`,
    })
    .from(flakeIssues)
    .innerJoin(flakes, eq(flakes.id, flakeIssues.flakeId))
    .innerJoin(trackerIssues, tiedIssue)
    .where(
      and(eq(flakeIssues.tracker, scope.tracker), eq(flakeIssues.origin, 'opened'), eq(flakes.repoId, scope.repoId)),
    );
  return counts;
}

/** Whether an issue that we opened is by this account, which may be one that we no longer use. */
export async function hasOpenedIssues(db: Db, tracker: string, author: string): Promise<boolean> {
  const rows = await db
    .select({ number: trackerIssues.number })
    .from(trackerIssues)
    .where(
      and(eq(trackerIssues.tracker, tracker), isNotNull(trackerIssues.openedFor), eq(trackerIssues.author, author)),
    )
    .limit(1);
  return rows.length > 0;
}

export function loadFilings(db: Db, tracker: string, flakeIds: string[]): Promise<Filing[]> {
  return db
    .select(filingColumns)
    .from(filings)
    .where(and(eq(filings.tracker, tracker), sql`${filings.flakeId} = any(${texts(flakeIds)})`));
}

export async function saveFiling(
  db: Db,
  tracker: string,
  flakeId: string,
  fields: Partial<Omit<Filing, 'flakeId'>>,
): Promise<void> {
  await db
    .insert(filings)
    .values({ flakeId, tracker, ...fields })
    .onConflictDoUpdate({ target: [filings.flakeId, filings.tracker], set: fields });
}

export type OpenIntent = { flakeId: string; owner: string; intent: Intent };

export function loadIntents(db: Db, { repoId, tracker }: Scope): Promise<OpenIntent[]> {
  return db
    .select({ flakeId: filings.flakeId, owner: survivor, intent: sql<Intent>`${filings.intent}` })
    .from(filings)
    .innerJoin(flakes, eq(flakes.id, filings.flakeId))
    .where(and(eq(filings.tracker, tracker), eq(flakes.repoId, repoId), isNotNull(filings.intent)));
}
