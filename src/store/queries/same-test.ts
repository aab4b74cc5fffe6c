import { and, eq, inArray, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import { isSameScope } from '../../model/test.js';
import type { Db } from '../db.js';
import { tests } from '../schema/runs.js';

export type Namesake = { id: number; scope: string };

/** For each test, the rows that are that test: itself, and those of its name whose suite or package matches. */
export async function rowsOfTests(db: Db, ids: number[]): Promise<Map<number, Namesake[]>> {
  const namesakes = alias(tests, 'namesakes');
  const rows = await db
    .select({ id: tests.id, scope: tests.scope, namesake: { id: namesakes.id, scope: namesakes.scope } })
    .from(tests)
    .innerJoin(namesakes, and(eq(namesakes.repoId, tests.repoId), sql`md5(${namesakes.name}) = md5(${tests.name})`))
    .where(inArray(tests.id, ids));
  const same = new Map<number, Namesake[]>();
  for (const { id, scope, namesake } of rows) {
    if (isSameScope(scope, namesake.scope)) same.set(id, [...(same.get(id) ?? []), namesake]);
  }
  return same;
}

export async function idsOfSameTest(db: Db, id: number): Promise<number[]> {
  const rows = await rowsOfTests(db, [id]);
  return rows.get(id)?.map((row) => row.id) ?? [];
}
