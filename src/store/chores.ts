import { eq, lte } from 'drizzle-orm';
import type { Instant } from '../model/time.js';
import type { Db } from './db.js';
import { chores } from './schema/chores.js';

type Chore = 'tick' | 'upkeep' | `discover ${string}`;

/** True for exactly one caller in each interval. */
export async function claimChore(db: Db, name: Chore, now: Instant, intervalMs: number): Promise<boolean> {
  const claimed = await db
    .insert(chores)
    .values({ name, firstRanAt: now, ranAt: now })
    .onConflictDoUpdate({ target: chores.name, set: { ranAt: now }, setWhere: lte(chores.ranAt, now - intervalMs) })
    .returning({ name: chores.name });
  return claimed.length > 0;
}

export async function choreTimes(db: Db, name: Chore): Promise<{ firstRanAt: Instant; ranAt: Instant } | null> {
  const [row] = await db.select().from(chores).where(eq(chores.name, name));
  return row ?? null;
}
