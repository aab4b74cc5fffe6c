import { type Column, type SQL, sql } from 'drizzle-orm';
import type { Instant } from '../model/time.js';

// Values on their way into raw SQL, and times on their way out.

export const timestamp = (time: Instant): SQL => sql`${new Date(time).toISOString()}::timestamptz`;
export const millis = (time: SQL): SQL<Instant | null> => sql`(extract(epoch from (${time})) * 1000)::float8`;
export const integers = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::int[]`;
export const bigints = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::bigint[]`;
export const texts = (values: Iterable<string>): SQL => sql`${sql.param([...values])}::text[]`;

/** A flake's id, or that of the flake which it was merged into. */
export const survivorOf = ({ id, mergedInto }: { id: Column; mergedInto: Column }): SQL<string> =>
  sql<string>`coalesce(${mergedInto}, ${id})`;
