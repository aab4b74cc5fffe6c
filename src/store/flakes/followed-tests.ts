import { type SQL, sql } from 'drizzle-orm';
import { isSameScope } from '../../model/test.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { integers, timestamp } from '../sql.js';

/** `alias` is a row of `tests` that is the same test as `test`: files spell a package in several ways. */
export type Alias = { test: number; alias: number; name: string };

export async function loadAliases(db: Db, testIds: number[]): Promise<Alias[]> {
  const rows = await queryRows<Alias & { scope: string; aliasScope: string }>(
    db,
    sql`select t.id as test, a.id as alias, t.name, t.scope, a.scope as "aliasScope"
        from tests t join tests a on a.repo_id = t.repo_id and md5(a.name) = md5(t.name)
        where t.id = any(${integers(testIds)})`,
  );
  return rows.filter(({ scope, aliasScope }) => isSameScope(scope, aliasScope));
}

/** `holders` selects ids for one `followed.alias`. The `offset` makes the planner ask an index once for each. */
async function testsByHolder(db: Db, aliases: Alias[], holders: SQL): Promise<Map<number, number[]>> {
  const rows = await queryRows<{ id: number; tests: number[] }>(
    db,
    sql`select holder.id::float8 as id, array_agg(distinct followed.test) as tests
        from unnest(${integers(aliases.map(({ test }) => test))}, ${integers(aliases.map(({ alias }) => alias))})
          as followed(test, alias)
        cross join lateral (${holders} offset 0) holder
        group by holder.id`,
  );
  return new Map(rows.map(({ id, tests }) => [id, tests]));
}

/** Which of the tests each set holds. The sets themselves stay in the database. */
export function loadSets(db: Db, aliases: Alias[]): Promise<Map<number, number[]>> {
  return testsByHolder(db, aliases, sql`select id from test_sets where test_ids @> array[followed.alias]`);
}

/** Which of the tests failed in each run, from any cause. */
export function loadFailedTests(db: Db, aliases: Alias[], from: Instant): Promise<Map<number, number[]>> {
  return testsByHolder(
    db,
    aliases,
    sql`select run_id as id from failures
        where test_id = followed.alias and status = 'failed' and started_at >= ${timestamp(from)}`,
  );
}
