import { sql } from 'drizzle-orm';
import { type Db, queryRows } from '../../src/store/db.js';

/** All that ingesting leaves, without ids and times of arrival. A flake is named by the fingerprints that it holds. */
export function storedData(db: Db) {
  return queryRows<Record<string, unknown>>(
    db,
    sql`select job, build, bucket, path, state, reason, type, result, branch, base, pulls, pr, heads, counts, warnings,
        started_at::text, finished_at::text,
        (select name from repos where id = repo_id) as repo,
        (select json_agg(name || '|' || scope order by name, scope) from tests
          where id = any((select test_ids from test_sets where id = set_id)::int[])) as executed,
        (select json_agg(json_build_object(
            'test', (select name from tests where id = test_id), 'status', status, 'location', location,
            'message', message, 'details', details,
            'flake', (select json_agg(distinct fingerprint) from failures where flake_id = f.flake_id)) order by id)
          from failures f where run_id = runs.id) as failures
      from runs order by job, build`,
  );
}
