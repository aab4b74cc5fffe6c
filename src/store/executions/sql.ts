import { type SQL, sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';

export const timestamp = (time: Instant): SQL => sql`${new Date(time).toISOString()}::timestamptz`;
export const millis = (column: SQL): SQL => sql`(extract(epoch from ${column}) * 1000)::float8`;
export const integers = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::int[]`;
export const runIds = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::bigint[]`;
export const texts = (values: Iterable<string>): SQL => sql`${sql.param([...values])}::text[]`;

/** Runs that started from `from` on, and had finished by `at`. */
export type Period = { from: Instant; at: Instant };

/** Picks the runs `r` of a period that are evidence. */
export function isEvidence(repoId: number, { from, at }: Period): SQL {
  return sql`r.repo_id = ${repoId} and r.result in ('success', 'failure', 'error')
    and r.started_at between ${timestamp(from)} and ${timestamp(at)} and r.finished_at <= ${timestamp(at)}`;
}
