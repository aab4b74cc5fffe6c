import { isCompatible } from '../group/assertions.js';
import { causeWords } from '../group/causes.js';
import { type Fingerprint, jobFingerprint, testFingerprint } from '../group/fingerprint.js';
import { headline } from '../group/headline.js';
import { readSymptom } from '../group/symptom.js';
import { proseWords } from '../group/words.js';
import type { FailureInput } from '../model/flake.js';
import { isSuiteNode, suiteWithoutVersion } from '../model/test.js';
import { flatten, isSameName, type NamingText, nameFinder, namingText } from './adoption-names.js';
import { type Paste, pastesOf } from './adoption-pastes.js';

export type CandidateIssue = { number: number; title: string; body: string; state: 'open' | 'closed' };

type FlakeEvidence = { failures: readonly FailureInput[]; runs: readonly { job: string; build: string }[] };

/** How surely an issue is about a flake. */
const Match = { none: 0, name: 1, link: 2, error: 3, assertion: 4 } as const;

/** GitHub's own limit. */
const MAX_BODY = 65_536;
const MAX_REMEMBERED = 20_000;
/** A shorter error says too little to be recognised without its test. */
const MIN_ERROR_WORDS = 5;
const NEARBY_LINES = 10;

const REPORTS_FAILURE =
  /flak|\bfail|\bbroken\b|tim(?:ed|es|ing)[ -]out|timeout|panic|\brace\b|unstable|intermittent|\/view\/g/i;
const RUN_LINK = /\/([\w.-]+)\/(\d+)\b|\bjob=([\w.-]+)&(?:amp;)?id=(\d+)/g;
const DUPLICATE = /\bdup(?:licate|e)? of\b/i;

type Shown = { paste: Paste; fingerprint: Fingerprint };

/** What an issue says, worked out once and only as far as some flake needs it. */
type Reading = { title: string; body: string; naming: NamingText; runs: string[]; shown?: Shown[] };

/** By issue number. Reading thousands of issues again for each flake would take most of a pass. */
const readings = new Map<number, Reading>();

function readingOf({ number, title, body }: CandidateIssue): Reading {
  const known = readings.get(number);
  if (known?.title === title && known.body === body) return known;
  const text = body.slice(0, MAX_BODY);
  const runs = [...text.matchAll(RUN_LINK)].map((link) => `${link[1] ?? link[3]}/${link[2] ?? link[4]}`);
  const reading = { title, body, naming: namingText(title, text), runs };
  if (readings.size >= MAX_REMEMBERED) readings.clear();
  readings.set(number, reading);
  return reading;
}

function fingerprintOf(failure: FailureInput, name = failure.name): Fingerprint {
  if (name === null) return jobFingerprint(failure.message, null);
  return testFingerprint({ ...failure, name }, readSymptom(failure.message, failure.location));
}

function shownIn(reading: Reading): Shown[] {
  reading.shown ??= pastesOf(reading.body.slice(0, MAX_BODY)).map((paste) => ({
    paste,
    fingerprint: fingerprintOf(paste, paste.name ?? 'some spec'),
  }));
  return reading.shown;
}

/** One failure, prepared to be looked for. */
type Sought = {
  failure: FailureInput;
  fingerprint: Fingerprint;
  words: string[];
  /** Its flake has hit no other test. */
  isOnlyTest: boolean;
  isNamed: (text: NamingText) => boolean;
};

function soughtOf(failure: FailureInput, isOnlyTest: boolean): Sought {
  const isNamed = failure.name === null ? () => false : nameFinder(failure.name);
  return {
    failure,
    fingerprint: fingerprintOf(failure),
    words: causeWords(headline(failure.message)),
    isOnlyTest,
    isNamed,
  };
}

/** People also paste a single line of an error, or bury it in a log. */
function quotesError({ paste }: Shown, { words }: Sought): boolean {
  const quotes = (line: string): boolean => {
    const quoted = proseWords(line);
    return words.every((word) => quoted.includes(word));
  };
  return words.length >= MIN_ERROR_WORDS && paste.message.split('\n', 2000).some(quotes);
}

function showsSameError(shown: Shown, sought: Sought): boolean {
  const { kind, cause, test } = sought.fingerprint;
  if (kind === 'job') return test === null ? cause === shown.fingerprint.cause : quotesError(shown, sought);
  if (cause === null || cause !== shown.fingerprint.cause) return false;
  const { kin } = sought.fingerprint;
  const isAkin = kin !== null && kin === shown.fingerprint.kin;
  return test === null || isAkin || (shown.paste.name === null && cause.split(' ').length >= MIN_ERROR_WORDS);
}

function showsSameAssertion(shown: Shown, sought: Sought): boolean {
  const [ours, theirs] = [sought.fingerprint.assertion, shown.fingerprint.assertion];
  if (!ours || !theirs) return false;
  // An issue may be years old, and helpers move.
  if (isCompatible(ours, { ...theirs, site: null })) return true;
  return theirs.type === null && ours.type === null && quotesError(shown, sought);
}

function isNearby(a: string | null, b: string | null): boolean {
  const [here, there] = [a, b].map((location) => /([^/]+_test\.go):(\d+)$/.exec(location ?? ''));
  return Boolean(here && there && here[1] === there[1] && Math.abs(Number(here[2]) - Number(there[2])) <= NEARBY_LINES);
}

function namesSuiteNode({ title, naming }: Reading, { name, suite }: FailureInput): boolean {
  if (name === null || !suite || !isSuiteNode(name)) return false;
  return title.includes(name.slice(1, -1)) && naming.text.includes(flatten(suiteWithoutVersion(suite)));
}

function matchOf(reading: Reading, sought: Sought, isLinked: boolean): number {
  const { failure, fingerprint } = sought;
  const isNamed = sought.isNamed(reading.naming) || namesSuiteNode(reading, failure);
  const shown = shownIn(reading);
  const isOurs = ({ paste }: Shown): boolean => {
    if (paste.name !== null) return failure.name !== null && isSameName(paste.name, failure.name);
    return isNamed || isLinked || (!reading.naming.namesATest && isNearby(paste.location, failure.location));
  };
  const ours = shown.filter(isOurs);
  if (ours.some((each) => showsSameAssertion(each, sought))) return Match.assertion;
  if (shown.some((each) => showsSameError(each, sought))) return Match.error;
  // The same test with other output is another flake.
  if (ours.length > 0) return Match.none;
  // A run can have several failures, and the issue may be about another of them.
  if (isLinked && (isNamed || (shown.length === 0 && !reading.naming.namesATest))) return Match.link;
  // An outage that hit a test is not what a report of that test is about.
  if (!isNamed || (fingerprint.test === null && !sought.isOnlyTest)) return Match.none;
  const isJustTheName = failure.name !== null && isSameName(reading.naming.fragment, failure.name);
  return isJustTheName || REPORTS_FAILURE.test(`${reading.title}\n${reading.body}`) ? Match.name : Match.none;
}

/**
 * The issue that covers a flake: one that shows the same assertion of its test or the same distinctive error, or that
 * names the test or links one of its runs and shows nothing else. An open issue comes first, then one that is no
 * duplicate, then the surest, then the oldest.
 */
export function findCoveringIssue(flake: FlakeEvidence, issues: readonly CandidateIssue[]): number | null {
  const isOnlyTest = new Set(flake.failures.map(({ name }) => name)).size === 1;
  const all = flake.failures.map((failure) => soughtOf(failure, isOnlyTest));
  const sought = new Map(all.map((each) => [JSON.stringify([each.failure.name, each.fingerprint]), each]));
  const runs = new Set(flake.runs.map(({ job, build }) => `${job}/${build}`));
  const matches = issues.flatMap((issue) => {
    const reading = readingOf(issue);
    const isLinked = reading.runs.some((run) => runs.has(run));
    const match = Math.max(Match.none, ...[...sought.values()].map((each) => matchOf(reading, each, isLinked)));
    if (match === Match.none) return [];
    return { ...issue, match, isDuplicate: DUPLICATE.test(`${issue.title}\n${issue.body}`) };
  });
  matches.sort(
    (a, b) =>
      Number(b.state === 'open') - Number(a.state === 'open') ||
      Number(a.isDuplicate) - Number(b.isDuplicate) ||
      b.match - a.match ||
      a.number - b.number,
  );
  return matches[0]?.number ?? null;
}

/** The issues that name a test, whatever output they show. */
export function issuesNamingTest(name: string, issues: readonly CandidateIssue[]): number[] {
  const isNamed = nameFinder(name);
  return issues.filter((issue) => isNamed(readingOf(issue).naming)).map(({ number }) => number);
}
