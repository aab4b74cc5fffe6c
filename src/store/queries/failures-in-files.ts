import { sql } from 'drizzle-orm';
import type { FailureInput } from '../../model/flake.js';
import { type Db, queryRows } from '../db.js';
import { integers, texts } from '../sql.js';
import { escapeLike } from './filters.js';

const MAX_PLACES = 500;

/** One failure for each flake, wording and line that is located in a file of one of these names. Newest first. */
export function failuresInFiles(
  db: Db,
  repoIds: number[],
  fileNames: string[],
): Promise<(FailureInput & { flakeId: string })[]> {
  const patterns = fileNames.map((name) => `%${escapeLike(name)}:%`);
  return queryRows(
    db,
    sql`select f.flake_id as "flakeId", t.name, f.suite, f.location, f.message
        from failures f join tests t on t.id = f.test_id
        where f.id in (
          select max(id) from failures
          where repo_id = any(${integers(repoIds)}) and flake_id is not null and location like any(${texts(patterns)})
          group by flake_id, fingerprint, location order by max(id) desc limit ${MAX_PLACES})`,
  );
}
