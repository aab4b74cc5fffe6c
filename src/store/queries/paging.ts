import { and, asc, type Column, desc, lte, notInArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { type Db, queryRows } from '../db.js';
import { keyParts, readCursor, writeCursor } from './cursor.js';

/** `previous` is the cursor of the page before: blank for the first, which has none. */
export type Page<Item> = { items: Item[]; next: string | null; previous?: string | undefined };
/** `looksBack` asks for `previous`, which may take another query. */
export type PageRequest = { limit: number; cursor?: string | undefined; looksBack?: boolean };

/** The part of a query that paging decides. */
export type Slice = { where: SQL | undefined; orderBy: SQL[]; limit: number };
type Fetch<Row> = (slice: Slice) => PromiseLike<Row[]>;

type Id = string | number;

function beyond(columns: Column[], comparison: '<' | '>' | '<=' | '>=', key: Id[]): SQL {
  const values = columns.map((column, index) => sql.param(key[index], column));
  return sql`(${sql.join(columns, sql`, `)}) ${sql.raw(comparison)} (${sql.join(values, sql`, `)})`;
}

/** Walks back from the row with this key, over a page, to the row that the page follows. Null if it is the first. */
async function rowBeforePage<Row>(
  { columns, direction }: Pick<FixedOrder<Row>, 'columns' | 'direction'>,
  key: Id[],
  limit: number,
  fetch: Fetch<Row>,
): Promise<Row | null> {
  const [comparison, backwards] = direction === 'asc' ? (['<=', desc] as const) : (['>=', asc] as const);
  const where = beyond(columns, comparison, key);
  return (await fetch({ where, orderBy: columns.map(backwards), limit: limit + 1 }))[limit] ?? null;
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
  { limit, cursor, looksBack }: PageRequest,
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
  const cursorAfter = (row: Row): string => writeCursor(order.name, order.keyOf(row));
  const next = last && rows.length > limit ? cursorAfter(last) : null;
  if (!after || !looksBack) return { items, next };
  const before = await rowBeforePage(order, after, limit, fetch);
  return { items, next, previous: before ? cursorAfter(before) : '' };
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

/** While the cursor still lists the page before, it is enough to forget that one. */
async function previousOf<Row extends { id: Id }>(
  order: MovingOrder<Row>,
  [ceiling, served, highestId]: Position,
  limit: number,
  fetch: Fetch<Row>,
): Promise<string> {
  if (served.length > (ceiling ? 0 : 1)) return writePosition(order.name, [ceiling, served.slice(0, -1), highestId]);
  const before = ceiling && (await rowBeforePage({ ...order, direction: 'desc' }, ceiling, limit, fetch));
  return before ? writePosition(order.name, [[order.valueOf(before), before.id], [], highestId]) : '';
}

/**
 * "Everything below the last key" would repeat a row that fell and miss one that rose. So the cursor lists the ids
 * of the latest pages, and each page is the top of what has not been served. Only older pages shrink to a key.
 */
export async function pageMoving<Row extends { id: Id }>(
  order: MovingOrder<NoInfer<Row>>,
  { limit, cursor, looksBack }: PageRequest,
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
  const back = cursor && looksBack && { previous: await previousOf(order, [ceiling, served, highestId], limit, fetch) };
  if (!last || rows.length <= limit) return { items, next: null, ...back };
  const lowest = lowerOf([order.valueOf(last), last.id], served.at(-1)?.[0] ?? ceiling);
  const page: ServedPage = [lowest, items.map(({ id }) => id)];
  return { items, next: writePosition(order.name, [ceiling, [...served, page], highestId]), ...back };
}

/** For a short list that is sorted in memory. The cursor is a place in it. */
export function pageSorted<Row>(name: string, rows: Row[], { limit, cursor, looksBack }: PageRequest): Page<Row> {
  const start = cursor ? readCursor(name, z.int().min(1), cursor) : 0;
  const end = start + limit;
  const back = cursor && looksBack && { previous: start > limit ? writeCursor(name, start - limit) : '' };
  return { items: rows.slice(start, end), next: end < rows.length ? writeCursor(name, end) : null, ...back };
}

/** Counting stops one past this, so that a count costs little more than a page. */
export const MAX_COUNTED = 10_000;

export async function countRows(db: Db, rows: SQL): Promise<number> {
  const query = sql`select count(*)::int as count from (${rows} limit ${MAX_COUNTED + 1}) counted`;
  return (await queryRows<{ count: number }>(db, query))[0]?.count ?? 0;
}
