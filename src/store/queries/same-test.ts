import { and, eq, inArray, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import { isSameScope } from '../../model/test.js';
import type { Db } from '../db.js';
import { tests } from '../schema/runs.js';

/** For each test, the rows that are that test: itself, and its namesakes whose suite or package matches. */
export async function rowsOfTests(db: Db, ids: number[]): Promise<Map<number, number[]>> {
  const namesakes = alias(tests, 'namesakes');
  const rows = await db
    .select({ id: tests.id, scope: tests.scope, otherId: namesakes.id, otherScope: namesakes.scope })
    .from(tests)
    .innerJoin(namesakes, and(eq(namesakes.repoId, tests.repoId), sql`md5(${namesakes.name}) = md5(${tests.name})`))
    .where(inArray(tests.id, ids));
  const same = new Map<number, number[]>();
  for (const { id, scope, otherId, otherScope } of rows) {
    if (isSameScope(scope, otherScope)) same.set(id, [...(same.get(id) ?? []), otherId]);
  }
  return same;
}

export async function idsOfSameTest(db: Db, id: number): Promise<number[]> {
  return (await rowsOfTests(db, [id])).get(id) ?? [];
}
