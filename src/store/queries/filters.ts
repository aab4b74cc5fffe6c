import {
  and,
  type Column,
  eq,
  gte,
  ilike,
  isNull,
  like,
  lt,
  notInArray,
  or,
  type SQL,
  type SQLWrapper,
  sql,
} from 'drizzle-orm';
import { escapeRegex } from '../../model/escape-regex.js';
import type { Verdict } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { findRepoId } from '../repos.js';

/** `hiddenRepos`: the ids of those whose rows are left out. */
export type Scope = { repo?: string | undefined; branch?: string | undefined; hiddenRepos?: number[] };

/** What every list can be narrowed by. Each list says what `branch`, `since`, `q` and `verdict` mean for its rows. */
export type Filter = Scope & {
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

export const escapeLike = (text: string): string => text.replace(/[\\%_]/g, '\\$&');

/** In any case. Each character stands for itself, except that all white space is alike: pastes lose their line ends. */
export function contains(column: Column, text: string): SQL {
  if (!canMatch(text)) return NOTHING;
  // `ilike` is several times slower, since it lowers each row first.
  const matches = text.toLowerCase() === text.toUpperCase() ? like : ilike;
  const pieces = text.trim().split(/\s+/);
  const inOrder = matches(column, `%${pieces.map(escapeLike).join('%')}%`);
  if (pieces.length === 1) return inOrder;
  // Behind `case`, the regular expression runs only on rows that have the pieces, and is kept from the index.
  const adjacent = sql`${column} ~* ${pieces.map(escapeRegex).join('\\s+')}`;
  return sql`(${inOrder} and case when ${inOrder} then ${adjacent} end)`;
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
export async function repoScope(db: Db, { repo, hiddenRepos = [] }: Scope): Promise<RepoScope> {
  if (repo === undefined) {
    // A run that has not been read belongs to no repo yet.
    return (column) => (hiddenRepos.length > 0 ? or(isNull(column), notInArray(column, hiddenRepos)) : undefined);
  }
  const id = canMatch(repo) ? await findRepoId(db, repo) : null;
  return (column) => (id === null ? NOTHING : eq(column, id));
}
