import { integer, pgTable, text } from 'drizzle-orm/pg-core';
import type { Access } from '../../model/run.js';

export const repos = pgTable('repos', {
  id: integer('id').primaryKey().generatedAlwaysAsIdentity(),
  /** `owner/name` in lower case. */
  name: text('name').notNull().unique(),
  /** Set if it has had another. Flake ids derive from the first, so that they outlast a rename. */
  firstName: text('first_name'),
  /** The least public way in which any of its runs was read. */
  access: text('access').$type<Access>().notNull().default('public'),
});
