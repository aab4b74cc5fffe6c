import { boolean, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { instant, sourceId } from './columns.js';

/** What is polled, and the record of how far. */
export const feeds = pgTable(
  'feeds',
  {
    source: sourceId(),
    name: text('name').notNull(),
    /** The repo whose configuration lists it, in lower case. Null once none does. */
    repo: text('repo'),
    place: text('place').notNull().default(''),
    /** Whether the source's last search found it. */
    found: boolean('found').notNull().default(true),
    /** When it was last handed to a poller. */
    askedAt: instant('asked_at'),
    /** When it was first handed to one after its last successful poll. */
    owedSince: instant('owed_since'),
    /** When it was last listed to the end. */
    polledAt: instant('polled_at'),
    /** Where the next poll goes on. Events never move it. */
    cursor: text('cursor'),
    /** Every run that started from then until `listedUntil` has been recorded. */
    listedSince: instant('listed_since'),
    listedUntil: instant('listed_until'),
  },
  (t) => [primaryKey({ name: 'feeds_identity', columns: [t.name, t.source] })],
);

/** Runs of repos that are not configured, remembered so that the poller does not read them again and again. */
export const droppedRuns = pgTable(
  'dropped_runs',
  {
    source: sourceId(),
    job: text('job').notNull(),
    build: text('build').notNull(),
    /** Identifies the configuration that had no place for it. Under another, it is read again. */
    scope: text('scope').notNull(),
    droppedAt: instant('dropped_at').notNull(),
  },
  (t) => [primaryKey({ name: 'dropped_runs_identity', columns: [t.job, t.build, t.source] })],
);
