import { pgTable, text } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';

/** When each scheduled chore first and last began. */
export const chores = pgTable('chores', {
  name: text('name').primaryKey(),
  firstRanAt: instant('first_ran_at').notNull(),
  ranAt: instant('ran_at').notNull(),
});
