import { and, eq, gt, inArray, lte, or } from 'drizzle-orm';
import { CLOCK_SKEW } from '../model/thresholds.js';
import { type Instant, MINUTE, SECOND } from '../model/time.js';
import type { Db } from './db.js';
import { schedule } from './schema/schedule.js';

type Scheduled = 'tick' | 'upkeep' | `discover ${string}`;

/** True for exactly one caller in each interval. */
export async function claimTurn(db: Db, name: Scheduled, now: Instant, intervalMs: number): Promise<boolean> {
  const isDue = or(lte(schedule.ranAt, now - intervalMs), gt(schedule.ranAt, now + CLOCK_SKEW));
  const claimed = await db
    .insert(schedule)
    .values({ name, firstRanAt: now, ranAt: now })
    .onConflictDoUpdate({ target: schedule.name, set: { ranAt: now }, setWhere: isDue })
    .returning({ name: schedule.name });
  return claimed.length > 0;
}

export async function turnTimes(db: Db, name: Scheduled): Promise<{ firstRanAt: Instant; ranAt: Instant } | null> {
  const [row] = await db.select().from(schedule).where(eq(schedule.name, name));
  return row ?? null;
}

/** Notes that these exist now, unless that was known. */
export async function noteSeen(db: Db, names: string[], now: Instant): Promise<void> {
  if (names.length === 0) return;
  await db
    .insert(schedule)
    .values(names.map((name) => ({ name, firstRanAt: now, ranAt: now })))
    .onConflictDoNothing();
}

export async function firstSeen(db: Db, names: string[]): Promise<Map<string, Instant>> {
  const rows = await db.select().from(schedule).where(inArray(schedule.name, names));
  return new Map(rows.map(({ name, firstRanAt }) => [name, firstRanAt]));
}

/** A message that is this late is taken for lost. */
const LOST_AFTER = MINUTE;

const settling = (repo: string): string => `settle ${repo.toLowerCase()}`;

/** Whether to send a message that settles the repo at `at`: not if one is under way that comes no later. */
export async function requestSettling(db: Db, repo: string, at: Instant, now: Instant): Promise<boolean> {
  const isNeeded = or(gt(schedule.ranAt, at), lte(schedule.ranAt, now - LOST_AFTER));
  const requested = await db
    .insert(schedule)
    .values({ name: settling(repo), firstRanAt: now, ranAt: at })
    .onConflictDoUpdate({ target: schedule.name, set: { ranAt: at }, setWhere: isNeeded })
    .returning({ name: schedule.name });
  return requested.length > 0;
}

/** A settling that begins now meets the request that is due. What is stored after this needs another. */
export async function beginSettling(db: Db, repo: string, now: Instant): Promise<void> {
  await db.delete(schedule).where(and(eq(schedule.name, settling(repo)), lte(schedule.ranAt, now + SECOND / 2)));
}
