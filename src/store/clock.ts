import { inArray, sql } from 'drizzle-orm';
import { CLOCK_SKEW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { schedule } from './schema/schedule.js';
import { timestamp } from './sql.js';

/** At `noticedAt`, the schedule had already run at the later time `reached`. */
export type StepBack = { noticedAt: Instant; reached: Instant };

/** Whether the clock has stepped back since the last tick. To be called before a tick is recorded, which wipes out the only sign of it. */
export async function noteStepBack(db: Db, now: Instant): Promise<boolean> {
  const noted = await queryRows(
    db,
    sql`
    insert into ${schedule} (name, first_ran_at, ran_at)
    select 'step back', ${timestamp(now)}, ran_at from ${schedule}
    where name = 'tick' and ran_at > ${timestamp(now + CLOCK_SKEW)}
    on conflict (name) do update set first_ran_at = excluded.first_ran_at, ran_at = excluded.ran_at returning 1`,
  );
  return noted.length > 0;
}

/** The latest step back that the clock has not made up for, whether or not a tick has noted it. */
export async function findStepBack(db: Db, now: Instant): Promise<StepBack | null> {
  const rows = await db
    .select()
    .from(schedule)
    .where(inArray(schedule.name, ['tick', 'step back']))
    .orderBy(sql`${schedule.name} = 'step back'`);
  const ahead = rows.find(({ ranAt }) => ranAt > now + CLOCK_SKEW);
  return ahead ? { noticedAt: ahead.name === 'tick' ? now : ahead.firstRanAt, reached: ahead.ranAt } : null;
}
