import { sql } from 'drizzle-orm';
import { identityOf, type TestRef } from '../../model/test.js';
import { type Db, queryRows } from '../db.js';

/** Equal for two results of one row of `tests`. No name holds a NUL. */
export function testKey(test: TestRef): string {
  const { name, scope } = identityOf(test);
  return `${name}\0${scope}`;
}

/** Ids by `testKey`. Must run under the repo's lock. Only missing tests are inserted, since a conflict burns an id. */
export async function ensureTests(tx: Db, repoId: number, refs: TestRef[]): Promise<Map<string, number>> {
  const distinct = [...new Map(refs.map((test) => [testKey(test), test]))];
  if (distinct.length === 0) return new Map();
  const wanted = distinct.map(([, test], position) => ({ ...identityOf(test), suite: test.suite, position }));
  // The look-up is a subquery so that it uses the index whatever the planner believes about a young table.
  const [row] = await queryRows<{ ids: number[] }>(
    tx,
    sql`with wanted as materialized (
        select given.*, (
          select id from tests
          where repo_id = ${repoId} and md5(name) = md5(given.name) and md5(scope) = md5(given.scope)) as id
        from json_to_recordset(${JSON.stringify(wanted)}::text::json) as given(name text, scope text, suite text, position int)),
      numbered as materialized (
        select *, coalesce(id, nextval(pg_get_serial_sequence('tests', 'id')))::int as final_id from wanted),
      added as (
        insert into tests (id, repo_id, name, scope, suite) overriding system value
        select final_id, ${repoId}, name, scope, suite from numbered where id is null)
      select json_agg(final_id order by position) as ids from numbered`,
  );
  return new Map(row?.ids.map((id, position) => [distinct[position]?.[0] ?? '', id]));
}

export async function insertTestSet(tx: Db, repoId: number, hash: string, testIds: number[]): Promise<number | null> {
  const members = `{${testIds.toSorted((a, b) => a - b).join()}}`;
  const [row] = await queryRows<{ id: number }>(
    tx,
    sql`insert into test_sets (repo_id, hash, test_ids) values (${repoId}, ${hash}, ${members}::text::int[]) returning id`,
  );
  return row?.id ?? null;
}
