import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';

/** When the bucket was last searched for jobs whose names start with `prefix`. */
export const jobSearches = pgTable('job_searches', {
  prefix: text('prefix').primaryKey(),
  searchedAt: instant('searched_at').notNull(),
});

/** Runs of repos that are not configured, remembered so that the poller does not read them again and again. */
export const droppedRuns = pgTable(
  'dropped_runs',
  {
    job: text('job').notNull(),
    build: text('build').notNull(),
    /** Identifies the configuration that had no place for it. Under another, it is read again. */
    scope: text('scope').notNull(),
    droppedAt: instant('dropped_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.job, t.build] })],
);
