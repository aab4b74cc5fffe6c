import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lock } from 'proper-lockfile';
import type { Environment } from '../config/environment.js';
import { InputError } from '../model/errors.js';
import type { Db } from '../store/db.js';

export const MIGRATIONS = { migrationsFolder: fileURLToPath(new URL('../../migrations', import.meta.url)) };

export type Database = { db: Db; migrate: () => Promise<void>; close: () => Promise<void> };

export async function openPostgres(url: string): Promise<Database> {
  const [{ default: pg }, { drizzle }, { migrate }] = await Promise.all([
    import('pg'),
    import('drizzle-orm/node-postgres'),
    import('drizzle-orm/node-postgres/migrator'),
  ]);
  const pool = new pg.Pool({ connectionString: url, max: 10, connectionTimeoutMillis: 30_000 });
  // A lost connection also fails the query that needs it. Unheard, these events would end the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const db = drizzle(pool);
  return { db, migrate: () => migrate(db, MIGRATIONS), close: () => pool.end() };
}

async function openEmbedded(folder: string): Promise<Database> {
  await mkdir(folder, { recursive: true });
  const unlock = await lock(folder, { lockfilePath: join(folder, 'lock'), stale: 60_000 }).catch(() => {
    throw new InputError(`${folder} is in use by another flakehound process`);
  });
  const [{ PGlite }, { pg_trgm }, { drizzle }, { migrate }] = await Promise.all([
    import('@electric-sql/pglite'),
    import('@electric-sql/pglite/contrib/pg_trgm'),
    import('drizzle-orm/pglite'),
    import('drizzle-orm/pglite/migrator'),
  ]);
  const client = await PGlite.create(join(folder, 'postgres'), { extensions: { pg_trgm } });
  const db = drizzle(client);
  await migrate(db, MIGRATIONS);
  return { db, migrate: () => migrate(db, MIGRATIONS), close: () => client.close().finally(unlock) };
}

export function openDatabase(env: Environment): Promise<Database> {
  return env.DATABASE_URL
    ? openPostgres(env.DATABASE_URL)
    : openEmbedded(resolve(env.FLAKEHOUND_DATA ?? '.flakehound'));
}
