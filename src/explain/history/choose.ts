import type { Pull } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { soleAuthorOf } from '../../model/witness.js';

/** Enough to tell a finding that recurs from one that does not. */
export const RUNS_A_FLAKE = 5;
/** One author's runs are never quoted alone, so they must leave room for others. */
const RUNS_AN_AUTHOR = 2;

/** A failed run of a flake, within the window that ends with its last failure. */
export type Candidate = { runId: number; startedAt: Instant; pulls: Pull[]; isExplained: boolean };

/** The runs still to be explained for a flake: those of merged code first, and then the newest. */
export function chooseRuns(candidates: Candidate[]): number[] {
  const chosen = candidates.filter(({ isExplained }) => isExplained);
  const waiting = candidates
    .filter(({ isExplained }) => !isExplained)
    .sort((a, b) => Math.sign(a.pulls.length) - Math.sign(b.pulls.length) || b.startedAt - a.startedAt);
  for (const candidate of waiting) {
    const author = soleAuthorOf([candidate]);
    const byAuthor = chosen.filter((other) => author !== null && soleAuthorOf([other]) === author);
    if (chosen.length < RUNS_A_FLAKE && byAuthor.length < RUNS_AN_AUTHOR) chosen.push(candidate);
  }
  return chosen.filter(({ isExplained }) => !isExplained).map(({ runId }) => runId);
}
