import { sql } from 'drizzle-orm';
import type { UnmergedFailure } from '../../advice/check.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { attributionOf } from '../flakes/attributions.js';
import { bigints, texts, timestamp } from '../sql.js';

/** The repo's flakes that are linked to one of these issues, each given as its `issueKey`. */
export async function flakeIdsOfIssues(db: Db, repoId: number, tracker: string, keys: string[]): Promise<string[]> {
  const rows = await queryRows<{ id: string }>(
    db,
    sql`select distinct coalesce(k.merged_into, k.id) as id
        from flake_issues l join tracker_issues i using (tracker, number) join flakes k on k.id = l.flake_id
        where tracker = ${tracker} and k.repo_id = ${repoId} and l.retired is null
          and lower(coalesce(i.moved_to ->> 'repo', tracker)) || '#' || coalesce(i.moved_to ->> 'number', number::text)
            = any(${texts(keys)})`,
  );
  return rows.map(({ id }) => id);
}

/**
 * Of these runs' failures, hidden by a retry or not, those of tests that only this PR has run. That says nothing unless
 * some other run since then names the tests that it executed.
 */
export function failuresOfUnmergedTests(
  db: Db,
  { repoId, pull, runIds, since }: { repoId: number; pull: number; runIds: number[]; since: Instant },
): Promise<(Omit<UnmergedFailure, 'flake'> & { flakeId: string })[]> {
  return queryRows(
    db,
    sql`select distinct on (f.run_id, f.flake_id) f.run_id::float8 as "runId", f.flake_id as "flakeId", tests.name as test,
          f.location, f.message, f.status = 'flaked' as "passedOnRetry",
          ${attributionOf({ flakeId: sql`f.flake_id`, runId: sql`f.run_id` })} as attribution
        from failures f join flakes k on k.id = f.flake_id join tests on tests.id = f.test_id
        where f.run_id = any(${bigints(runIds)}) and k.judgement ->> 'onlyInPull' = ${String(pull)} and exists (
          select from runs where repo_id = ${repoId} and started_at >= ${timestamp(since)}
            and pr is distinct from ${pull} and result = 'success' and set_id is not null)
        order by f.run_id desc, f.flake_id, f.id`,
  );
}
