import { pgTable, text } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';

/** When each piece of scheduled work first and last began or, for a request, is due. */
export const schedule = pgTable('chores', {
  name: text('name').primaryKey(),
  firstRanAt: instant('first_ran_at').notNull(),
  ranAt: instant('ran_at').notNull(),
});

/** What a repo's data was like when a step last began that then left nothing to do. */
export const stamps = pgTable('stamps', {
  name: text('name').primaryKey(),
  stamp: text('stamp').notNull(),
  takenAt: instant('taken_at').notNull(),
});
