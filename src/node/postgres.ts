import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import pg from 'pg';
import { MINUTE, SECOND } from '../model/time.js';
import type { Database } from './database.js';
import { MIGRATIONS } from './migrations.js';

export function connectPostgres(url: string): Database {
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    connectionTimeoutMillis: 30 * SECOND,
    keepAlive: true,
    keepAliveInitialDelayMillis: MINUTE,
  });
  // A lost connection also fails the query that needs it. Unheard, these events would end the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const db = drizzle(pool);
  return { db, migrate: () => migrate(db, MIGRATIONS), close: () => pool.end() };
}
