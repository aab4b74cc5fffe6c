import type { Proof } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';
import { authorOf } from '../model/witness.js';
import { type Evidence, isOrdinary } from './evidence.js';
import { authorsOf, type Execution, failed, onMergedCode } from './execution.js';

/** Merged code has no change under test to blame. Fewer failures of it may be bad commits. */
const WITNESSES_ON_MERGED_CODE = 3;
/** Many authors make the same few mistakes, so PRs need more. */
const WITNESSES_ON_PULLS = 5;
/** An author who is at fault has had time to push by then. */
const TIME_TO_MEND = DAY;

/** The failures that bear on the flake as a flake, one list for each witness. No two share an author. */
function witnessesOf(evidence: Evidence, counts: (failure: Execution) => boolean): Execution[][] {
  const { stretches, occurrences } = evidence;
  const retries = [...occurrences].flatMap(([failure, { proof }]) => (!failed(failure) && proof ? [[failure]] : []));
  // A PR that breaks everything fails this test too.
  const isVictim = (failure: Execution): boolean =>
    Boolean(failure.amidCrowd) && !onMergedCode(failure) && !occurrences.get(failure)?.proof;
  const candidates = [...stretches.map(({ failures }) => failures), ...retries]
    .map((failures) => failures.filter((each) => isOrdinary(evidence, each) && !isVictim(each) && counts(each)))
    .filter((failures) => failures.length > 0)
    .map((failures) => ({
      failures,
      authors: failures.some(onMergedCode) ? [] : failures.flatMap(({ run }) => run.pulls.map(authorOf)),
    }))
    .sort((a, b) => a.authors.length - b.authors.length);
  const taken = new Set<string>();
  return candidates.flatMap(({ failures, authors }) => {
    const isBatch = failures.some(({ run }) => run.type === 'batch');
    const free = authors.filter((author) => !taken.has(author));
    if (isBatch ? free.length < authors.length : authors.length > 0 && free.length === 0) return [];
    for (const author of isBatch ? free : free.slice(0, 1)) taken.add(author);
    return [failures];
  });
}

/** What `min_failures` counts: failures of different authors or of merged code, of which a bad stretch is one. */
export function countIndependent(evidence: Evidence): number {
  return witnessesOf(evidence, () => true).length;
}

/**
 * Proves a flake that nobody retests, by how many unrelated changes it has struck. Authors mend their own mistakes
 * with a push, so on PRs the failures that were left as they are must outnumber those that were mended.
 */
export function proveBySpread(evidence: Evidence, at: Instant): Evidence {
  const { occurrences } = evidence;
  const onMerged = witnessesOf(evidence, (failure) => failed(failure) && onMergedCode(failure));
  const isLeft = (failure: Execution): boolean =>
    failed(failure) &&
    (onMergedCode(failure) || (failure.tests.length > 0 && failure.run.finishedAt <= at - TIME_TO_MEND));
  const left = witnessesOf(evidence, isLeft);
  const blamed = authorsOf(
    [...occurrences].flatMap(([failure, { attribution }]) => (attribution === 'own' ? failure : [])),
  );
  const isWide = left.length >= WITNESSES_ON_PULLS && left.length > blamed.size;
  const witnesses = isWide ? left : onMerged.length >= WITNESSES_ON_MERGED_CODE ? onMerged : [];
  // It is the weakest proof, and adds nothing beside a better one.
  if (witnesses.length === 0 || [...occurrences.values()].some(({ proof }) => proof)) return evidence;
  const proven = new Map(occurrences);
  for (const failure of witnesses.flat()) {
    const occurrence = occurrences.get(failure);
    const proof: Proof = { kind: 'spread', witnesses: witnesses.length };
    if (occurrence) proven.set(failure, { ...occurrence, attribution: 'proven', proof, missing: null });
  }
  return { ...evidence, occurrences: proven };
}
