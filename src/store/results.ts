import { createHash } from 'node:crypto';
import { type SQL, sql } from 'drizzle-orm';
import type { Rule } from '../model/rule.js';
import type { RunRecord } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { followMovedFailures, rowsOf } from './merges.js';
import type { Attempt } from './pending-attempts.js';
import { ensureRepo, withRepoLock } from './repos.js';
import { deleteFailures, insertFailures, movesBetween } from './run-failures.js';
import { headsKey } from './run-refs.js';
import { bigints, millis, texts } from './sql.js';
import { ensureTests, insertTestSet, testKey } from './test-sets.js';
import { markForJudging } from './verdicts.js';

/** What one attempt read of a run, and the rules of its repo. */
export type Reading = { attempt: Attempt; run: RunRecord; rules: Rule[] };

type Hashed = Reading & { setHash: string; digest: string };
type Stored = {
  id: number;
  ingestedAt: Instant | null;
  digest: string | null;
  knownSet: number | null;
  hasJob: boolean;
};
type Replaced = Hashed & { setId: number | null };

/** 128 bits. Native, since a set's names can come to a megabyte. */
function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

function withHashes(reading: Reading): Hashed {
  const { repo, job: _job, build: _build, executed, failures, ...columns } = reading.run;
  const setHash = hashOf([...new Set(executed.map(testKey))].sort().join('\0'));
  return { ...reading, setHash, digest: hashOf(JSON.stringify([repo, columns, failures, setHash])) };
}

const iso = (time: Instant): string => new Date(time).toISOString();

/** The planner expects a hundred rows of any JSON, and would scan a young table for them. */
const amongRuns = (readings: Reading[]): SQL =>
  sql`runs.id = given.id and runs.id = any(${bigints(readings.map(({ attempt }) => attempt.runId))})`;

async function lockRuns(tx: Db, repoId: number, readings: Hashed[]): Promise<Map<number, Stored>> {
  const wanted = readings.map(({ attempt, setHash }) => ({ id: attempt.runId, set_hash: setHash }));
  const rows = await queryRows<Stored>(
    tx,
    sql`select runs.id::float8, ${millis(sql`ingested_at`)} as "ingestedAt", digest,
        (select id from test_sets where repo_id = ${repoId} and hash = given.set_hash) as "knownSet",
        (select repo_id from jobs where name = runs.job) is not null as "hasJob"
      from runs, ${rowsOf(wanted, sql`id bigint, set_hash text`)}
      where ${amongRuns(readings)} order by runs.id for no key update of runs`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** What stands in a run's row once its attempt has succeeded. If a newer one was asked for, that is still owed. */
const SETTLED =
  sql.raw(`state = 'ingested', reason = null, attempts = 0, ingested_at = given.began_at, claimed_at = null,
  due_at = case when reading_since = given.began_at then null else due_at end,
  hinted_at = case when reading_since = given.began_at then null else hinted_at end,
  reading_since = nullif(reading_since, given.began_at)`);

async function settleUnchanged(tx: Db, readings: Reading[]): Promise<void> {
  if (readings.length === 0) return;
  const rows = readings.map(({ attempt }) => ({ id: attempt.runId, began_at: iso(attempt.beganAt) }));
  await tx.execute(sql`
    update runs set ${SETTLED} from ${rowsOf(rows, sql`id bigint, began_at timestamptz`)} where ${amongRuns(readings)}`);
}

const RESULT_COLUMNS = {
  bucket: 'text',
  path: 'text',
  type: 'text',
  result: 'text',
  branch: 'text',
  base: 'text',
  pulls: 'jsonb',
  pr: 'int',
  heads: 'text',
  rerun_command: 'text',
  started_at: 'timestamptz',
  finished_at: 'timestamptz',
  set_id: 'int',
  counts: 'jsonb',
  unnamed_passes: 'int',
  warnings: 'jsonb',
  digest: 'text',
};

function resultColumnsOf({ run, setId, digest }: Replaced): Record<keyof typeof RESULT_COLUMNS, unknown> {
  const { bucket, path, type, result, branch, base, pulls, counts, warnings } = run;
  return {
    ...{ bucket, path, type, result, branch, base, pulls, counts, warnings, digest },
    pr: type === 'presubmit' ? (pulls[0]?.number ?? null) : null,
    heads: headsKey(pulls),
    rerun_command: run.rerunCommand,
    started_at: iso(run.startedAt),
    finished_at: iso(run.finishedAt),
    set_id: setId,
    unnamed_passes: run.unnamedPasses,
  };
}

async function settleReplaced(tx: Db, repoId: number, readings: Replaced[]): Promise<void> {
  if (readings.length === 0) return;
  const rows = readings.map((reading) => ({
    id: reading.attempt.runId,
    began_at: iso(reading.attempt.beganAt),
    ...resultColumnsOf(reading),
  }));
  const columns = Object.entries(RESULT_COLUMNS);
  const assigned = sql.raw(columns.map(([name]) => `${name} = given.${name}`).join());
  const declared = sql.raw(`id bigint, began_at timestamptz, ${columns.map((column) => column.join(' ')).join()}`);
  await tx.execute(sql`
    update runs set ${SETTLED}, repo_id = ${repoId}, ${assigned} from ${rowsOf(rows, declared)} where ${amongRuns(readings)}`);
  await markForJudging(
    tx,
    rows.map(({ id }) => id),
  );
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

async function adoptJobs(tx: Db, repoId: number, names: Set<string>): Promise<void> {
  if (names.size === 0) return;
  await tx.execute(sql`
    insert into jobs (name, repo_id) select name, ${repoId} from unnest(${texts(names)}) as name order by name
    on conflict (name) do update set repo_id = excluded.repo_id`);
}

/**
 * Replaces the results of distinct runs of one repo, in one transaction. Returns the ids of those that are now stored:
 * not those that are gone, or of which a later reading is stored already.
 */
export async function storeRuns(db: Db, repo: string, given: Reading[]): Promise<Set<number>> {
  const readings = given.map(withHashes);
  const repoId = await ensureRepo(db, repo);

  return withRepoLock(db, repoId, async (tx) => {
    const rows = await lockRuns(tx, repoId, readings);
    const unchanged: Reading[] = [];
    const replaced: Replaced[] = [];
    const newJobs = new Set<string>();
    for (const reading of readings) {
      const stored = rows.get(reading.attempt.runId);
      if (!stored || (stored.ingestedAt ?? 0) > reading.attempt.beganAt) continue;
      if (stored.digest === reading.digest) {
        unchanged.push(reading);
        continue;
      }
      const knownSet = stored.knownSet ?? replaced.find(({ setHash }) => setHash === reading.setHash)?.setId ?? null;
      replaced.push({ ...reading, setId: await replaceTests(tx, repoId, reading, { ...stored, knownSet }) });
      if (!stored.hasJob) newJobs.add(reading.run.job);
    }
    await adoptJobs(tx, repoId, newJobs);
    await settleUnchanged(tx, unchanged);
    await settleReplaced(tx, repoId, replaced);
    return new Set([...unchanged, ...replaced].map(({ attempt }) => attempt.runId));
  });
}
