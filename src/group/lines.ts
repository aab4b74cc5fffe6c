import { isCompatible } from './assertions.js';
import { type SeenFingerprint, UNMERGED } from './seen-fingerprint.js';

const MAX_LINES = 100;

type Spot = { members: SeenFingerprint[] };

const numberOf = ({ fingerprint }: SeenFingerprint): number => Number(fingerprint.assertion?.line?.split(':').at(-1));

/** One PR's code cannot part what others have seen. */
function showsBoth(a: SeenFingerprint, b: SeenFingerprint): boolean {
  const isOpenToPulls = a.soleAuthor !== null || b.soleAuthor !== null;
  return (
    a.fingerprint.assertion?.line !== b.fingerprint.assertion?.line &&
    a.commits.some((commit) => b.commits.includes(commit) && (isOpenToPulls || !commit.startsWith(UNMERGED)))
  );
}

/**
 * Numbers the bare assertions of one test that read alike. Two lines that one commit showed are two assertions. Any
 * other line has moved, from the nearest. Empty where no commit showed two.
 */
export function spotsOf(ofTest: readonly SeenFingerprint[]): Map<SeenFingerprint, number> {
  const lined = ofTest.filter(({ fingerprint }) => fingerprint.assertion?.line).slice(0, MAX_LINES);
  const pairs = lined.flatMap((a, index) =>
    lined.slice(0, index).flatMap((b): [SeenFingerprint, SeenFingerprint][] => {
      const [first, second] = [a.fingerprint.assertion, b.fingerprint.assertion];
      return first && second && isCompatible(first, second) ? [[a, b]] : [];
    }),
  );
  const apart = pairs.filter(([a, b]) => showsBoth(a, b));
  if (apart.length === 0) return new Map();

  const spotOf = new Map(lined.map((each): [SeenFingerprint, Spot] => [each, { members: [each] }]));
  const distance = ([a, b]: [SeenFingerprint, SeenFingerprint]): number => Math.abs(numberOf(a) - numberOf(b));
  for (const [a, b] of pairs.sort((x, y) => distance(x) - distance(y))) {
    const both = new Set([spotOf.get(a), spotOf.get(b)]);
    if (both.size === 1 || apart.some((pair) => pair.every((each) => both.has(spotOf.get(each))))) continue;
    const joined = { members: [...both].flatMap((spot) => spot?.members ?? []) };
    for (const member of joined.members) spotOf.set(member, joined);
  }
  const spots = [...new Set(spotOf.values())];
  return new Map([...spotOf].map(([each, spot]) => [each, spots.indexOf(spot)]));
}
