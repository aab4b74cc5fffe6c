import type { FailureInput, FlakeKind } from '../model/flake.js';
import { identityOf, isSuiteNode } from '../model/test.js';
import type { Comparison } from './gomega.js';
import { tellingLine } from './headline.js';
import { infrastructureCause } from './infrastructure.js';
import { readSymptom, type Symptom, tidy } from './symptom.js';
import { proseWords, stableWords } from './words.js';

/** Raise this whenever a change in this folder can group stored failures differently. They are then regrouped. */
export const FINGERPRINT_VERSION = 1;

/** What failed within a test. Null is unknown: the message was cut, or its format does not say. */
export type Assertion = {
  scope: string | null;
  /** Where a bare assertion stands: `test` for a test file, else the helper's file name. */
  site: string | null;
  note: string[] | null;
  error: string[] | null;
  type: string | null;
  relation: string | null;
  expected: string[] | null;
};

/** All that grouping knows of a failure. Two fingerprints can only be joined if they share `test` or `cause`. */
export type Fingerprint = {
  kind: FlakeKind;
  /** The test, or a job error's opening words. Null when the cause is the same whichever test it hit. */
  test: string | null;
  /** An error that other tests may have met too. */
  cause: string | null;
  /** Tests that have this and the cause in common need no further evidence to be joined. */
  kin: string | null;
  assertion: Assertion | null;
  /** The issue that a rule gives it to. */
  issue: number | null;
};

/** What any test says when it waits in vain, races with a controller, or compares two values. */
const COMMONPLACE =
  /\b(?:timed? ?out (?:after|waiting|while)|timer expired|timeout occurred|deadline exceeded|context cancell?ed|not found|object has been modified|never satisfied|gave up|expect(?:ed|s)?|want(?:ed|s)?|got|should|must)\b/i;
const WAITING = /\b(?:not|never|still|yet|waiting|no)\b/i;
const MIN_CAUSE_WORDS = 3;
const MAX_CAUSE_WORDS = 14;
/** An error of this many words is not met twice by chance. */
const UNMISTAKABLE_WORDS = 9;
const OBSERVED = /\b(got|actual|found|have|was|but is)\b[:=]? *(?:\[[^\]\n]*\]|"[^"\n]*"|[^\s,;]+)/gi;
const TAG = /\[(?![^\]]*: )[^\]]*\]/g;

export function sharedFingerprint(kind: FlakeKind, cause: string): Fingerprint {
  return { kind, test: null, cause, kin: null, assertion: null, issue: null };
}

/** Tags such as `[Conformance]` come and go. `[Driver: nfs]` is a parameter, and stays. */
function testKey(name: string): string {
  if (isSuiteNode(name)) return name.replace('Synchronized', '').replace(/\].*/s, ']');
  const untagged = name.includes(' ') ? name.replace(TAG, ' ').replace(/\s+/g, ' ').trim() : name;
  return (untagged || name).slice(0, 1000).toLowerCase();
}

function siteOf({ innerFile, polled }: Symptom, location: string | null): string | null {
  const path = innerFile ?? (polled ? null : location?.replace(/:\d+$/, ''));
  if (!path) return null;
  return path.endsWith('_test.go') ? 'test' : innerFile ? 'helper' : path.slice(path.lastIndexOf('/') + 1);
}

/** A small whole number is a count that the author chose. Any other may be measured. */
function expectedWords({ expected, relation }: Comparison): string[] | null {
  if (expected === null) return null;
  const count = /^\s*(?:\w+\()?(-?\d{1,2})\)?(?:\s|$)/.exec(expected)?.[1];
  if (count) return [count];
  // Strings that are too long are shown from the place where they differ.
  return relation?.includes('|') ? [] : stableWords(expected);
}

function assertionOf(symptom: Symptom, scope: string, location: string | null): Assertion {
  const { comparison, crash } = symptom;
  const note = proseWords(symptom.note.replace(OBSERVED, '$1'));
  const said = crash ? crash.text : symptom.error;
  const error = said === null ? [] : proseWords(said);
  const isBlank = note.length === 0 && said === null && !comparison;
  const isBare = !isBlank && !crash && note.length === 0;
  const relation = comparison?.relation;
  return {
    scope: scope || null,
    site: isBare ? siteOf(symptom, location) : null,
    note: isBlank ? null : note,
    error: isBlank ? null : error,
    type: comparison?.type.replace(/\bv\d\w*\./g, '') || null,
    relation: relation ? [...stableWords(relation), ...(relation.match(/[<>=~]+|\b\d{1,2}$/g) ?? [])].join(' ') : null,
    expected: comparison ? expectedWords(comparison) : null,
  };
}

/** The words of an error, without the names of the objects that it hit. */
export function causeWords(text: string): string[] {
  const words = proseWords(tellingLine(text)).filter((word) => !word.endsWith('*'));
  return words.slice(0, MAX_CAUSE_WORDS);
}

/** Setup nodes are akin, and so are the specs of one container. */
function kinOf(name: string, words: number, polled: boolean): string | null {
  if (isSuiteNode(name)) return 'suite';
  if (polled || !name.includes(' ')) return null;
  return words >= UNMISTAKABLE_WORDS ? 'any' : testKey(name).split(' ', 4).join(' ');
}

function possibleCause(symptom: Symptom, name: string): Pick<Fingerprint, 'cause' | 'kin'> {
  const none = { cause: null, kin: null };
  const text = symptom.error ?? (symptom.comparison || symptom.polled ? '' : symptom.note);
  const line = tellingLine(text);
  if (COMMONPLACE.test(line) || (symptom.polled && WAITING.test(line))) return none;
  const words = causeWords(line);
  if (words.length < MIN_CAUSE_WORDS) return none;
  return { cause: words.join(' '), kin: kinOf(name, words.length, symptom.polled) };
}

function certainCause({ crash, error, note }: Symptom): string | null {
  if (!crash) return infrastructureCause(`${error ?? ''}\n${note}`);
  // A closure with no name of its own is the body of some spec.
  const isPlaced = crash.functions.some((name) => !/\.(?:init|glob\.)$/.test(name));
  return (
    infrastructureCause(crash.text) ?? (isPlaced ? [...proseWords(crash.text), ...crash.functions].join(' ') : null)
  );
}

export function testFingerprint(failure: FailureInput & { name: string }, symptom: Symptom): Fingerprint {
  const { name, suite, location } = failure;
  const cause = certainCause(symptom);
  // In a Go test, etcd is more likely the thing under test than the cluster's store.
  if (cause !== null && (name.includes(' ') || !cause.startsWith('etcd'))) return sharedFingerprint('test', cause);
  const assertion = assertionOf(symptom, identityOf({ name, suite }).scope, location);
  return { kind: 'test', test: testKey(name), ...possibleCause(symptom, name), assertion, issue: null };
}

const BARE_EXIT = /^(?:(?:wrapped|process|job|command|failed|error|exit|exited|with|status|code|\d+) ?)*$/;

export function jobFingerprint(message: string, job: string | null): Fingerprint {
  const text = tidy(message);
  const symptom = readSymptom(text, null);
  const cause = symptom.crash ? certainCause(symptom) : infrastructureCause(text);
  if (cause !== null) return sharedFingerprint('job', cause);
  const line = symptom.crash?.text ?? tellingLine(text);
  // A make target is all that such a line says, so its name stays whole.
  const error = line.startsWith('make') ? (line.match(/[a-z][a-z-]+/gi) ?? []).slice(0, 12) : proseWords(line);
  if (BARE_EXIT.test(error.join(' '))) return sharedFingerprint('job', `unexplained ${job?.replace(/\d+/g, '') ?? ''}`);
  const assertion = { scope: null, site: null, note: [], error, type: null, relation: null, expected: null };
  return { kind: 'job', test: error.slice(0, 3).join(' '), cause: null, kin: null, assertion, issue: null };
}
