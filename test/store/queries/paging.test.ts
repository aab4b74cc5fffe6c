import { sql } from 'drizzle-orm';
import { doublePrecision, integer, pgTable } from 'drizzle-orm/pg-core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyParts } from '../../../src/store/queries/cursor.js';
import { pageMoving } from '../../../src/store/queries/paging.js';
import { useDatabase } from '../../support/context.js';

const database = useDatabase();
const ranked = pgTable('ranked', { id: integer('id'), rank: doublePrecision('rank') });
const order = {
  name: 'ranked',
  columns: [ranked.rank, ranked.id],
  value: keyParts.real,
  id: keyParts.integer,
  valueOf: ({ rank }) => rank,
};

async function fill(rows: number, firstId = 1) {
  await database.db.execute(sql`drop table if exists ranked`);
  await database.db.execute(
    sql`create table ranked as select n + ${sql.raw(`${firstId}`)} as id, (n / 3 / 7.0)::float8 as rank
        from generate_series(0, ${sql.raw(`${rows - 1}`)}) n`,
  );
}

async function pageAll(limit: number, between: (page: number) => Promise<unknown>) {
  const ids = [];
  const cursors = [];
  do {
    const { items, next } = await pageMoving(order, { limit, cursor: cursors.at(-1) }, (slice) =>
      database.db
        .select()
        .from(ranked)
        .where(slice.where)
        .orderBy(...slice.orderBy)
        .limit(slice.limit),
    );
    ids.push(...items.map(({ id }) => id));
    await between(cursors.length);
    cursors.push(next);
  } while (cursors.at(-1));
  return { ids, longestCursor: Math.max(...cursors.map((cursor) => cursor?.length ?? 0)) };
}

test('however ranks change between pages, each row is served once', async () => {
  const changes = fc.array(fc.tuple(fc.integer({ min: 1, max: 12 }), fc.integer({ min: -1, max: 2 })), {
    minLength: 12,
  });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 5 }), changes, async (limit, moves) => {
    await fill(12);
    const { ids } = await pageAll(limit, (page) =>
      database.db.execute(sql`update ranked set rank = ${moves[page][1]} where id = ${moves[page][0]}`),
    );
    expect(ids.sort((a, b) => a - b)).toEqual(Array.from({ length: 12 }, (_, index) => index + 1));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a long list is served whole and in order, with a cursor that fits a URL', async () => {
  const firstId = 1_000_000_000;
  await fill(2000, firstId);
  const { ids, longestCursor } = await pageAll(70, async () => {});
  expect(ids).toEqual(Array.from({ length: 2000 }, (_, index) => firstId + 1999 - index));
  expect(longestCursor).toBeLessThanOrEqual(6000);
});

test('deep in a long list, rows that drift across the edge of a page are still served once', async () => {
  await fill(2000, 1_000_000_000);
  const { ids } = await pageAll(70, (page) =>
    database.db.execute(sql`update ranked set rank = rank + ((id + ${page}) % 3 - 1)`),
  );
  expect([ids.length, new Set(ids).size]).toEqual([2000, 2000]);
});
