import { isDeliberate, type Skip } from '../advice/skips.js';
import type { Context } from '../context.js';
import { WINDOW } from '../model/thresholds.js';
import { loadSkips, type SkipScope } from '../store/queries/skips.js';

export async function skipsIn({ db, now }: Context, scope: Omit<SkipScope, 'activeSince'>): Promise<Skip[]> {
  const skips = await loadSkips(db, { ...scope, activeSince: now() - WINDOW });
  // What one job has never run, another may.
  return skips.filter((skip) => isDeliberate(skip) && (skip.ranBefore || scope.job === null));
}
