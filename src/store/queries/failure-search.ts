import { and, type Column, desc, eq, ilike, like, or, type SQL, sql } from 'drizzle-orm';
import { escapeRegex } from '../../model/escape-regex.js';
import { isSourceLine } from '../../model/typed-text.js';
import { type Db, queryRows } from '../db.js';
import { failures, tests } from '../schema/runs.js';
import { contains, escapeLike, isAmong, repoScope, type Scope } from './filters.js';

/** More matches than this, and reading them all is slower than meeting enough of them on the way down a list. */
const MANY_MATCHES = 1000;

/** One path may be a tail of the other: `go test` prints bare file names, and logs print absolute paths. */
function failedAt(line: string): SQL {
  const { location, message } = failures;
  const named = and(
    like(message, `%${escapeLike(line)}%`),
    sql`${message} ~ ${`(^|[^\\w.-])${escapeRegex(line)}(\\D|$)`}`,
  );
  return sql`('/' || ${location} like ${`%/${escapeLike(line)}`}
    or right(${line}, length(${location}) + 1) = '/' || ${location} or ${named})`;
}

const saysOrFailsAt = (text: string): SQL => (isSourceLine(text) ? failedAt(text) : contains(failures.message, text));

/** For a query that has `failures` and, by a left join, `tests`. */
export function failureContains(text: string): SQL | undefined {
  return or(saysOrFailsAt(text), contains(tests.name, text));
}

/** The ids of all the failures whose message or test has the text, each half through its own index. */
export function idsOfFailuresContaining(text: string): SQL {
  return sql`
    select ${failures.id} from ${failures} where ${saysOrFailsAt(text)}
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
  const byMessage = db
    .select(flakeId)
    .from(failures)
    .where(and(scope, saysOrFailsAt(text)))
    .limit(MANY_MATCHES);
  const byName = db
    .select(flakeId)
    .from(tests)
    .innerJoin(failures, eq(failures.testId, tests.id))
    .where(and(scope, contains(tests.name, text)))
    .limit(MANY_MATCHES);
  const halves = await Promise.all([byMessage, byName]);
  return {
    ids: [...new Set(halves.flat().flatMap((row) => row.flakeId ?? []))],
    complete: halves.every((rows) => rows.length < MANY_MATCHES),
  };
}

export type Lookalike = { flakeId: string; name: string | null; message: string };

/**
 * The failures that hold the most of these phrases, one for each fingerprint. A phrase's words come in its order.
 * Of a common phrase only the latest matches count, so ever more phrases are also looked up together.
 */
export async function failuresWithPhrases(
  db: Db,
  scope: Scope,
  phrases: string[][],
  limit: number,
): Promise<Lookalike[]> {
  if (phrases.length === 0) return [];
  const inRepo = await repoScope(db, scope);
  const patterns = phrases.map((phrase) => `%${phrase.map(escapeLike).join('%')}%`);
  const columns = sql`${failures.id}, ${failures.fingerprint}, ${failures.testId}`;
  const inScope = and(inRepo(failures.repoId), sql`${failures.flakeId} is not null`);
  // Joined by `or`, every phrase would be tried on every row that the commonest one finds.
  const together = patterns.slice(1).map((_, index) => patterns.slice(0, index + 2));
  const holding = (column: Column, wanted: string[]): SQL | undefined =>
    and(...wanted.map((pattern) => ilike(column, pattern)), inScope);
  const lookups = [...patterns.map((pattern) => [pattern]), ...together].flatMap((wanted) => [
    sql`select ${columns} from ${failures} where ${holding(failures.message, wanted)}`,
    sql`select ${columns} from ${tests} join ${failures} on ${failures.testId} = ${tests.id}
      where ${holding(tests.name, wanted)}`,
  ]);
  const latest = sql`order by ${desc(failures.startedAt)} limit ${MANY_MATCHES}`;
  const found = sql.join(
    lookups.map((lookup) => sql`select max(id) from (${lookup} ${latest}) holding group by fingerprint, test_id`),
    sql` union `,
  );
  const hits = sql.join(
    patterns.map((pattern) => sql`(said like ${pattern})::int`),
    sql` + `,
  );
  return queryRows<Lookalike>(
    db,
    sql`select "flakeId", name, message from (
          select distinct on (${failures.fingerprint}) ${failures.flakeId} as "flakeId", ${tests.name},
            ${failures.message}, ${failures.startedAt}, ${hits} as hits
          from ${failures} left join ${tests} on ${tests.id} = ${failures.testId},
            lateral (select lower(concat_ws(' ', ${tests.name}, ${failures.message})) as said offset 0) lowered
          where ${isAmong(failures.id, found)}
          order by ${failures.fingerprint}, hits desc, ${desc(failures.startedAt)}
        ) best order by hits desc, started_at desc limit ${limit}`,
  );
}
