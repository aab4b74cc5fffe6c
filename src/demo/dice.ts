import { sha1 } from '@noble/hashes/legacy';
import { bytesToHex } from '@noble/hashes/utils';

const SEED = 'tugboat';

/** Chance without state: a key always gives the same answer, so editing one story leaves the others as they were. */
export function hexOf(...key: (string | number)[]): string {
  return bytesToHex(sha1([SEED, ...key].join('\n')));
}

/** From 0 up to, but not including, 1. */
export function roll(...key: (string | number)[]): number {
  return Number.parseInt(hexOf(...key).slice(0, 8), 16) / 2 ** 32;
}

const SUFFIX_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** The five characters that Kubernetes adds to a `generateName`. */
export function suffixOf(...key: (string | number)[]): string {
  const letter = (place: number): string => SUFFIX_LETTERS.charAt(roll(...key, place) * SUFFIX_LETTERS.length);
  return [0, 1, 2, 3, 4].map(letter).join('');
}
