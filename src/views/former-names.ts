import { isRenamed } from '../explain/history/renames.js';
import type { Db } from '../store/db.js';
import { type FirstFailure, hasVanished, loadEarlierTests } from '../store/explanations/origins.js';

const MAX_FORMER_NAMES = 3;
/** Each takes a look at all the runs of its job. */
const MAX_TRIED = 50;

/** What a flake's test was called before, with the flake that it had then. The latest first. */
export async function formerNamesOf(db: Db, first: FirstFailure | null): Promise<{ name: string; flakeId: string }[]> {
  if (!first) return [];
  const alike = (await loadEarlierTests(db, first)).filter(
    (test) => test.name !== first.name && isRenamed(first, test),
  );
  const former = [];
  for (const test of alike.slice(0, MAX_TRIED)) {
    if (former.length < MAX_FORMER_NAMES && (await hasVanished(db, test.testId, first))) former.push(test);
  }
  return former;
}
