import { sql } from 'drizzle-orm';
import type { Rule } from '../../model/rule.js';
import type { RunRecord } from '../../model/run.js';
import { type Db, queryRows } from '../db.js';
import { placeFailures } from '../flakes/placement.js';
import { markForJudging } from '../flakes/verdicts.js';
import { timestamp } from '../sql.js';
import { testKey } from './test-sets.js';

const FAILURES_A_STATEMENT = 500;

type Target = { repoId: number; runId: number; rules: Rule[]; testIds: Map<string, number> };
type Placed = { test_id: number | null; flake_id: string | null };

/** In the order of the report, which their ids then keep. */
export async function insertFailures(
  tx: Db,
  { repoId, runId, rules, testIds }: Target,
  run: RunRecord,
): Promise<Placed[]> {
  const placements = await placeFailures(tx, { ...run, repoId, rules }, run.failures);
  const rows = run.failures.map(({ name, ...failure }, index) => ({
    ...failure,
    test_id: name === null ? null : (testIds.get(testKey({ name, suite: failure.suite })) ?? null),
    flake_id: placements[index]?.flakeId ?? null,
    fingerprint: placements[index]?.fingerprint,
  }));
  const given = sql`test_id, flake_id, fingerprint, status, suite, location, message, details`;
  for (let from = 0; from < rows.length; from += FAILURES_A_STATEMENT) {
    const batch = JSON.stringify(rows.slice(from, from + FAILURES_A_STATEMENT));
    await tx.execute(sql`
      insert into failures (run_id, repo_id, started_at, ${given})
      select ${runId}, ${repoId}, ${timestamp(run.startedAt)}, ${given}
      from json_populate_recordset(null::failures, ${batch}::text::json)`);
  }
  return rows;
}

/** The flakes that lose these failures are marked for judging first, while the rows still name them. */
export async function deleteFailures(tx: Db, runId: number): Promise<Placed[]> {
  await markForJudging(tx, [runId]);
  return queryRows<Placed>(tx, sql`delete from failures where run_id = ${runId} returning test_id, flake_id`);
}

/** For each test that failed both times the run was read, its flake then and now. */
export function movesBetween(before: Placed[], after: Placed[]): { from: string | null; to: string | null }[] {
  const flakeOfTest = new Map(after.map(({ test_id, flake_id }) => [test_id, flake_id]));
  return before.map(({ test_id, flake_id }) => ({ from: flake_id, to: flakeOfTest.get(test_id) ?? null }));
}
