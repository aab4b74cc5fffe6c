import { customType, text } from 'drizzle-orm/pg-core';
import type { Instant } from '../../model/time.js';

/** A `timestamptz` that the code sees as epoch milliseconds. */
export const instant = customType<{ data: Instant; driverData: string }>({
  dataType: () => 'timestamp with time zone',
  toDriver: (value) => new Date(value).toISOString(),
  fromDriver: (value) => new Date(value).getTime(),
});

/** A `RunSource`'s id. The default is that of the configuration's top-level Prow. */
export const sourceId = () => text('source').notNull().default('prow');
