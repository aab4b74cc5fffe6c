import { headline } from '../../group/headline.js';

/** A test as one of its failures shows it. */
export type Sighting = { name: string; message: string; location: string | null; declaredAt: string | null };

const fileOf = (location: string | null): string | undefined => location?.replace(/:\d+$/, '');
const wordsOf = (name: string): Set<string> => new Set(name.toLowerCase().match(/\w+/g));

/** Without what differs from run to run: figures, addresses and generated names. */
const gistOf = (message: string): string =>
  `${headline(message)}\n${message.slice(0, 300)}`
    .replace(/\b\w*\d\w*|(?<=-)[a-z]{5}\b/g, '')
    .replace(/\s+/g, ' ')
    .slice(0, 200);

/**
 * Whether two tests that never ran together are one under two names: they failed in the same place with the same
 * message. Lines move, so a name that keeps most of its words may stand in for the line.
 */
export function isRenamed(now: Sighting, before: Sighting): boolean {
  if (
    !now.location ||
    fileOf(now.location) !== fileOf(before.location) ||
    gistOf(now.message) !== gistOf(before.message)
  )
    return false;
  // Many specs fail on one line of a helper, so where they are declared counts first.
  const [here, there] =
    now.declaredAt && before.declaredAt ? [now.declaredAt, before.declaredAt] : [now.location, before.location];
  if (fileOf(here) !== fileOf(there)) return false;
  const [words, former] = [wordsOf(now.name), wordsOf(before.name)];
  const shared = [...words].filter((word) => former.has(word)).length;
  return (
    here === there ||
    (now.location === before.location && fileOf(here) === fileOf(now.location)) ||
    shared > 0.7 * Math.max(words.size, former.size)
  );
}
