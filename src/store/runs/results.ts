import { createHash } from 'node:crypto';
import { type SQL, sql } from 'drizzle-orm';
import type { Rule } from '../../model/rule.js';
import type { RunRecord } from '../../model/run.js';
import type { TestRef } from '../../model/test.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { followMovedFailures, rowsOf } from '../flakes/merges.js';
import { markForJudging } from '../flakes/verdicts.js';
import { ensureRepo, recordAccess, withRepoLock } from '../repos.js';
import { bigints, millis, texts } from '../sql.js';
import type { Attempt } from './attempts.js';
import { deleteFailures, insertFailures, movesBetween } from './failures.js';
import { headsKey, pullOf } from './refs.js';
import { ensureTests, insertTestSet, testKey } from './test-sets.js';

/** What one attempt read of a run, and the rules of its repo. */
export type RunToStore = { attempt: Attempt; run: RunRecord; rules: Rule[] };

type Hashed = RunToStore & { setHash: string; skippedHash: string; digest: string };
type Stored = {
  id: number;
  ingestedAt: Instant | null;
  digest: string | null;
  knownSet: number | null;
  knownSkipped: number | null;
  hasJob: boolean;
};
type Replaced = Hashed & { setId: number | null; skippedSetId: number | null };

/** 128 bits. Native, since a set's names can come to a megabyte. */
function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

const hashOfSet = (tests: TestRef[]): string => hashOf([...new Set(tests.map(testKey))].sort().join('\0'));

function withHashes(reading: RunToStore): Hashed {
  const { repo, job: _job, build: _build, executed, skipped, failures, ...columns } = reading.run;
  const [setHash, skippedHash] = [hashOfSet(executed), hashOfSet(skipped)];
  const digest = hashOf(JSON.stringify([repo, columns, failures, setHash, skippedHash]));
  return { ...reading, setHash, skippedHash, digest };
}

const iso = (time: Instant): string => new Date(time).toISOString();

/** The planner expects a hundred rows of any JSON, and would scan a young table for them. */
const amongRuns = (rows: { id: number }[]): SQL =>
  sql`runs.id = given.id and runs.id = any(${bigints(rows.map(({ id }) => id))})`;

async function lockRuns(tx: Db, repoId: number, readings: Hashed[]): Promise<Map<number, Stored>> {
  const wanted = readings.map(({ attempt, setHash, skippedHash }) => ({
    id: attempt.runId,
    set_hash: setHash,
    skipped_hash: skippedHash,
  }));
  const rows = await queryRows<Stored>(
    tx,
    sql`select runs.id::float8, ${millis(sql`ingested_at`)} as "ingestedAt", digest,
        (select id from test_sets where repo_id = ${repoId} and hash = given.set_hash) as "knownSet",
        (select id from test_sets where repo_id = ${repoId} and hash = given.skipped_hash) as "knownSkipped",
        (select repo_id from jobs where name = runs.job and source = runs.source) is not null as "hasJob"
      from runs, ${rowsOf(wanted, sql`id bigint, set_hash text, skipped_hash text`)}
      where ${amongRuns(wanted)} order by runs.id for no key update of runs`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** New values for a row of `runs`, by column. */
type RunRow = { id: number; ingested_at: string } & Record<string, unknown>;

const unchangedRow = ({ attempt }: RunToStore): RunRow => ({ id: attempt.runId, ingested_at: iso(attempt.beganAt) });

function replacedRow(repoId: number, reading: Replaced): RunRow {
  const { run, setId, digest } = reading;
  return {
    repo_id: repoId,
    bucket: run.bucket,
    path: run.path,
    type: run.type,
    result: run.result,
    class: run.class,
    branch: run.branch,
    base: run.base,
    pulls: run.pulls,
    pr: pullOf(run),
    heads: headsKey(run.pulls),
    rerun_command: run.rerunCommand,
    started_at: iso(run.startedAt),
    finished_at: iso(run.finishedAt),
    set_id: setId,
    skipped_set_id: reading.skippedSetId,
    incomplete: run.incomplete,
    unsampled: run.unsampled,
    file_count: run.fileCount,
    counts: run.counts,
    unnamed_passes: run.unnamedPasses,
    warnings: run.warnings,
    digest,
    ...unchangedRow(reading),
  };
}

/** Writes rows that have the same columns, and ends their attempts. If a newer one was asked for, that is still owed. */
async function settle(tx: Db, rows: RunRow[]): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]).filter((name) => name !== 'id');
  await tx.execute(sql`
    update runs set ${sql.raw(columns.map((name) => `${name} = given.${name}`).join())},
      state = 'ingested', reason = null, attempts = 0, claimed_at = null,
      due_at = case when runs.reading_since = given.ingested_at then null else runs.due_at end,
      hinted_at = case when runs.reading_since = given.ingested_at then null else runs.hinted_at end,
      reading_since = nullif(runs.reading_since, given.ingested_at)
    from jsonb_populate_recordset(null::runs, ${JSON.stringify(rows)}::text::jsonb) as given
    where ${amongRuns(rows)}`);
}

/** Stores a run's tests, their set and its failures, and returns the set's id. */
async function replaceTests(tx: Db, repoId: number, reading: Hashed, stored: Stored): Promise<number | null> {
  const { run, rules, setHash } = reading;
  const { id: runId, knownSet } = stored;
  const before = stored.ingestedAt === null ? [] : await deleteFailures(tx, runId);
  const failed = run.failures.flatMap(({ name, suite }) => (name === null ? [] : [{ name, suite }]));
  const testIds = await ensureTests(tx, repoId, knownSet === null ? run.executed : failed);
  const isNewSet = knownSet === null && run.executed.length > 0;
  const setId = isNewSet ? await insertTestSet(tx, repoId, setHash, [...testIds.values()]) : knownSet;
  const after = await insertFailures(tx, { repoId, runId, rules, testIds }, run);
  await followMovedFailures(tx, movesBetween(before, after));
  return setId;
}

async function insertSkipped(tx: Db, repoId: number, { run, skippedHash }: Hashed): Promise<number | null> {
  const testIds = await ensureTests(tx, repoId, run.skipped);
  return testIds.size > 0 ? insertTestSet(tx, repoId, skippedHash, [...testIds.values()]) : null;
}

async function adoptJobs(tx: Db, repoId: number, ofRuns: RunRecord[]): Promise<void> {
  if (ofRuns.length === 0) return;
  const [names, sources] = [texts(ofRuns.map(({ job }) => job)), texts(ofRuns.map(({ source }) => source))];
  await tx.execute(sql`
    insert into jobs (name, source, repo_id)
    select distinct name, source, ${repoId}::int from unnest(${names}, ${sources}) as given(name, source) order by name, source
    on conflict (name, source) do update set repo_id = excluded.repo_id`);
}

/**
 * Replaces the results of distinct runs of one repo, in one transaction. Returns the ids of those that are now stored:
 * not those that are gone, or of which a later reading is stored already.
 */
export async function storeRuns(db: Db, repo: string, given: RunToStore[]): Promise<Set<number>> {
  const readings = given.map(withHashes);
  const repoId = await ensureRepo(db, repo);

  return withRepoLock(db, repoId, async (tx) => {
    const rows = await lockRuns(tx, repoId, readings);
    const unchanged: RunToStore[] = [];
    const replaced: Replaced[] = [];
    const newJobs: RunRecord[] = [];
    const newSets = new Map<string, number | null>();
    for (const reading of readings) {
      const stored = rows.get(reading.attempt.runId);
      if (!stored || (stored.ingestedAt ?? 0) > reading.attempt.beganAt) continue;
      if (stored.digest === reading.digest) {
        unchanged.push(reading);
        continue;
      }
      const knownSet = stored.knownSet ?? newSets.get(reading.setHash) ?? null;
      const setId = await replaceTests(tx, repoId, reading, { ...stored, knownSet });
      newSets.set(reading.setHash, setId);
      const skippedSetId =
        stored.knownSkipped ?? newSets.get(reading.skippedHash) ?? (await insertSkipped(tx, repoId, reading));
      newSets.set(reading.skippedHash, skippedSetId);
      replaced.push({ ...reading, setId, skippedSetId });
      if (!stored.hasJob) newJobs.push(reading.run);
    }
    await adoptJobs(tx, repoId, newJobs);
    for (const access of new Set(readings.map(({ run }) => run.access))) await recordAccess(tx, repoId, access);
    await settle(tx, unchanged.map(unchangedRow));
    const rewritten = replaced.map((reading) => replacedRow(repoId, reading));
    await settle(tx, rewritten);
    if (rewritten.length > 0)
      await markForJudging(
        tx,
        rewritten.map(({ id }) => id),
      );
    return new Set([...unchanged, ...replaced].map(({ attempt }) => attempt.runId));
  });
}
