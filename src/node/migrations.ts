import { fileURLToPath } from 'node:url';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import type { Db } from '../store/db.js';
import { countAppliedMigrations } from '../store/migrations.js';

export const MIGRATIONS = { migrationsFolder: fileURLToPath(new URL('../../migrations', import.meta.url)) };

/** How many of this version's migrations the database lacks. Negative if a newer version has migrated it. */
export async function pendingMigrations(db: Db): Promise<number> {
  return readMigrationFiles(MIGRATIONS).length - (await countAppliedMigrations(db));
}
