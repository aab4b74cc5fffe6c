import { type SQL, TransactionRollbackError } from 'drizzle-orm';
import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

/** PGlite, node-postgres or Neon, or a transaction of one. Inside a transaction, never use the outer handle. */
export type Db = PgDatabase<PgQueryResultHKT>;

/** For one answer's like queries. It leaves most of a pool's connections to others. */
export const QUERIES_AT_ONCE = 3;

/** Runs raw SQL. Cast counts to `int`: drivers disagree on `bigint`. */
export async function queryRows<Row>(db: Db, query: SQL): Promise<Row[]> {
  return ((await db.execute(query)) as { rows: Row[] }).rows;
}

/** Runs `work` in a transaction that is never committed. */
export async function rolledBack<Result>(db: Db, work: (tx: Db) => Promise<Result>): Promise<Result> {
  let result!: Result;
  await db
    .transaction(async (tx) => {
      result = await work(tx);
      tx.rollback();
    })
    .catch((error: unknown) => {
      if (!(error instanceof TransactionRollbackError)) throw error;
    });
  return result;
}
