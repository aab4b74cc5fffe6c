import { isCompatible } from '../../group/assertions.js';
import { causeWords } from '../../group/causes.js';
import { rootOf } from '../../group/chain.js';
import { AT_LINE, type Fingerprint, jobFingerprint, testFingerprint } from '../../group/fingerprint.js';
import { errorLine, headline } from '../../group/headline.js';
import { Nearness, nearnessOf } from '../../group/nameless.js';
import { readSymptom } from '../../group/symptom.js';
import { withoutParameters } from '../../group/variants.js';
import { saySame } from '../../group/words.js';
import type { FailureInput, Quoted } from '../../model/flake.js';
import type { Judgement } from '../../model/judgement.js';
import { isSuiteNode, suiteWithoutVersion } from '../../model/test.js';
import { flatName, flatten, isSameName, type NamingText, nameFinder, paraphrases } from './names.js';
import { type ParsedIssue, type PastedFailure, parseIssue } from './reading.js';

export type CandidateIssue = { number: number; title: string; body: string; state: 'open' | 'closed' };

type FlakeEvidence = {
  failures: readonly FailureInput[];
  runs: readonly { job: string; build: string }[];
  /** All the tests that it hit, if `failures` is only a sample. */
  tests?: readonly { name: string }[];
};

/** How surely an issue is about a flake. */
const Match = { none: 0, retold: 1, name: 2, link: 3, error: 4, assertion: 5 } as const;

/** A shorter error says too little to be recognised without its test. */
const MIN_ERROR_WORDS = 5;
const MIN_RETOLD_WORDS = 4;
const NEARBY_LINES = 10;

/** One failure, prepared to be looked for. */
type SoughtFailure = {
  failure: FailureInput;
  name: string | null;
  fingerprint: Fingerprint;
  /** The start of its headline, flat, and the headline's stable words. */
  said: string;
  words: string[];
  /** The words of its innermost error. */
  root: string[];
  /** Its flake has hit no other test. */
  isOnlyTest: boolean;
  isNamed: (text: NamingText) => boolean;
};

const rootWordsOf = (message: string): string[] => causeWords(rootOf(errorLine(message)));

function soughtOf(failure: FailureInput, isOnlyTest: boolean): SoughtFailure {
  const { name, message, location } = failure;
  const line = headline(message);
  const common = {
    failure,
    said: flatten(line).split(': ', 1)[0] ?? '',
    words: causeWords(line),
    root: rootWordsOf(message),
    isOnlyTest,
  };
  if (name === null) return { ...common, name, fingerprint: jobFingerprint(message, null), isNamed: () => false };
  const fingerprint = testFingerprint({ ...failure, name }, readSymptom(message, location));
  return { ...common, name: flatName(name), fingerprint, isNamed: nameFinder(name) };
}

/** People also paste a single line of an error, or bury it in a log. */
function quotesError({ lines }: PastedFailure, { words }: SoughtFailure): boolean {
  return words.length >= MIN_ERROR_WORDS && lines().some((line) => words.every((word) => line.includes(word)));
}

/** Whether it shows an error that is the same flake under any test. */
function showsSameError(shown: PastedFailure, sought: SoughtFailure): boolean {
  const { kind, test, cause, kin } = sought.fingerprint;
  if (test === null) {
    // A known trouble has many causes. The report of another test covers only the same error.
    const isOfAnother = shown.name !== null && sought.name !== null && !isSameName(shown.name, sought.name);
    return cause === shown.fingerprint.cause && (!isOfAnother || saySame(rootWordsOf(shown.message), sought.root));
  }
  if (kind === 'job') return quotesError(shown, sought);
  if (cause === null || cause.startsWith(AT_LINE)) return false;
  if (shown.name === null) return quotesError(shown, sought);
  return cause === shown.fingerprint.cause && (!sought.isOnlyTest || (kin !== null && kin === shown.fingerprint.kin));
}

function showsSameAssertion(shown: PastedFailure, sought: SoughtFailure): boolean {
  const [ours, theirs] = [sought.fingerprint.assertion, shown.fingerprint.assertion];
  if (!ours || !theirs) return false;
  // An issue may be years old, and helpers move.
  if (isCompatible(ours, { ...theirs, site: null })) return true;
  return theirs.type === null && ours.type === null && quotesError(shown, sought);
}

function isNearby(a: string | null, b: string | null): boolean {
  const [here, there] = [a, b].map((location) => /([^/]{1,200}_test\.go):(\d+)$/.exec(location ?? ''));
  return Boolean(here && there && here[1] === there[1] && Math.abs(Number(here[2]) - Number(there[2])) <= NEARBY_LINES);
}

function namesSuiteNode({ title, naming }: ParsedIssue, { name, suite }: FailureInput): boolean {
  if (name === null || !suite || !isSuiteNode(name)) return false;
  return title.includes(name.slice(1, -1)) && naming.text.includes(flatten(suiteWithoutVersion(suite)));
}

function matchOf(reading: ParsedIssue, sought: SoughtFailure, isLinked: boolean): number {
  const { failure, name } = sought;
  const { naming } = reading;
  const shown = reading.pastes();
  // Our name may be the end of another test's, which the output then spells out.
  const isPartOfAnother = shown.some((each) => each.name?.endsWith(` ${name}`));
  const isNamed = (sought.isNamed(naming) && !isPartOfAnother) || namesSuiteNode(reading, failure);
  const ours = shown.filter((each) => {
    if (each.name !== null) return name !== null && isSameName(each.name, name);
    return isNamed || isLinked || (!naming.namesATest && isNearby(each.location, failure.location));
  });
  // With no name anywhere, the place and the message may still leave no doubt.
  const isPlaced = (each: PastedFailure): boolean => each.name === null && nearnessOf(each, failure) !== Nearness.none;
  if (!naming.namesATest && shown.some(isPlaced)) return Match.assertion;
  // An outage, or an error that goes round, is not what the report of one test is about.
  if ((sought.isOnlyTest || isLinked) && ours.some((each) => showsSameAssertion(each, sought))) return Match.assertion;
  // Issues about an error often have it for their title, and paste nothing.
  const quoted = shown.length === 0 && reading.reportsFailure ? [reading.titleAsError()] : shown;
  if (quoted.some((each) => showsSameError(each, sought))) return Match.error;
  // The same test with other output is another flake.
  if (ours.length > 0) return Match.none;
  // A run can have several failures, and the issue may be about another of them.
  if (isLinked && (isNamed || (shown.length === 0 && !naming.namesATest))) return Match.link;
  if (name === null || !sought.isOnlyTest) return Match.none;
  if (isNamed) return reading.reportsFailure || isSameName(naming.fragment, name) ? Match.name : Match.none;
  const isRetold = shown.length === 0 && sought.words.length >= MIN_RETOLD_WORDS && naming.text.includes(sought.said);
  return isRetold && paraphrases(naming, name) ? Match.retold : Match.none;
}

/**
 * The issue that covers a flake: one that shows the same assertion of its test or the same distinctive error, or that
 * names the test or links one of its runs and shows nothing else. An open issue comes first, then one that is no
 * duplicate, then the surest, then the oldest.
 */
export function findCoveringIssue(flake: FlakeEvidence, issues: readonly CandidateIssue[]): number | null {
  const isOnlyTest =
    new Set([...flake.failures, ...(flake.tests ?? [])].map(({ name }) => name && flatName(withoutParameters(name))))
      .size === 1;
  const all = flake.failures.map((failure) => soughtOf(failure, isOnlyTest));
  const sought = [
    ...new Map(all.map((each) => [JSON.stringify([each.name, each.fingerprint, each.root]), each])).values(),
  ];
  const runs = new Set(flake.runs.map(({ job, build }) => `${job}/${build}`));
  const matches = issues.flatMap((issue) => {
    const reading = parseIssue(issue);
    const isLinked = reading.runs.some((run) => runs.has(run));
    const match = sought.reduce((best, each) => Math.max(best, matchOf(reading, each, isLinked)), 0);
    return match === Match.none ? [] : { ...issue, match, isDuplicate: reading.isDuplicate };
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
  return issues.filter((issue) => isNamed(parseIssue(issue).naming)).map(({ number }) => number);
}

/** The same, for a flake's report. */
export function coveringIssue<Issue extends CandidateIssue>(
  { samples, tests, judgement }: Quoted & { judgement: Pick<Judgement, 'occurrences'> },
  issues: readonly Issue[],
): Issue | undefined {
  const number = findCoveringIssue(
    { failures: samples, tests, runs: judgement.occurrences.map(({ run }) => run) },
    issues,
  );
  return issues.find((issue) => issue.number === number);
}
