import { isRenamed } from '../explain/history/renames.js';
import type { Db } from '../store/db.js';
import { type FirstFailure, loadVanishedTests } from '../store/explanations/origins.js';

const MAX_FORMER_NAMES = 3;

/** What a flake's test was called before, with the flake that it had then. The latest first. */
export async function formerNamesOf(db: Db, first: FirstFailure | null): Promise<{ name: string; flakeId: string }[]> {
  if (!first) return [];
  const vanished = await loadVanishedTests(db, first);
  return vanished.filter((test) => test.name !== first.name && isRenamed(first, test)).slice(0, MAX_FORMER_NAMES);
}
