import { bigint, boolean, index, integer, jsonb, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Background, Explanation, PassedTest } from '../../model/explanation.js';
import { instant } from './columns.js';
import { flakes } from './flakes.js';
import { failures, runs, tests } from './runs.js';

/** What a run's other logs show about a failure. It outlives the bucket's files, and goes with the failure. */
export const explanations = pgTable(
  'explanations',
  {
    failureId: bigint('failure_id', { mode: 'number' })
      .primaryKey()
      .references(() => failures.id, { onDelete: 'cascade' }),
    /** The start of the latest attempt. */
    claimedAt: instant('claimed_at').notNull(),
    attempts: integer('attempts').notNull().default(1),
    /** Null until an attempt has ended. */
    explanation: jsonb('explanation').$type<Explanation>(),
    /** There was no passing run to compare with, so it is explained again when there is one. */
    lacksBaseline: boolean('lacks_baseline').notNull().default(false),
  },
  (t) => [index('explanations_by_claim').on(t.claimedAt)],
);

export const flakeBackgrounds = pgTable('flake_backgrounds', {
  flakeId: text('flake_id')
    .primaryKey()
    .references(() => flakes.id),
  /** The verdict for which explaining last found nothing left to do. */
  doneFor: text('done_for').notNull(),
  /** What the background was worked out from, so that it is not looked up again. */
  basis: text('basis'),
  background: jsonb('background').$type<Background>(),
});

/** What a test logged in a run in which it passed, so that its next failure needs no download. It goes with the run. */
export const passedTests = pgTable(
  'passed_tests',
  {
    runId: bigint('run_id', { mode: 'number' })
      .notNull()
      .references(() => runs.id, { onDelete: 'cascade' }),
    testId: integer('test_id')
      .notNull()
      .references(() => tests.id, { onDelete: 'cascade' }),
    summary: jsonb('summary').$type<PassedTest>().notNull(),
  },
  (t) => [primaryKey({ columns: [t.runId, t.testId] }), index('passed_tests_by_test').on(t.testId)],
);
