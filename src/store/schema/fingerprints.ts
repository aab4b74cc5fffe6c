import { sql } from 'drizzle-orm';
import { bigint, index, integer, jsonb, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Fingerprint } from '../../group/fingerprint.js';
import type { SeenFingerprint } from '../../group/seen-fingerprint.js';
import { flakes } from './flakes.js';
import { repos } from './repos.js';

/** Rows outlive their failures, so that a flake which returns after months finds its id and issue again. */
export const fingerprints = pgTable(
  'fingerprints',
  {
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    hash: text('hash').notNull(),
    /** Digests of `keysOf`. */
    testKey: text('test_key'),
    causeKey: text('cause_key'),
    content: jsonb('content').$type<Fingerprint>().notNull(),
    /** See `SeenFingerprint`. */
    soleAuthor: text('sole_author'),
    commits: jsonb('commits').$type<readonly string[]>().notNull().default([]),
    /** Where grouping put it. Its failures belong to that flake's survivor. */
    flakeId: text('flake_id')
      .notNull()
      .references(() => flakes.id),
  },
  (t) => [
    primaryKey({ columns: [t.repoId, t.hash] }),
    index('fingerprints_by_test').on(t.repoId, t.testKey).where(sql`${t.testKey} is not null`),
    index('fingerprints_by_cause').on(t.repoId, t.causeKey).where(sql`${t.causeKey} is not null`),
    index('fingerprints_by_flake').on(t.flakeId),
  ],
);

/** Each merge as it was made, so that one can be undone. `flakes.merged_into` is the end of the chain. */
export const merges = pgTable(
  'merges',
  {
    flakeId: text('flake_id')
      .primaryKey()
      .references(() => flakes.id),
    intoId: text('into_id')
      .notNull()
      .references(() => flakes.id),
    reason: text('reason').$type<'duplicate' | 'grouping'>().notNull(),
  },
  (t) => [index('merges_by_target').on(t.intoId)],
);

export const groupings = pgTable('groupings', {
  repoId: integer('repo_id')
    .primaryKey()
    .references(() => repos.id),
  /** The fingerprint version and rules that placed the repo's failures. Empty once there has been more than one. */
  method: text('method').notNull(),
});

/** The new fingerprints of a regrouping that is under way, so that one which is cut off goes on where it was. */
export const regrouped = pgTable(
  'regrouped',
  {
    repoId: integer('repo_id').notNull(),
    failureId: bigint('failure_id', { mode: 'number' }).notNull(),
    method: text('method').notNull(),
    hash: text('hash').notNull(),
    /** On a step's first failure with this hash: the fingerprint, and where that step's failures showed it. */
    sighted: jsonb('sighted').$type<SeenFingerprint>(),
  },
  (t) => [primaryKey({ columns: [t.repoId, t.failureId] })],
);
