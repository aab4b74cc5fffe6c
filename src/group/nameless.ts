import type { FailureInput } from '../model/flake.js';
import { isCompatible } from './assertions.js';
import { AT_LINE, testFingerprint } from './fingerprint.js';
import { readSymptom } from './symptom.js';

/** Edits above an assertion move it, so the same file may do. The same line is surer. */
export const Nearness = { none: 0, file: 1, line: 2 } as const;

type Place = { path: string; line: number };

/** A spec's own file, as opposed to a helper that any spec may call. */
const SPEC_FILE = /_test\.go$/;
const NEARBY_LINES = 10;

function placeOf(location: string | null): Place | null {
  const [, path, line] = /^(.+):(\d+)$/.exec(location ?? '') ?? [];
  return path ? { path, line: Number(line) } : null;
}

/** A paste keeps whatever folder its checkout was in, and people shorten paths. */
function isSameFile({ path: a }: Place, { path: b }: Place): boolean {
  const [shorter = '', longer = ''] = [a, b]
    .map((path) => `/${path.replace(/^.*(?:…|\.\.\.)\/|^\//, '')}`)
    .sort((x, y) => x.length - y.length);
  return longer.endsWith(shorter);
}

/** How surely a failure that was pasted without its test's name is this known one, by its place and its message. */
export function nearnessOf(paste: Pick<FailureInput, 'location' | 'message'>, known: FailureInput): number {
  const { name } = known;
  const [here, there] = [placeOf(paste.location), placeOf(known.location)];
  if (name === null || !here || !there || !isSameFile(here, there)) return Nearness.none;
  const fingerprintOf = ({ message }: typeof paste) =>
    testFingerprint({ ...known, name, message }, readSymptom(message, known.location));
  const [ours, theirs] = [fingerprintOf(paste), fingerprintOf(known)];
  const saysSame =
    ours.assertion && theirs.assertion
      ? isCompatible(ours.assertion, theirs.assertion)
      : ours.cause !== null && ours.cause === theirs.cause;
  if (!saysSame) return Nearness.none;
  // "Expected false to be true" tells a failure only where it stands in the spec itself.
  const isTelling = [ours, theirs].every(
    ({ assertion, cause }) => (cause !== null && !cause.startsWith(AT_LINE)) || assertion?.isDescribed,
  );
  const isInSpec = SPEC_FILE.test(there.path);
  if (here.line === there.line) return isInSpec || isTelling ? Nearness.line : Nearness.none;
  const isClose = isInSpec && Math.abs(here.line - there.line) <= NEARBY_LINES;
  return isTelling || isClose ? Nearness.file : Nearness.none;
}

/** The one flake that the paste is nearest to. Null if there is none, or a doubt. */
export function soleFlakeOf(
  paste: Pick<FailureInput, 'location' | 'message'>,
  known: readonly (FailureInput & { flakeId: string })[],
): string | null {
  const rated = known.map((failure) => ({ id: failure.flakeId, nearness: nearnessOf(paste, failure) }));
  const best = rated.reduce<number>((most, { nearness }) => Math.max(most, nearness), Nearness.file);
  const [id = null, ...others] = new Set(rated.filter(({ nearness }) => nearness === best).map((each) => each.id));
  return others.length === 0 ? id : null;
}
