import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { PGlite } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { MIGRATIONS } from './migrations.js';

// Postgres's `initdb` needs 900 MB in PGlite. So the build runs it, and a first start unpacks the result.
const FOLDER = fileURLToPath(new URL('../../dist/empty-cluster/', import.meta.url));
const ENDING = '.tar.gz';

/** Named for what is in it, so that one from an earlier build is never used. */
function fileName(): string {
  const { dependencies } = createRequire(import.meta.url)('../../package.json');
  const contents = JSON.stringify([dependencies['@electric-sql/pglite'], readMigrationFiles(MIGRATIONS)]);
  return createHash('sha256').update(contents).digest('hex').slice(0, 16) + ENDING;
}

/** A migrated cluster with no data, unless this checkout has not been built. */
export async function readEmptyCluster(): Promise<Blob | undefined> {
  const path = FOLDER + fileName();
  return existsSync(path) ? new Blob([await readFile(path)], { type: 'application/gzip' }) : undefined;
}

export async function buildEmptyCluster(): Promise<void> {
  const name = fileName();
  if (existsSync(FOLDER + name)) return;
  const client = await PGlite.create({ extensions: { pg_trgm } });
  await migrate(drizzle(client), MIGRATIONS);
  await client.exec('checkpoint');
  const dump = await client.dumpDataDir('gzip');
  await client.close();
  await mkdir(FOLDER, { recursive: true });
  const draft = FOLDER + randomUUID();
  await writeFile(draft, Buffer.from(await dump.arrayBuffer()));
  await rename(draft, FOLDER + name);
  const outdated = (await readdir(FOLDER)).filter((other) => other !== name && other.endsWith(ENDING));
  for (const other of outdated) await rm(FOLDER + other, { force: true });
}
