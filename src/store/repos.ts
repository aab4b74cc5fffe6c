import { and, eq, inArray } from 'drizzle-orm';
import type { Access } from '../model/run.js';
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

export async function firstNameOf(db: Db, repoId: number): Promise<string> {
  const [row] = await db.select().from(repos).where(eq(repos.id, repoId));
  return row?.firstName ?? row?.name ?? '';
}

/** A transaction that holds the repo's row. Whatever changes a repo's tests, sets or grouping runs inside one. */
export function withRepoLock<Result>(db: Db, repoId: number, work: (tx: Db) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.select({ id: repos.id }).from(repos).where(eq(repos.id, repoId)).for('no key update');
    return work(tx);
  });
}

const BY_OPENNESS: Access[] = ['public', 'unknown', 'private'];

/** Notes how some of a repo's data was read. That never makes the repo more public. */
export async function recordAccess(db: Db, repoId: number, access: Access): Promise<void> {
  const moreOpen = BY_OPENNESS.slice(0, BY_OPENNESS.indexOf(access));
  if (moreOpen.length === 0) return;
  await db
    .update(repos)
    .set({ access })
    .where(and(eq(repos.id, repoId), inArray(repos.access, moreOpen)));
}

/** Settles how the data of these repos was read, where that was unknown. */
export async function settleAccess(db: Db, names: string[], access: Access): Promise<void> {
  const among = inArray(
    repos.name,
    names.map((name) => name.toLowerCase()),
  );
  await db
    .update(repos)
    .set({ access })
    .where(and(among, eq(repos.access, 'unknown')));
}
