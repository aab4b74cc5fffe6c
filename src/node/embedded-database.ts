import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PGlite, type QueryOptions, type Results, type Transaction } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { tryLock } from 'fs-native-extensions';
import { describeError, InputError } from '../model/errors.js';
import { SECOND } from '../model/time.js';
import type { Database } from './database.js';
import { readEmptyCluster } from './empty-cluster.js';
import { MIGRATIONS } from './migrations.js';

/** One segment of the write-ahead log. */
const LOG_BYTES = 16 * 1024 * 1024;
const TRIM_INTERVAL = 5 * SECOND;

/** In turns of the event loop, and so in statements: enough for most requests to send all of theirs. */
const RIGHT_OF_WAY = 30;

/** PGlite answers without returning to the event loop, so a series of statements would keep every request out. */
class YieldingPGlite extends PGlite {
  #statementsUnderWay = 0;

  override async query<Row>(text: string, values?: unknown[], options?: QueryOptions): Promise<Results<Row>> {
    this.#statementsUnderWay++;
    try {
      await nextTurn();
      return await super.query(text, values, options);
    } finally {
      this.#statementsUnderWay--;
    }
  }

  /** It has the one session to itself. Were it to take turns with a request's statements, each would wait for a whole one. */
  override async transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    let turns = 0;
    do await nextTurn();
    while (this.#statementsUnderWay > 0 && ++turns < RIGHT_OF_WAY);
    return super.transaction(work);
  }
}

/** PGlite would open a folder that is in use, and corrupt it. The system drops this lock however we exit. */
async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const file = await open(join(folder, 'lock'), 'a');
  if (tryLock(file.fd)) return () => file.close();
  await file.close();
  throw new InputError(
    `${folder} is in use by another flakehound process. Stop that one, or set DATABASE_URL to share a PostgreSQL server.`,
  );
}

/** Stands in a cluster's folder until its first start has ended, so that a crash never leaves half a cluster. */
const UNFINISHED = 'flakehound-unfinished';

/** Makes the folder for a new cluster, unless there is a whole one. Says whether it did. */
async function makeRoom(cluster: string): Promise<boolean> {
  const isUnfinished = existsSync(join(cluster, UNFINISHED));
  if (existsSync(cluster) && !isUnfinished) return false;
  const [draft, aside] = [`${cluster}.new`, `${cluster}.unfinished`];
  if (isUnfinished) {
    // Not deleted, in case a backup was copied over it.
    await rm(aside, { recursive: true, force: true });
    await rename(cluster, aside);
  }
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft);
  await writeFile(join(draft, UNFINISHED), '');
  await rename(draft, cluster);
  return true;
}

/** A line of the server's log after which it cannot go on. Text that it quotes is indented, so it cannot pose as one. */
const DEATH = /^\d{4}-[^[]*\[\d+\] (?:PANIC|FATAL): +(.*)/;

function explain(folder: string, cause: string): string {
  const advice = /No space left|quota/i.test(cause)
    ? '. Make room on its disk and start again; what was stored is kept'
    : '';
  return `the database in ${folder} cannot go on: ${cause}${advice}`;
}

async function startCluster(folder: string): Promise<PGlite> {
  const cluster = join(folder, 'postgres');
  let started = false;
  let death: string | undefined;
  function onStderr(line: string): boolean {
    death ??= DEATH.exec(line)?.[1];
    if (death && started) {
      // PGlite would now spin for ever without yielding. Ending here is a crash, which the next start recovers from.
      console.error(`flakehound: ${explain(folder, death)}`);
      process.exit(1);
    }
    return false;
  }
  try {
    const loadDataDir = (await makeRoom(cluster)) ? await readEmptyCluster() : undefined;
    // Recycled segments would keep the log at the largest size that it ever had.
    const startParams = [...PGlite.defaultStartParams, '-c', 'wal_recycle=off'];
    const client = new YieldingPGlite(cluster, { extensions: { pg_trgm }, startParams, onStderr, loadDataDir });
    await client.waitReady;
    await rm(join(cluster, UNFINISHED), { force: true });
    started = true;
    return client;
  } catch (error) {
    throw new InputError(explain(folder, death ?? describeError(error)));
  }
}

/** Only a checkpoint frees the write-ahead log, and PGlite has no process that makes one. */
async function trimLog(client: PGlite): Promise<void> {
  const { rows } = await client.query(
    'select from pg_control_checkpoint() where pg_current_wal_lsn() - redo_lsn > $1',
    [LOG_BYTES],
  );
  if (rows.length > 0) await client.exec('checkpoint');
}

export async function openEmbedded(folder: string): Promise<Database> {
  await mkdir(folder, { recursive: true });
  const unlock = await lockFolder(folder);
  const client = await startCluster(folder).catch(async (error: unknown) => {
    await unlock();
    throw error;
  });
  const db = drizzle(client);
  await migrate(db, MIGRATIONS);
  let trimming = Promise.resolve();
  const timer = setInterval(() => {
    // A checkpoint that fails loses nothing, and whatever stopped it also fails the next write.
    trimming = trimming.then(() => trimLog(client)).catch(() => {});
  }, TRIM_INTERVAL).unref();
  async function close(): Promise<void> {
    clearInterval(timer);
    await trimming.then(() => client.close()).finally(unlock);
  }
  return { db, migrate: () => migrate(db, MIGRATIONS), close };
}

/** For the demo: nothing of it is kept. */
export async function openInMemory(): Promise<Pick<Database, 'db' | 'close'>> {
  const client = new YieldingPGlite({ extensions: { pg_trgm }, loadDataDir: await readEmptyCluster() });
  const db = drizzle(client);
  await migrate(db, MIGRATIONS);
  return { db, close: () => client.close() };
}
