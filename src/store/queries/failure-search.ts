import { and, desc, eq, or, type SQL, sql } from 'drizzle-orm';
import type { Db } from '../db.js';
import { failures, tests } from '../schema/runs.js';
import { contains, isAmong } from './filters.js';

/** How many of the latest failures are read without the trigram index, which cannot find text such as `%` or `ok`. */
export const UNINDEXED_SEARCH_DEPTH = 3000;

/** More matches than this, and reading them all is slower than meeting enough of them on the way down a list. */
const MANY_MATCHES = 1000;

export function isIndexable(text: string): boolean {
  return /[\p{L}\p{N}]{3}/u.test(text);
}

/** For a query that has `failures` and, by a left join, `tests`. */
export function failureContains(text: string): SQL | undefined {
  return or(contains(failures.message, text), contains(tests.name, text));
}

/** The ids of all the failures whose message or test has the text, each half through its own index. */
export function idsOfFailuresContaining(text: string): SQL {
  return sql`
    select ${failures.id} from ${failures} where ${contains(failures.message, text)}
    union all
    select ${failures.id} from ${tests} join ${failures} on ${failures.testId} = ${tests.id}
    where ${contains(tests.name, text)}
  `;
}

/** The flakes of failures that have the text. For common text these are only some, and `complete` is false. */
export async function flakesOfFailuresContaining(
  db: Db,
  text: string,
  scope: SQL | undefined,
): Promise<{ ids: string[]; complete: boolean }> {
  const flakeId = { flakeId: failures.flakeId };
  const latest = db
    .select({ id: failures.id })
    .from(failures)
    .where(scope)
    .orderBy(desc(failures.startedAt), desc(failures.id))
    .limit(UNINDEXED_SEARCH_DEPTH);
  const searched = and(scope, isIndexable(text) ? undefined : isAmong(failures.id, latest));
  const byMessage = db
    .select(flakeId)
    .from(failures)
    .where(and(searched, contains(failures.message, text)))
    .limit(MANY_MATCHES);
  const byName = db
    .select(flakeId)
    .from(tests)
    .innerJoin(failures, eq(failures.testId, tests.id))
    .where(and(searched, contains(tests.name, text)))
    .limit(MANY_MATCHES);
  const halves = await Promise.all([byMessage, byName]);
  return {
    ids: [...new Set(halves.flat().flatMap((row) => row.flakeId ?? []))],
    complete: halves.every((rows) => rows.length < MANY_MATCHES),
  };
}
