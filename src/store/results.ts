import { bytesToHex } from '@noble/hashes/utils';
import { eq, type SQL, sql } from 'drizzle-orm';
import type { PgColumn, PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { Rule } from '../model/rule.js';
import type { RunFailure, RunRecord } from '../model/run.js';
import type { Db } from './db.js';
import { at } from './pending.js';
import type { Attempt } from './pending-attempts.js';
import { placeFailures } from './placement.js';
import { ensureRepo, withRepoLock } from './repos.js';
import { headsKey } from './run-refs.js';
import { failures, runs } from './schema/runs.js';
import { ensureTests, insertTestSet, testKey } from './test-sets.js';
import { markForJudging } from './verdicts.js';

const FAILURES_A_STATEMENT = 500;
/** In a run whose tests fail en masse from one cause, only so many keep their steps and timings. */
const DETAILED_A_FLAKE = 5;

/** 128 bits. Native, since a set's names can come to a megabyte. */
async function hashOf(text: string): Promise<string> {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)), 0, 16));
}

type Target = { repoId: number; runId: number; rules: Rule[] };

async function insertFailures(tx: Db, target: Target, run: RunRecord, testIds: Map<string, number>): Promise<void> {
  const { repoId, runId, rules } = target;
  const placements = await placeFailures(tx, { repoId, job: run.job, pulls: run.pulls, rules }, run.failures);
  const seen = new Map<string, number>();
  const toRow = ({ name, suite, status, location, message, details }: RunFailure, index: number): object => {
    const { flakeId = null, fingerprint = '' } = placements[index] ?? {};
    const earlier = seen.get(flakeId ?? fingerprint) ?? 0;
    seen.set(flakeId ?? fingerprint, earlier + 1);
    return {
      test_id: name === null ? null : testIds.get(testKey({ name, suite })),
      flake_id: flakeId,
      ...{ fingerprint, status, suite, location, message },
      details: earlier < DETAILED_A_FLAKE ? details : null,
    };
  };
  const rows = run.failures.map(toRow);
  for (let from = 0; from < rows.length; from += FAILURES_A_STATEMENT) {
    const batch = JSON.stringify(rows.slice(from, from + FAILURES_A_STATEMENT));
    await tx.execute(sql`
      insert into failures (run_id, repo_id, started_at, test_id, flake_id, fingerprint, status, suite, location, message, details)
      select ${runId}, ${repoId}, ${at(run.startedAt)}, test_id, flake_id, fingerprint, status, suite, location, message, details
      from json_populate_recordset(null::failures, ${batch}::text::json)`);
  }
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
  const setHash = await hashOf([...new Set(executed.map(testKey))].sort().join('\0'));
  const digest = await hashOf(JSON.stringify([repo, columns, found, setHash]));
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
    if (stored.ingestedAt !== null) {
      await markForJudging(tx, runId);
      await tx.delete(failures).where(eq(failures.runId, runId));
    }

    const failed = found.flatMap(({ name, suite }) => (name === null ? [] : [{ name, suite }]));
    const testIds = await ensureTests(tx, repoId, stored.knownSet === null ? executed : failed);
    const isNewSet = stored.knownSet === null && executed.length > 0;
    const setId = isNewSet ? await insertTestSet(tx, repoId, setHash, [...testIds.values()]) : stored.knownSet;
    const pr = run.type === 'presubmit' ? (run.pulls[0]?.number ?? null) : null;
    await tx
      .update(runs)
      .set({ ...columns, ...settledBy(attempt), repoId, pr, heads: headsKey(run.pulls), setId, digest })
      .where(eq(runs.id, runId));
    if (found.length > 0) await insertFailures(tx, { repoId, runId, rules }, run, testIds);
    if (stored.jobRepo === null) {
      await tx.execute(sql`
        insert into jobs (name, repo_id) values (${job}, ${repoId})
        on conflict (name) do update set repo_id = excluded.repo_id`);
    }
    await markForJudging(tx, runId);
    return true;
  });
}
