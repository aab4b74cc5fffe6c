import type { Pull } from '../model/run.js';
import { codeOf, soleAuthorOf } from '../model/witness.js';
import { digest } from './digest.js';
import type { Fingerprint } from './fingerprint.js';

/** A fingerprint, and where it has been seen. */
export type SeenFingerprint = {
  fingerprint: Fingerprint;
  /** Set while only this author's PRs have shown it. */
  soleAuthor: string | null;
  /** For one that goes by its line: the latest commits that showed it there. */
  commits: readonly string[];
};

export type TestedCode = { branch: string | null; base: string | null; pulls: readonly Pull[] };

const MAX_COMMITS = 200;
/** Opens the digest of code that has a PR in it. */
export const UNMERGED = '+';

/** What two records of one fingerprint say together. The first itself if the second adds nothing. */
export function mergeSeen(known: SeenFingerprint | undefined, more: SeenFingerprint): SeenFingerprint {
  if (!known) return more;
  const soleAuthor = known.soleAuthor === more.soleAuthor ? known.soleAuthor : null;
  const added = more.commits.filter((commit) => !known.commits.includes(commit));
  if (added.length === 0 && soleAuthor === known.soleAuthor) return known;
  return { fingerprint: known.fingerprint, soleAuthor, commits: [...known.commits, ...added].slice(-MAX_COMMITS) };
}

export function seenIn(fingerprint: Fingerprint, run: TestedCode): SeenFingerprint {
  const tested = fingerprint.assertion?.line ? codeOf(run) : null;
  const commits = tested ? [(run.pulls.length > 0 ? UNMERGED : '') + digest(tested)] : [];
  return { fingerprint, soleAuthor: soleAuthorOf([run]), commits };
}
