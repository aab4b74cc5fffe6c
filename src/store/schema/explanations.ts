import { bigint, index, integer, jsonb, pgTable, text } from 'drizzle-orm/pg-core';
import type { Background, Explanation } from '../../model/explanation.js';
import { instant } from './columns.js';
import { flakes } from './flakes.js';
import { failures } from './runs.js';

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
