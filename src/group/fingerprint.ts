import type { FailureInput, FlakeKind } from '../model/flake.js';
import { identityOf, isSuiteNode } from '../model/test.js';
import { type Assertion, assertionOf, UNKNOWN_ASSERTION } from './assertions.js';
import { certainCause, crashCause, possibleCause } from './causes.js';
import { readCrash } from './crash.js';
import { tellingLine } from './headline.js';
import { infrastructureCause } from './infrastructure.js';
import { splitJobError } from './job-names.js';
import { type Symptom, tidy } from './symptom.js';
import { proseWords } from './words.js';

/** Raise this whenever a change in this folder can group stored failures differently. They are then regrouped. */
export const FINGERPRINT_VERSION = 3;

/**
 * All that grouping knows of a failure. Two fingerprints can only be joined if they share `test` or `cause`. Stored ones
 * outlive their failures and cannot be computed again, so a new version keeps `test` and the assertion's words as they
 * were, and adds what an older one leaves unknown.
 */
export type Fingerprint = {
  kind: FlakeKind;
  cause: string | null;
  /** The `sharedContext` of its `PossibleCause`. The key is stored and hashed, so it keeps this spelling. */
  kin: string | null;
  /** The test, or a job error's opening words. Null when the cause is the same whichever test it hit. */
  test: string | null;
  assertion: Assertion | null;
  /** The issue that a rule gives it to: a number in the repo's own tracker, or else a URL. */
  issue: number | string | null;
};

const MAX_NAME = 2000;
const TAG = /\[(?![^[\]]{0,200}: )[^[\]]{0,200}\]/g;
/** Some tables put a port, a time or a random id in a case's name. */
const GENERATED =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|0x[\da-f]{8,}|(?<=(?:\.\d{1,3}|localhost):)\d{4,5}\b|\d{4}-\d\d-\d\d[t_ ][\d:.]{8,}/g;
const BARE_EXIT =
  /^(?:(?:wrapped|process|job|command|failed|to|execute|error|exit|exited|with|status|code|\d+)(?: |$))*$/;
const JOB_KEY_WORDS = 3;
const UNEXPLAINED = 'unexplained';
/** Opens a cause that is no more than a place. */
export const AT_LINE = '@';

export function sharedFingerprint(kind: FlakeKind, cause: string): Fingerprint {
  return { kind, test: null, cause: cause.toWellFormed(), kin: null, assertion: null, issue: null };
}

/** Tags such as `[Conformance]` come and go. `[Driver: nfs]` is a parameter, and stays. */
function testKey(fullName: string): string {
  const name = fullName.slice(0, MAX_NAME).toWellFormed().normalize();
  if (isSuiteNode(name)) return name.replace('Synchronized', '').replace(/\].*/s, ']');
  const untagged = name.includes(' ')
    ? name
        .replace(TAG, ' ')
        .replace(/\s{2,}|[\t\n]/g, ' ')
        .trim()
    : name;
  const key = (untagged || name).toLowerCase();
  return /\d{4}|0x|-/.test(key) ? key.replace(GENERATED, '#') : key;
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

export function testFingerprint(failure: FailureInput & { name: string }, symptom: Symptom): Fingerprint {
  const certain = certainCause(symptom, failure);
  if (certain !== null) return sharedFingerprint('test', certain);
  const test = testKey(failure.name);
  const { cause, sharedContext } = possibleCause(symptom, test, failure);
  const assertion = assertionOf(symptom, identityOf(failure).scope, failure.location, cause !== null);
  return {
    kind: 'test',
    test,
    cause: cause ?? placeOf(failure.location, symptom, assertion),
    kin: sharedContext,
    assertion,
    issue: null,
  };
}

/** The job counts only when the message says nothing but that it failed. */
export function jobFingerprint(message: string, job: string | null): Fingerprint {
  const { prose, names } = splitJobError(message);
  const whole = tidy(prose);
  const crash = readCrash(whole);
  const cause = crash ? crashCause(crash, null) : infrastructureCause(whole);
  if (cause !== null) return sharedFingerprint('job', cause);
  const line = crash?.text ?? tellingLine(whole);
  const target = /^g?make\b.{0,200}?([\w.-]{1,100})\] Error/.exec(line)?.[1];
  if (target) return sharedFingerprint('job', `make ${target.replace(/\d+/g, '')}`);
  const text = proseWords(line);
  if (names && BARE_EXIT.test(text.join(' '))) return sharedFingerprint('job', `step ${names}`);
  if (BARE_EXIT.test(text.join(' ')))
    return sharedFingerprint('job', `${UNEXPLAINED} ${job?.replace(/\d+/g, '') ?? ''}`);
  const test = text.slice(0, JOB_KEY_WORDS).join(' ');
  return {
    kind: 'job',
    test,
    cause: null,
    kin: null,
    assertion: { ...UNKNOWN_ASSERTION, scope: names, text },
    issue: null,
  };
}

/** Whether a job's error says nothing but that it failed. */
export function namesNoCause(message: string): boolean {
  return jobFingerprint(message, null).cause === `${UNEXPLAINED} `;
}
