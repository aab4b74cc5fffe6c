import type { FailureInput, FlakeKind } from '../model/flake.js';
import { isSuiteNode } from '../model/test.js';
import { type Assertion, assertionOf, UNKNOWN_ASSERTION } from './assertions.js';
import { certainCause, crashCause, possibleCause } from './causes.js';
import { withoutStockLinks } from './chain.js';
import { readCrash } from './crash.js';
import { infrastructureCause } from './infrastructure.js';
import { readJobError } from './job-error.js';
import type { Symptom } from './symptom.js';
import { tableOf, withoutTags } from './variants.js';
import { objectsIn, proseWords } from './words.js';

/** Raise this whenever a change in this folder can group stored failures differently. They are then regrouped. */
export const FINGERPRINT_VERSION = 4;

/**
 * All that grouping knows of a failure. Two fingerprints can only be joined if they share `test` or `cause`. Stored ones
 * outlive their failures and cannot be computed again, so a new version keeps `test` and the assertion's words as they
 * were wherever it can, and adds what an older one leaves unknown.
 */
export type Fingerprint = {
  kind: FlakeKind;
  cause: string | null;
  /** The `sharedContext` of its `PossibleCause`, or what its variants share. The key is stored and hashed, so it keeps this spelling. */
  kin: string | null;
  /** The test, or the opening words of a job error's root. Null when the cause is the same whichever test it hit. */
  test: string | null;
  assertion: Assertion | null;
  /** The issue that a rule gives it to: a number in the repo's own tracker, or else a URL. */
  issue: number | string | null;
};

const MAX_NAME = 2000;
/** Some tables put a port, a time or a random id in a case's name. */
const GENERATED =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|0x[\da-f]{8,}|(?<=(?:\.\d{1,3}|localhost):)\d{4,5}\b|\d{4}-\d\d-\d\d[t_ ][\d:.]{8,}/g;
/** An error of fewer words may mean something else in another step, or of another object. */
const DISTINCT_WORDS = 6;
const WANTED = /\b(?:want|expect)\w*\W+(\w{1,40})/i;
const JOB_KEY_WORDS = 3;
const UNEXPLAINED = 'unexplained';
/** Opens a cause that is no more than a place. */
export const AT_LINE = '@';

export function sharedFingerprint(kind: FlakeKind, cause: string): Fingerprint {
  return { kind, test: null, cause: cause.toWellFormed(), kin: null, assertion: null, issue: null };
}

function testKey(fullName: string): string {
  const name = fullName.slice(0, MAX_NAME).toWellFormed().normalize();
  if (isSuiteNode(name)) return name.replace('Synchronized', '').replace(/\].*/s, ']');
  return withoutTags(name).toLowerCase().replace(GENERATED, '#');
}

/** Many tests that fail alike at one line share its code: a `BeforeEach`, a table's body or a local helper. */
function placeOf(location: string | null, symptom: Symptom, { text, type, relation }: Assertion): string | null {
  // All waits end in one helper, whatever they waited for.
  const isWait = symptom.polled || /\btimed? ?out/i.test(symptom.note.slice(0, 200));
  if (location === null || text === null || (isWait && !location.includes('_test.go:'))) return null;
  return [AT_LINE, location.split('/').slice(-2).join('/'), ...text, type, relation]
    .filter(Boolean)
    .join(' ')
    .toWellFormed();
}

/** Which of the tests that fail alike at one line are variants of one test. */
function variantsOf(test: string, { suite }: FailureInput, { thrown, note }: Symptom, assertion: Assertion): string {
  // A stack shows the very line that asserts, so a helper's is one assertion for its class. Go's helpers name their caller's.
  if (thrown && suite) return assertion.base ?? suite;
  // Rows that want different values fail differently.
  const wanted = assertion.expected?.join(' ') || WANTED.exec(note)?.[1];
  return [assertion.scope, tableOf(test), wanted].join(' ').toWellFormed();
}

export function testFingerprint(failure: FailureInput & { name: string }, symptom: Symptom): Fingerprint {
  const certain = certainCause(symptom, failure);
  if (certain !== null) return sharedFingerprint('test', certain);
  const test = testKey(failure.name);
  const { cause, sharedContext, root = [] } = possibleCause(symptom, test, failure);
  const assertion = assertionOf(symptom, failure, cause === null ? null : root);
  const place = cause === null ? placeOf(failure.location, symptom, assertion) : null;
  const kin = place ? variantsOf(test, failure, symptom, assertion) : sharedContext;
  return { kind: 'test', test, cause: cause ?? place, kin, assertion, issue: null };
}

/** Jobs for different versions run the same step. */
const withoutNumbers = (name: string): string =>
  name
    .replace(/[\d/]+/g, '')
    .slice(0, 300)
    .toWellFormed();

/** The job counts only when the message says nothing but that it failed. */
export function jobFingerprint(message: string, job: string | null): Fingerprint {
  const { prose, root, step, isToldByStep, identifiers, scripts } = readJobError(message);
  const crash = readCrash(prose);
  const cause = crash ? crashCause(crash, null) : infrastructureCause(prose);
  if (cause !== null) return sharedFingerprint('job', cause);
  const error = crash?.text ?? root;
  if (error === null) {
    return sharedFingerprint('job', `${isToldByStep ? 'step' : UNEXPLAINED} ${withoutNumbers(step ?? job ?? '')}`);
  }
  const own = proseWords(withoutStockLinks(error));
  const isDistinct = own.length >= DISTINCT_WORDS;
  const text = isDistinct ? own : proseWords(error);
  const scope = withoutNumbers([isDistinct ? [] : (step ?? []), scripts].flat().join(' ')) || null;
  const names = [...new Set([...identifiers, ...(isDistinct ? [] : objectsIn(error))])].join(' ');
  const assertion = { ...UNKNOWN_ASSERTION, scope, text, ...(names && { names }) };
  return { kind: 'job', test: text.slice(0, JOB_KEY_WORDS).join(' '), cause: null, kin: null, assertion, issue: null };
}

/** Whether a job's error says nothing but that it failed: an exit status, a tally, or a runner's stock words. */
export function namesNoCause(message: string): boolean {
  return jobFingerprint(message, null).cause?.startsWith(`${UNEXPLAINED} `) ?? false;
}
