import type { SQL } from 'drizzle-orm';
import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

/** PGlite, node-postgres or Neon, or a transaction of one. Inside a transaction, never use the outer handle. */
export type Db = PgDatabase<PgQueryResultHKT>;

/** Runs raw SQL. Cast counts to `int`: drivers disagree on `bigint`. */
export async function queryRows<Row>(db: Db, query: SQL): Promise<Row[]> {
  return ((await db.execute(query)) as { rows: Row[] }).rows;
}
