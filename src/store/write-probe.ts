import { sql } from 'drizzle-orm';
import type { Db } from './db.js';

const LACKS_PRIVILEGE = '42501';

/**
 * Throws unless the database can grow. A change to a row would not show that, since it fits into a page that exists.
 * A role that may not create tables cannot find out, and passes.
 */
export async function probeWriting(db: Db): Promise<void> {
  // A name of its own, so that two probes never wait for each other.
  const table = sql.identifier(`probe ${crypto.randomUUID()}`);
  await db
    .execute(sql`do $$ begin create table ${table} as select true as fits; drop table ${table}; end $$`)
    .catch((error: Error) => {
      if ((error.cause as { code?: string } | undefined)?.code !== LACKS_PRIVILEGE) throw error;
    });
}
