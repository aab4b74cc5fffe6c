import type { FailureInput } from '../model/flake.js';
import { identityOf, isSameScope } from '../model/test.js';
import { isAssertion } from './exception.js';
import type { Comparison } from './gomega.js';
import type { Symptom } from './symptom.js';
import { baseClassOf } from './variants.js';
import { identifiersIn, openingWords, saySame, stableWords } from './words.js';

/** What failed within a test. Null is unknown: the message was cut, or its format does not say. */
export type Assertion = {
  /** The suite or package, for a name that is not unique. */
  scope: string | null;
  /** Where an assertion with no description stands: `test`, `helper`, or the name of a file. */
  site: string | null;
  /** The description, or failing that the error. */
  text: string[] | null;
  /** The error under a description. */
  error: string[] | null;
  /** The description names the assertion by itself, whatever was compared under it. */
  isDescribed: boolean;
  type: string | null;
  relation: string | null;
  expected: string[] | null;
  /** `file:line` of one that has no words of its own. Lines move, so only one commit can tell two apart. */
  line?: string;
  /** The class that declares the test. Each that inherits it runs the same code. */
  base?: string;
  /** The identifiers in its error. */
  names?: string;
  /** The `root` of its `PossibleCause`. */
  root?: string[];
};

export const UNKNOWN_ASSERTION: Assertion = {
  scope: null,
  site: null,
  text: null,
  error: null,
  isDescribed: false,
  type: null,
  relation: null,
  expected: null,
};

const MIN_DESCRIPTION = 3;
const OBSERVED = /\b(got|actual|found|but (?:is|was|has))\b[:=]? *(?:\[[^\]\n]{0,300}\]|"[^"\n]{0,300}"|[^\s,;]+)/gi;
const OBSERVED_STATE = /\b(is|was|still|phase|state|status|reason):? +[A-Z][a-z]\w*/g;

function siteOf({ innerFile, polled }: Symptom, location: string | null): string | null {
  const path = innerFile ?? (polled ? null : location?.replace(/:\d+$/, ''));
  if (!path) return null;
  if (path.endsWith('_test.go')) return 'test';
  return innerFile ? 'helper' : path.slice(path.lastIndexOf('/') + 1);
}

/** A small whole number is a count that the author chose. Any other may be measured. */
function expectedWords({ expected, relation }: Comparison): string[] | null {
  if (expected === null) return null;
  const count = /^\s*(?:\w+\()?(-?\d{1,2})\)?(?:\s|$)/.exec(expected)?.[1];
  if (count) return [count];
  // Strings that are too long are shown from the place where they differ.
  return relation?.includes('|') ? [] : stableWords(expected);
}

function relationOf({ relation }: Comparison): string | null {
  return relation ? [...stableWords(relation), ...(relation.match(/[<>=~]+|\b\d{1,2}$/g) ?? [])].join(' ') : null;
}

function withoutObserved(text: string): string[] {
  return text === '' ? [] : openingWords(text.slice(0, 1000).replace(OBSERVED, '$1').replace(OBSERVED_STATE, '$1'));
}

/** `root` is set if its error may be shared with other tests. The description alone must then not join it to anything. */
export function assertionOf(
  symptom: Symptom,
  failure: FailureInput & { name: string },
  root: string[] | null,
): Assertion {
  const { comparison, crash, thrown, step } = symptom;
  const { name, suite, location } = failure;
  const scope = identityOf(failure).scope || null;
  const note = withoutObserved(symptom.note);
  const error = withoutObserved(crash?.text ?? symptom.error ?? '');
  const isBare = note.length === 0;
  if (isBare && error.length === 0 && !comparison && !thrown) return { ...UNKNOWN_ASSERTION, scope };
  const isAsserted = thrown !== null && isAssertion(thrown.type);
  const line = (isAsserted || (isBare && error.length === 0)) && location?.slice(location.lastIndexOf('/') + 1);
  const base = thrown && baseClassOf(name, suite, thrown.callers);
  // What an assertion quotes is what it observed.
  const names = !isAsserted && !comparison && identifiersIn(symptom.error ?? symptom.note).join(' ');
  return {
    scope,
    site: step ?? (isBare && !crash && !root ? siteOf(symptom, location) : null),
    text: isBare ? error : note,
    error: isBare ? [] : error,
    isDescribed: note.length >= MIN_DESCRIPTION && !root && !thrown && !step && !names,
    type: thrown?.type ?? (comparison?.type.replace(/\bv\d\w*\./g, '') || null),
    relation: comparison && relationOf(comparison),
    expected: comparison && expectedWords(comparison),
    ...(line && { line }),
    ...(base && { base }),
    ...(names && { names }),
    ...(root?.length && { root }),
  };
}

function agree<Value>(a: Value | null, b: Value | null, same: (a: Value, b: Value) => boolean = Object.is): boolean {
  return a === null || b === null || same(a, b);
}

/** Whether two failures of one test may be at the same assertion. What either leaves unknown does not count. */
export function isCompatible(a: Assertion, b: Assertion): boolean {
  const isSameTest = agree(a.scope, b.scope, isSameScope) || (a.base !== undefined && a.base === b.base);
  if (!isSameTest || !agree(a.names ?? null, b.names ?? null)) return false;
  if (a.root && b.root && !saySame(a.root, b.root)) return false;
  // One error may stop a test at any of its steps. An exception's root is only a place.
  if (a.root && b.root && a.type === null && b.type === null) return true;
  if (!agree(a.text, b.text, saySame)) return false;
  if (a.isDescribed && b.isDescribed) return true;
  return (
    agree(a.error, b.error, saySame) &&
    agree(a.site, b.site) &&
    agree(a.type, b.type) &&
    agree(a.relation, b.relation) &&
    agree(a.expected, b.expected, saySame)
  );
}

/** One bit for each part that is known, so that an assertion which knows all that another does is the greater. */
export function knownParts({ text, relation, type, expected, scope, site }: Assertion): number {
  return [site, scope, expected, type, relation, text].reduce<number>(
    (bits, part, index) => (part === null ? bits : bits | (1 << index)),
    0,
  );
}
