import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import pg from 'pg';
import { HOUR, MINUTE } from '../model/time.js';
import { CONNECT_DEADLINE, setDeadlines } from '../store/pool-deadlines.js';
import type { Database } from './database.js';
import { MIGRATIONS } from './migrations.js';

/** One statement of a migration may rewrite the largest table. */
const MIGRATION_DEADLINE = HOUR;

function openPool(url: string, deadlineMs?: number): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    connectionTimeoutMillis: CONNECT_DEADLINE,
    keepAlive: true,
    keepAliveInitialDelayMillis: MINUTE,
    // A frozen server answers no goodbye, which would keep the process alive.
    allowExitOnIdle: true,
  });
  setDeadlines(pool, deadlineMs);
  return pool;
}

export function connectPostgres(url: string, deadlineMs?: number): Database {
  const pool = openPool(url, deadlineMs);
  return {
    db: drizzle(pool),
    async migrate() {
      // A peer that takes the connection and answers nothing is not worth the long wait.
      await pool.query('select 1');
      const patient = openPool(url, MIGRATION_DEADLINE);
      await migrate(drizzle(patient), MIGRATIONS).finally(() => patient.end());
    },
    close: () => pool.end(),
  };
}
