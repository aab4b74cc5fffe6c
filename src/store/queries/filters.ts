import { and, type Column, eq, gte, ilike, like, lt, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { Verdict } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { findRepoId } from '../repos.js';

/** What every list can be narrowed by. Each list says what `since`, `q` and `verdict` mean for its rows. */
export type Filter = {
  repo?: string | undefined;
  job?: string | undefined;
  since?: Instant | undefined;
  q?: string | undefined;
  verdict?: Verdict[] | undefined;
};

const NOTHING = sql`false`;

/** Postgres refuses a NUL, and nothing stored has one. */
const canMatch = (text: string): boolean => !text.includes('\0');

/** A condition for a filter that may be absent. */
export function when<Value>(value: Value | undefined, condition: (value: Value) => SQL | undefined): SQL | undefined {
  return value === undefined ? undefined : condition(value);
}

export function equals(column: Column, value: string | number | undefined): SQL | undefined {
  return when(value, (given) => (canMatch(String(given)) ? eq(column, given) : NOTHING));
}

/** Case-insensitive, with every character of `text` standing for itself. */
export function contains(column: Column, text: string): SQL {
  if (!canMatch(text)) return NOTHING;
  // `ilike` is several times slower, since it lowers each row first.
  const matches = text.toLowerCase() === text.toUpperCase() ? like : ilike;
  return matches(column, `%${text.replace(/[\\%_]/g, '\\$&')}%`);
}

/** Runs the subquery once, up front. Given `in`, the planner may instead walk a whole list and probe for each row. */
export function isAmong(column: Column, subquery: SQLWrapper): SQL {
  return sql`${column} = any(array(${subquery}))`;
}

export function within(column: Column, since: Instant | undefined, until?: Instant): SQL | undefined {
  return and(
    when(since, (time) => gte(column, time)),
    when(until, (time) => lt(column, time)),
  );
}

export type RepoScope = (repoId: Column) => SQL | undefined;

/** Looks the repo up first: only with its id can the planner tell a large repo from a small one. */
export async function repoScope(db: Db, repo: string | undefined): Promise<RepoScope> {
  if (repo === undefined) return () => undefined;
  const id = canMatch(repo) ? await findRepoId(db, repo) : null;
  return (column) => (id === null ? NOTHING : eq(column, id));
}
