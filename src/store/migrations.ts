import { sql } from 'drizzle-orm';
import { type Db, queryRows } from './db.js';

export async function countAppliedMigrations(db: Db): Promise<number> {
  const [journal] = await queryRows<{ present: boolean }>(
    db,
    sql`select to_regclass('drizzle.__drizzle_migrations') is not null as present`,
  );
  return journal?.present ? db.$count(sql`drizzle.__drizzle_migrations`) : 0;
}
