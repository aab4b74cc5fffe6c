import { and, eq, getTableColumns, isNotNull, sql } from 'drizzle-orm';
import type { Filing, Intent } from '../../model/issue.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { filings } from '../schema/issues.js';
import { texts } from '../sql.js';
import { survivor, type TrackerScope } from './links.js';

const { tracker: _, ...filingColumns } = getTableColumns(filings);

export function loadFilings(db: Db, tracker: string, flakeIds: string[]): Promise<Filing[]> {
  return db
    .select(filingColumns)
    .from(filings)
    .where(and(eq(filings.tracker, tracker), sql`${filings.flakeId} = any(${texts(flakeIds)})`));
}

/** Why the last sync gave these flakes no issue, in any tracker. */
export function loadFilingNotes(
  db: Db,
  flakeIds: string[],
): Promise<(Pick<Filing, 'flakeId' | 'note'> & { tracker: string })[]> {
  const { flakeId, tracker, note } = filings;
  return db
    .select({ flakeId, tracker, note })
    .from(filings)
    .where(sql`${flakeId} = any(${texts(flakeIds)})`);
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

export function loadIntents(db: Db, { repoId, tracker }: TrackerScope): Promise<OpenIntent[]> {
  return db
    .select({ flakeId: filings.flakeId, owner: survivor, intent: sql<Intent>`${filings.intent}` })
    .from(filings)
    .innerJoin(flakes, eq(flakes.id, filings.flakeId))
    .where(and(eq(filings.tracker, tracker), eq(flakes.repoId, repoId), isNotNull(filings.intent)));
}
