import { resolve } from 'node:path';
import type { Environment } from '../config/environment.js';
import { describeError, InputError } from '../model/errors.js';
import type { Db } from '../store/db.js';
import { schemaMismatch } from '../store/migrations.js';
import { pendingMigrations } from './migrations.js';

export type Database = { db: Db; migrate: () => Promise<void>; close: () => Promise<void> };

export async function openPostgres(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new InputError('DATABASE_URL must start with postgres://');
  return (await import('./postgres.js')).connectPostgres(url);
}

/** The embedded database migrates itself. A server's may be behind. */
export async function openDatabase(env: Environment): Promise<Database> {
  if (env.DATABASE_URL) return openPostgres(env.DATABASE_URL);
  return (await import('./embedded-database.js')).openEmbedded(resolve(env.FLAKEHOUND_DATA ?? '.flakehound'));
}

export async function requireMigrated(db: Db): Promise<void> {
  const pending = await pendingMigrations(db).catch((error: unknown) => {
    throw new InputError(`cannot use the database at DATABASE_URL: ${describeError(error)}`);
  });
  const mismatch = schemaMismatch(pending);
  if (mismatch) throw new InputError(mismatch);
}
