import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, jsonb, pgTable, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Attribution } from '../../model/judgement.js';
import type { Counts, FailureDetails, FailureStatus, RunClass } from '../../model/results.js';
import type { Pull, RunResult, RunState, RunType } from '../../model/run.js';
import { instant, sourceId } from './columns.js';
import { flakes } from './flakes.js';
import { repos } from './repos.js';

/** In kB. Every search reads a GIN index's pending list whole, and the default of 4 MB is never given back. */
const SHORT_PENDING_LIST = { gin_pending_list_limit: 256 };

export const jobs = pgTable(
  'jobs',
  {
    source: sourceId(),
    name: text('name').notNull(),
    repoId: integer('repo_id').references(() => repos.id),
    /** The feed that lists its runs, if that has another name. */
    feed: text('feed'),
  },
  (t) => [primaryKey({ name: 'jobs_identity', columns: [t.name, t.source] })],
);

/** One row for each `TestIdentity`. Rows of one name whose scopes match (`isSameScope`) are one test. */
export const tests = pgTable(
  'tests',
  {
    id: integer('id').primaryKey().generatedAlwaysAsIdentity(),
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    name: text('name').notNull(),
    scope: text('scope').notNull(),
    /** As first seen. */
    suite: text('suite'),
  },
  (t) => [
    // A name can be too long for a btree entry.
    uniqueIndex('tests_identity').on(t.repoId, sql`md5(${t.name})`, sql`md5(${t.scope})`),
    index('tests_search').using('gin', t.name.op('gin_trgm_ops')).with(SHORT_PENDING_LIST),
  ],
);

/** A distinct set of executed, or of skipped, tests. A test passed in a run if it is in the run's set and has no failure row. */
export const testSets = pgTable(
  'test_sets',
  {
    id: integer('id').primaryKey().generatedAlwaysAsIdentity(),
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    hash: text('hash').notNull(),
    testIds: integer('test_ids').array().notNull(),
  },
  (t) => [
    uniqueIndex('test_sets_hash').on(t.repoId, t.hash),
    index('test_sets_members').using('gin', t.testIds).with(SHORT_PENDING_LIST),
  ],
);

export const runs = pgTable(
  'runs',
  {
    id: bigint('id', { mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    source: sourceId(),
    job: text('job').notNull(),
    build: text('build').notNull(),
    bucket: text('bucket').notNull(),
    path: text('path').notNull(),
    state: text('state').$type<RunState>().notNull().default('pending'),
    /** Why it is still pending, or was abandoned. */
    reason: text('reason'),
    /** Failed attempts in a row. Waiting for an unfinished run is not one. */
    attempts: integer('attempts').notNull().default(0),
    discoveredAt: instant('discovered_at').notNull(),
    /** When it is to be read next. Set on a pending run, one abandoned for a fault, and one that was asked for again. */
    dueAt: instant('due_at'),
    /** The last word of it from outside. Waits and deadlines count from here. */
    hintedAt: instant('hinted_at'),
    /** When the sweep last queued it. */
    claimedAt: instant('claimed_at'),
    /** The start of the attempt under way, which also identifies that attempt. */
    readingSince: instant('reading_since'),
    /** The start of the attempt whose results are stored. */
    ingestedAt: instant('ingested_at'),
    /** Of the stored results, so that reading the same again changes nothing. */
    digest: text('digest'),
    /** Until the run is ingested, this may be null, and `startedAt` is an estimate. */
    repoId: integer('repo_id').references(() => repos.id),
    startedAt: instant('started_at').notNull(),
    finishedAt: instant('finished_at'),
    type: text('type').$type<RunType>(),
    result: text('result').$type<RunResult>(),
    class: text('class').$type<RunClass>(),
    branch: text('branch'),
    base: text('base'),
    pulls: jsonb('pulls').$type<Pull[]>().notNull().default([]),
    /** A presubmit's PR. Null for a batch. */
    pr: integer('pr'),
    /** `headsKey(pulls)`: equal for runs of the same PR heads, null for merged code. */
    heads: text('heads'),
    /** Prow's `rerun_command`, when it is not `/test <job>`. */
    rerunCommand: text('rerun_command'),
    /** Null: the files name no executed test, so passes are unknown. */
    setId: integer('set_id').references(() => testSets.id),
    /** The tests that the files name as skipped. Null if they name none, or the run was stored without them. */
    skippedSetId: integer('skipped_set_id').references(() => testSets.id),
    /** A file was refused, cut off or past a limit, so failures may be missing. */
    incomplete: boolean('incomplete').notNull().default(false),
    /** It passed, and its large JUnit files were not read: its passes and retries are unknown. */
    unsampled: boolean('unsampled').notNull().default(false),
    /** How many logs and reports it had at least, so that reading it again can tell that some are gone. */
    fileCount: integer('file_count').notNull().default(0),
    counts: jsonb('counts').$type<Counts>(),
    /** Passes that a log counts without naming them, and that are therefore not in the set. */
    unnamedPasses: integer('unnamed_passes').notNull().default(0),
    warnings: jsonb('warnings').$type<string[]>().notNull().default([]),
  },
  (t) => [
    uniqueIndex('runs_identity').on(t.job, t.build, t.source),
    index('runs_by_job').on(t.job, t.startedAt, t.id),
    index('runs_by_repo').on(t.repoId, t.startedAt, t.id),
    index('runs_by_time').on(t.startedAt, t.id),
    index('runs_by_branch').on(t.branch, t.repoId),
    index('runs_by_pr').on(t.repoId, t.pr).where(sql`${t.pr} is not null`),
    index('runs_not_green').on(t.result, t.startedAt, t.id).where(sql`${t.result} <> 'success'`),
    index('runs_by_set').on(t.setId, t.startedAt),
    index('runs_by_skipped_set').on(t.skippedSetId, t.startedAt).where(sql`${t.skippedSetId} is not null`),
    index('runs_unfinished').on(t.state, t.startedAt).where(sql`${t.state} <> 'ingested'`),
    index('runs_read_in_part').on(t.repoId, t.startedAt).where(sql`${t.incomplete}`),
    index('runs_of_merged_code')
      .on(t.repoId, t.branch, t.startedAt)
      .where(sql`${t.type} in ('postsubmit', 'periodic')`),
    index('runs_due').on(t.dueAt).where(sql`${t.dueAt} is not null`),
    index('runs_by_ingest').on(t.ingestedAt),
  ],
);

/** Every failed test keeps its row, since a missing one reads as a pass. Aborted runs and conflicts have none. */
export const failures = pgTable(
  'failures',
  {
    id: bigint('id', { mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    runId: bigint('run_id', { mode: 'number' })
      .notNull()
      .references(() => runs.id, { onDelete: 'cascade' }),
    repoId: integer('repo_id').notNull(),
    /** Null for a `job` failure. */
    testId: integer('test_id').references(() => tests.id),
    /** Always a surviving flake. Null when a rule ignores the failure. */
    flakeId: text('flake_id').references(() => flakes.id),
    fingerprint: text('fingerprint').notNull(),
    status: text('status').$type<FailureStatus>().notNull(),
    /** The run's. */
    startedAt: instant('started_at').notNull(),
    suite: text('suite'),
    location: text('location'),
    message: text('message').notNull(),
    details: jsonb('details').$type<FailureDetails>(),
  },
  (t) => [
    index('failures_by_run').on(t.runId, t.testId),
    index('failures_by_flake').on(t.flakeId, t.startedAt, t.id),
    index('failures_by_test').on(t.testId, t.startedAt, t.id),
    index('failures_by_repo').on(t.repoId, t.startedAt, t.id),
    index('failures_by_time').on(t.startedAt, t.id),
    index('failures_flaked').on(t.startedAt, t.id).where(sql`${t.status} = 'flaked'`),
    index('failures_search').using('gin', t.message.op('gin_trgm_ops')).with(SHORT_PENDING_LIST),
  ],
);

/**
 * What judging put a flake's failures in one run down to. It is no column of `failures`, where each change would write
 * a message into the search index again, and a mass failure would take thousands of rows.
 */
export const attributions = pgTable(
  'attributions',
  {
    flakeId: text('flake_id')
      .notNull()
      .references(() => flakes.id),
    runId: bigint('run_id', { mode: 'number' })
      .notNull()
      .references(() => runs.id, { onDelete: 'cascade' }),
    attribution: text('attribution').$type<Attribution>().notNull(),
  },
  (t) => [primaryKey({ columns: [t.runId, t.flakeId] }), index('attributions_by_flake').on(t.flakeId)],
);
