import { randomUUID } from 'node:crypto';
import { PGlite } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { openPostgres } from '../../src/node/database.js';
import { buildEmptyCluster, readEmptyCluster } from '../../src/node/empty-cluster.js';
import { MIGRATIONS } from '../../src/node/migrations.js';
import { type Db, queryRows } from '../../src/store/db.js';

/** With TEST_DATABASE_URL, tests get databases of their own on that server. Only there can races show. */
export const onRealPostgres = Boolean(process.env.TEST_DATABASE_URL);

export type TestDatabase = {
  db: Db;
  /** For another process. PGlite serves one connection at a time. */
  url: () => Promise<string>;
  close: () => Promise<void>;
};

async function createEmbedded(dump?: string): Promise<TestDatabase> {
  await buildEmptyCluster();
  const client = await PGlite.create({
    ...(!dump && { loadDataDir: await readEmptyCluster() }),
    extensions: { pg_trgm },
  });
  if (dump) await client.exec(dump).then(() => migrate(drizzle(client), MIGRATIONS));
  let server: PGLiteSocketServer | undefined;
  return {
    db: drizzle(client),
    async url() {
      if (!server) {
        server = new PGLiteSocketServer({ db: client, host: '127.0.0.1', port: 0, maxConnections: 50 });
        await server.start();
      }
      return `postgres://postgres@${server.getServerConn()}/postgres`;
    },
    async close() {
      await server?.stop();
      await client.close();
    },
  };
}

async function createOnServer(serverUrl: string, dump?: string): Promise<TestDatabase> {
  const name = `flakehound_${randomUUID().replaceAll('-', '')}`;
  const admin = await openPostgres(serverUrl);
  await admin.db.execute(sql`create database ${sql.identifier(name)}`);
  const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const database = await openPostgres(url);
  if (dump) await database.db.execute(sql.raw(dump));
  await database.migrate();
  return {
    db: database.db,
    url: async () => url,
    async close() {
      await database.close();
      await admin.db.execute(sql`drop database ${sql.identifier(name)} with (force)`);
      await admin.close();
    },
  };
}

/** With a `dump` of an earlier version's database, that is restored and then migrated. */
export function createTestDatabase(dump?: string) {
  return onRealPostgres ? createOnServer(process.env.TEST_DATABASE_URL as string, dump) : createEmbedded(dump);
}

let shared: Promise<TestDatabase> | undefined;

/** Starting a PGlite takes seconds, so the files of one worker take turns with one. A server's is made anew. */
export async function borrowDatabase(): Promise<TestDatabase> {
  if (onRealPostgres) return createTestDatabase();
  shared ??= createEmbedded();
  const database = await shared;
  await emptyDatabase(database.db);
  return { ...database, close: async () => void (await database.db.execute(sql`vacuum`)) };
}

export async function emptyDatabase(db: Db) {
  const tables = await queryRows<{ name: string }>(
    db,
    sql`select tablename as name from pg_tables where schemaname = 'public'`,
  );
  const names = tables.map(({ name }) => `"${name}"`);
  // Truncating makes a new file for each table and index, which takes far longer than deleting a test's few rows.
  await db.execute(
    sql.raw(`do $$ begin
      set local session_replication_role = replica;
      ${names.map((name) => `delete from ${name};`).join(' ')}
      perform setval(oid, 1, false) from pg_class where relkind = 'S' and relnamespace = 'public'::regnamespace;
    end $$`),
  );
}
