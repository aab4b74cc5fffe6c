import { isSameScope } from '../model/test.js';
import type { Assertion } from './fingerprint.js';
import { saySame } from './words.js';

/** A description this long names the assertion by itself, whatever was compared under it. */
const TELLING_NOTE = 3;

function agree<Value>(a: Value | null, b: Value | null, same: (a: Value, b: Value) => boolean = Object.is): boolean {
  return a === null || b === null || same(a, b);
}

/** Whether two failures of one test may be at the same assertion. What either leaves unknown does not count. */
export function isCompatible(a: Assertion, b: Assertion): boolean {
  if (!agree(a.scope, b.scope, isSameScope) || !agree(a.note, b.note, saySame)) return false;
  if (Math.min(a.note?.length ?? 0, b.note?.length ?? 0) >= TELLING_NOTE) return true;
  return (
    agree(a.error, b.error, saySame) &&
    agree(a.site, b.site) &&
    agree(a.type, b.type) &&
    agree(a.relation, b.relation) &&
    agree(a.expected, b.expected, saySame)
  );
}

/** One bit for each thing that is known. */
export function knownParts(assertion: Assertion): number {
  const { note, relation, type, expected, scope, site } = assertion;
  return [site, scope, expected, type, relation, note].reduce<number>(
    (bits, part, index) => (part === null ? bits : bits | (1 << index)),
    0,
  );
}
