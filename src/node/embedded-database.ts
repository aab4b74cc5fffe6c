import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { tryLock } from 'fs-native-extensions';
import { InputError } from '../model/errors.js';
import type { Database } from './database.js';
import { MIGRATIONS } from './migrations.js';

/** PGlite would open a folder that is in use, and corrupt it. The system drops this lock however we exit. */
async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const file = await open(join(folder, 'lock'), 'a');
  if (tryLock(file.fd)) return () => file.close();
  await file.close();
  throw new InputError(
    `${folder} is in use by another flakehound process. Stop that one, or set DATABASE_URL to share a PostgreSQL server.`,
  );
}

/** Built aside and then renamed, so that a crash never leaves half a cluster. */
async function createCluster(path: string): Promise<void> {
  const draft = `${path}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  await rename(draft, path);
}

export async function openEmbedded(folder: string): Promise<Database> {
  await mkdir(folder, { recursive: true });
  const unlock = await lockFolder(folder);
  const cluster = join(folder, 'postgres');
  if (!existsSync(cluster)) await createCluster(cluster);
  const client = await PGlite.create(cluster, { extensions: { pg_trgm } });
  const db = drizzle(client);
  await migrate(db, MIGRATIONS);
  return { db, migrate: () => migrate(db, MIGRATIONS), close: () => client.close().finally(unlock) };
}
