import journal from '../../migrations/meta/_journal.json' with { type: 'json' };
import type { Context } from '../context.js';
import { MINUTE } from '../model/time.js';
import { countAppliedMigrations, schemaMismatch } from '../store/migrations.js';
import { followConfig } from '../tasks/follow-config.js';

/** The configuration is fixed for an isolate's life, but a migration can come at any time. */
let hasFollowedConfig = false;
let matchedAt = Number.NEGATIVE_INFINITY;
const CHECK_INTERVAL = MINUTE;

/** Why the Worker must wait, if it must. Work on another version's schema would fail, and use up the runs' attempts. */
export async function prepare(context: Context): Promise<string | null> {
  if (context.now() - matchedAt < CHECK_INTERVAL) return null;
  const mismatch = schemaMismatch(journal.entries.length - (await countAppliedMigrations(context.db)));
  if (mismatch) {
    context.log.error('waiting for the schema', { reason: mismatch });
    return mismatch;
  }
  if (!hasFollowedConfig) await followConfig(context);
  hasFollowedConfig = true;
  matchedAt = context.now();
  return null;
}
