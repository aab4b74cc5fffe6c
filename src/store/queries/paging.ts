import { and, asc, type Column, desc, lte, notInArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { type Db, queryRows } from '../db.js';
import { keyParts, readCursor, writeCursor } from './cursor.js';

export type Page<Item> = { items: Item[]; next: string | null };
export type PageRequest = { limit: number; cursor?: string | undefined };

/** The part of a query that paging decides. */
export type Slice = { where: SQL | undefined; orderBy: SQL[]; limit: number };
type Fetch<Row> = (slice: Slice) => PromiseLike<Row[]>;

type Id = string | number;

function beyond(columns: Column[], comparison: '<' | '>', key: Id[]): SQL {
  const values = columns.map((column, index) => sql.param(key[index], column));
  return sql`(${sql.join(columns, sql`, `)}) ${sql.raw(comparison)} (${sql.join(values, sql`, `)})`;
}

/** An order in which a row never changes its place. The last column is unique. */
export type FixedOrder<Row> = {
  name: string;
  direction: 'asc' | 'desc';
  columns: Column[];
  key: z.ZodType<Id[]>;
  keyOf: (row: Row) => Id[];
};

export async function pageFixed<Row>(
  order: FixedOrder<NoInfer<Row>>,
  { limit, cursor }: PageRequest,
  fetch: Fetch<Row>,
): Promise<Page<Row>> {
  const ascending = order.direction === 'asc';
  const after = cursor ? readCursor(order.name, order.key, cursor) : null;
  const rows = await fetch({
    where: after ? beyond(order.columns, ascending ? '>' : '<', after) : undefined,
    orderBy: order.columns.map((column) => (ascending ? asc(column) : desc(column))),
    limit: limit + 1,
  });
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next: last && rows.length > limit ? writeCursor(order.name, order.keyOf(last)) : null };
}

/** A descending order by a value that can change between two pages, such as a rank. */
export type MovingOrder<Row> = {
  name: string;
  columns: [value: Column, id: Column];
  value: z.ZodType<number>;
  id: z.ZodType<Id>;
  valueOf: (row: Row) => number;
  /** For ids that rise: the highest so far. Rows that arrive after the first page are then left out. */
  highestId?: () => Promise<number>;
};

type Key = [value: number, id: Id];
type ServedPage = [lowest: Key, ids: Id[]];
type Position = [ceiling: Key | null, served: ServedPage[], highestId: number | null];

/** Keeps a request's first line under the 8 KB that proxies allow. */
const MAX_CURSOR_LENGTH = 6000;

function lowerOf(a: Key, b: Key | null): Key {
  return b && (b[0] < a[0] || (b[0] === a[0] && b[1] < a[1])) ? b : a;
}

function writePosition(name: string, [ceiling, served, highestId]: Position): string {
  const cursor = writeCursor(name, [ceiling, served, highestId]);
  const [oldest, ...rest] = served;
  return oldest && cursor.length > MAX_CURSOR_LENGTH ? writePosition(name, [oldest[0], rest, highestId]) : cursor;
}

/**
 * "Everything below the last key" would repeat a row that fell and miss one that rose. So the cursor lists the ids
 * of the latest pages, and each page is the top of what has not been served. Only older pages shrink to a key.
 */
export async function pageMoving<Row extends { id: Id }>(
  order: MovingOrder<NoInfer<Row>>,
  { limit, cursor }: PageRequest,
  fetch: Fetch<Row>,
): Promise<Page<Row>> {
  const key = z.tuple([order.value, order.id]);
  const position = z.tuple([key.nullable(), z.array(z.tuple([key, z.array(order.id)])), keyParts.bigint.nullable()]);
  const [ceiling, served, highestId]: Position = cursor
    ? readCursor(order.name, position, cursor)
    : [null, [], (await order.highestId?.()) ?? null];
  const [, idColumn] = order.columns;
  const servedIds = served.flatMap(([, ids]) => ids);
  const rows = await fetch({
    where: and(
      ceiling ? beyond(order.columns, '<', ceiling) : undefined,
      notInArray(idColumn, servedIds),
      order.highestId && highestId !== null ? lte(idColumn, highestId) : undefined,
    ),
    orderBy: order.columns.map((column) => desc(column)),
    limit: limit + 1,
  });
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  if (!last || rows.length <= limit) return { items, next: null };
  const lowest = lowerOf([order.valueOf(last), last.id], served.at(-1)?.[0] ?? ceiling);
  const page: ServedPage = [lowest, items.map(({ id }) => id)];
  return { items, next: writePosition(order.name, [ceiling, [...served, page], highestId]) };
}

/** Counting stops one past this, so that a count costs little more than a page. */
export const MAX_COUNTED = 10_000;

export async function countRows(db: Db, rows: SQL): Promise<number> {
  const query = sql`select count(*)::int as count from (${rows} limit ${MAX_COUNTED + 1}) counted`;
  return (await queryRows<{ count: number }>(db, query))[0]?.count ?? 0;
}
