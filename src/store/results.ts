import { createHash } from 'node:crypto';
import { eq, type SQL, sql } from 'drizzle-orm';
import type { PgColumn, PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { Rule } from '../model/rule.js';
import type { RunRecord } from '../model/run.js';
import { type Db, queryRows } from './db.js';
import { followMovedFailures } from './merges.js';
import { at } from './pending.js';
import type { Attempt } from './pending-attempts.js';
import { placeFailures } from './placement.js';
import { ensureRepo, withRepoLock } from './repos.js';
import { headsKey } from './run-refs.js';
import { runs } from './schema/runs.js';
import { ensureTests, insertTestSet, testKey } from './test-sets.js';
import { markForJudging } from './verdicts.js';

const FAILURES_A_STATEMENT = 500;

/** 128 bits. Native, since a set's names can come to a megabyte. */
function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

type Target = { repoId: number; runId: number; rules: Rule[]; testIds: Map<string, number> };
type Placed = { test_id: number | null; flake_id: string | null };

/** In the order of the report, which their ids then keep. */
async function insertFailures(tx: Db, { repoId, runId, rules, testIds }: Target, run: RunRecord): Promise<Placed[]> {
  const placements = await placeFailures(tx, { repoId, job: run.job, pulls: run.pulls, rules }, run.failures);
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
      select ${runId}, ${repoId}, ${at(run.startedAt)}, ${given}
      from json_populate_recordset(null::failures, ${batch}::text::json)`);
  }
  return rows;
}

/** The flakes that lose these failures are marked for judging first, while the rows still name them. */
async function deleteFailures(tx: Db, runId: number): Promise<Placed[]> {
  await markForJudging(tx, runId);
  return queryRows<Placed>(tx, sql`delete from failures where run_id = ${runId} returning test_id, flake_id`);
}

/** For each test that failed both times the run was read, its flake then and now. */
function movesBetween(before: Placed[], after: Placed[]): { from: string | null; to: string | null }[] {
  const flakeOfTest = new Map(after.map(({ test_id, flake_id }) => [test_id, flake_id]));
  return before.map(({ test_id, flake_id }) => ({ from: flake_id, to: flakeOfTest.get(test_id) ?? null }));
}

/** What stands in a run's row once `attempt` has succeeded. If a newer one was asked for, that is still owed. */
function settledBy({ beganAt }: Attempt): PgUpdateSetSource<typeof runs> {
  const unlessOvertaken = (column: PgColumn): SQL =>
    sql`case when ${runs.readingSince} = ${at(beganAt)} then null else ${column} end`;
  return {
    state: 'ingested',
    reason: null,
    attempts: 0,
    ingestedAt: beganAt,
    claimedAt: null,
    dueAt: unlessOvertaken(runs.dueAt),
    hintedAt: unlessOvertaken(runs.hintedAt),
    readingSince: unlessOvertaken(runs.readingSince),
  };
}

/** Replaces a run's results, in one transaction. False if the run is gone, or a later reading is already stored. */
export async function storeRun(db: Db, attempt: Attempt, run: RunRecord, rules: Rule[]): Promise<boolean> {
  const { runId } = attempt;
  const { repo, job, build: _, executed, failures: found, ...columns } = run;
  const setHash = hashOf([...new Set(executed.map(testKey))].sort().join('\0'));
  const digest = hashOf(JSON.stringify([repo, columns, found, setHash]));
  const repoId = await ensureRepo(db, repo);

  return withRepoLock(db, repoId, async (tx) => {
    const [stored] = await tx
      .select({
        ingestedAt: runs.ingestedAt,
        digest: runs.digest,
        knownSet: sql<number | null>`(select id from test_sets where repo_id = ${repoId} and hash = ${setHash})`,
        jobRepo: sql<number | null>`(select repo_id from jobs where name = ${job})`,
      })
      .from(runs)
      .where(eq(runs.id, runId))
      .for('no key update');
    if (!stored || (stored.ingestedAt ?? 0) > attempt.beganAt) return false;
    if (stored.digest === digest) {
      await tx.update(runs).set(settledBy(attempt)).where(eq(runs.id, runId));
      return true;
    }
    const before = stored.ingestedAt === null ? [] : await deleteFailures(tx, runId);

    const failed = found.flatMap(({ name, suite }) => (name === null ? [] : [{ name, suite }]));
    const testIds = await ensureTests(tx, repoId, stored.knownSet === null ? executed : failed);
    const isNewSet = stored.knownSet === null && executed.length > 0;
    const setId = isNewSet ? await insertTestSet(tx, repoId, setHash, [...testIds.values()]) : stored.knownSet;
    const pr = run.type === 'presubmit' ? (run.pulls[0]?.number ?? null) : null;
    await tx
      .update(runs)
      .set({ ...columns, ...settledBy(attempt), repoId, pr, heads: headsKey(run.pulls), setId, digest })
      .where(eq(runs.id, runId));
    const after = await insertFailures(tx, { repoId, runId, rules, testIds }, run);
    await followMovedFailures(tx, movesBetween(before, after));
    if (stored.jobRepo === null) {
      await tx.execute(sql`
        insert into jobs (name, repo_id) values (${job}, ${repoId})
        on conflict (name) do update set repo_id = excluded.repo_id`);
    }
    await markForJudging(tx, runId);
    return true;
  });
}
