import { integer, pgTable, text } from 'drizzle-orm/pg-core';

export const repos = pgTable('repos', {
  id: integer('id').primaryKey().generatedAlwaysAsIdentity(),
  /** `owner/name` in lower case. */
  name: text('name').notNull().unique(),
});
