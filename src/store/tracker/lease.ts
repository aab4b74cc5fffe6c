import { and, eq, isNotNull, isNull, lte, or, sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { trackers } from '../schema/issues.js';

export type TrackerRow = typeof trackers.$inferSelect;
export type Lease = { tracker: string; holder: string };

const MAX_HINTS = 100;

export async function findTracker(db: Db, tracker: string): Promise<TrackerRow | undefined> {
  return (await db.select().from(trackers).where(eq(trackers.name, tracker)))[0];
}

export type TrackerStatus = { repo: string; syncedAt: Instant | null; error: string | null };

/** Of the trackers that a sync has tried. */
export function trackerStatus(db: Db): Promise<TrackerStatus[]> {
  return db
    .select({ repo: trackers.name, syncedAt: trackers.syncedAt, error: trackers.error })
    .from(trackers)
    .where(or(isNotNull(trackers.syncedAt), isNotNull(trackers.error)))
    .orderBy(trackers.name);
}

/** Undefined while another writer holds it. */
export async function takeLease(db: Db, lease: Lease, now: Instant, until: Instant): Promise<TrackerRow | undefined> {
  const held = { leaseHolder: lease.holder, leaseUntil: until };
  const [row] = await db
    .insert(trackers)
    .values({ name: lease.tracker, ...held })
    .onConflictDoUpdate({
      target: trackers.name,
      set: held,
      setWhere: or(isNull(trackers.leaseUntil), lte(trackers.leaseUntil, now)),
    })
    .returning();
  return row;
}

/** False, with nothing changed, once another writer has taken the lease. */
export async function updateAsHolder(db: Db, lease: Lease, fields: Partial<TrackerRow>): Promise<boolean> {
  const rows = await db
    .update(trackers)
    .set(fields)
    .where(and(eq(trackers.name, lease.tracker), eq(trackers.leaseHolder, lease.holder)))
    .returning({ name: trackers.name });
  return rows.length > 0;
}

/** A tracker that was never listed needs no hints, and a hint that finds no room is left to the listing. */
export async function addHint(db: Db, tracker: string, number: number): Promise<void> {
  await db
    .update(trackers)
    .set({ hints: sql`array_append(array_remove(${trackers.hints}, ${number}::int), ${number}::int)` })
    .where(and(eq(trackers.name, tracker), sql`cardinality(${trackers.hints}) < ${MAX_HINTS}`));
}

export async function removeHint(db: Db, tracker: string, number: number): Promise<void> {
  await db
    .update(trackers)
    .set({ hints: sql`array_remove(${trackers.hints}, ${number}::int)` })
    .where(eq(trackers.name, tracker));
}
