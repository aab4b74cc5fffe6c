import { sql } from 'drizzle-orm';
import { type Db, queryRows } from './db.js';

export async function countAppliedMigrations(db: Db): Promise<number> {
  const [journal] = await queryRows<{ present: boolean }>(
    db,
    sql`select to_regclass('drizzle.__drizzle_migrations') is not null as present`,
  );
  return journal?.present ? db.$count(sql`drizzle.__drizzle_migrations`) : 0;
}

/** Why this version cannot use a database that lacks that many of its migrations, if it cannot. */
export function schemaMismatch(pending: number): string | null {
  if (pending > 0) return `the database lacks ${pending} of our migrations; run "flakehound migrate"`;
  return pending < 0 ? 'a newer version of flakehound has migrated this database; upgrade this one' : null;
}
