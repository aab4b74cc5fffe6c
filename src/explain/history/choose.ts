import type { Pull } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { soleAuthorOf } from '../../model/witness.js';

/** Enough to tell a finding that recurs from one that does not. */
export const RUNS_A_FLAKE = 5;
/** One author's runs are never quoted alone, so they must leave room for others. */
const RUNS_AN_AUTHOR = 2;
const OF_MERGED_CODE = 2;

/** A failed run of a flake, within the window that ends with its last failure. */
type Candidate = { startedAt: Instant; pulls: Pull[] };

/** A flake's latest runs, among them its last two on merged code, since an issue can quote those by themselves. */
export function chooseRuns<Run extends Candidate>(candidates: Run[]): Run[] {
  const newest = candidates.toSorted((a, b) => b.startedAt - a.startedAt);
  const chosen = newest.filter(({ pulls }) => pulls.length === 0).slice(0, OF_MERGED_CODE);
  for (const candidate of newest) {
    const author = soleAuthorOf([candidate]);
    const byAuthor = chosen.filter((other) => author !== null && soleAuthorOf([other]) === author);
    const hasRoom = chosen.length < RUNS_A_FLAKE && byAuthor.length < RUNS_AN_AUTHOR;
    if (hasRoom && !chosen.includes(candidate)) chosen.push(candidate);
  }
  return chosen;
}
