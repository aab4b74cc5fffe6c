import { eq } from 'drizzle-orm';
import type { Db } from './db.js';
import { repos } from './schema/repos.js';

export async function findRepoId(db: Db, name: string): Promise<number | null> {
  const [row] = await db.select({ id: repos.id }).from(repos).where(eq(repos.name, name.toLowerCase()));
  return row?.id ?? null;
}

/** Looks before it inserts, since a conflicting insert burns an id. */
export async function ensureRepo(db: Db, name: string): Promise<number> {
  const known = await findRepoId(db, name);
  if (known !== null) return known;
  await db.insert(repos).values({ name: name.toLowerCase() }).onConflictDoNothing();
  return ensureRepo(db, name);
}

/** A transaction that holds the repo's row. Whatever changes a repo's tests, sets or grouping runs inside one. */
export function withRepoLock<Result>(db: Db, repoId: number, work: (tx: Db) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.select({ id: repos.id }).from(repos).where(eq(repos.id, repoId)).for('no key update');
    return work(tx);
  });
}
