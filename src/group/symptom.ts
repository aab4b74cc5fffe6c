import { type Crash, readCrash } from './crash.js';
import { readThrown, type Thrown } from './exception.js';
import { failingEntry, readTestify } from './go-output.js';
import { type Comparison, readGomega } from './gomega.js';

/** What a failure's message says, whichever framework printed it. */
export type Symptom = {
  polled: boolean;
  /** The file of the assertion inside a polled function. */
  innerFile: string | null;
  /** What the test's author wrote, without dumps and diffs. */
  note: string;
  /** The text of an error that the test ran into. */
  error: string | null;
  comparison: Comparison | null;
  crash: Crash | null;
  thrown: Thrown | null;
  /** The step of a declarative test, which has no lines. */
  step?: string;
};

/** A longer message is read at its two ends: between them are dumps and logs. */
const MAX_END = 16_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC, which JUnit turns into U+FFFD
const COLOUR = /[\u001b\ufffd]\[[\d;]*m/g;
const BLANK_LINES = /\n\s*\n/g;
const PREAMBLE =
  /^\s*(?:\[(?:FAILED|PANICKED|TIMEDOUT)\]\s*|flake: |Failure recorded during attempt \d+:\s*|fail \[\S+\]: |\S+\.go:\d+\s*\n|[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d\.\d+: (?:FAIL: )?)*/;
const DIFF = /\(-\w+,? ?\+\w+\):?|\bdiff:|\sDiff:\s|\n[ \t]*(?:--- |[-+] {0,2}\t)/;
/** Chainsaw logs a table of time, test, step, operation and status, with the error below the row that failed. */
const FAILED_ROW = /^\s*\|[^|]+\|[^|]+\| *([^|]+?) *\| *(\w+) *\| ERROR .*\n(?:\s*=== ERROR\n)?([^|]*)/m;
const MAX_TESTIFY_ERROR = 2000;
const TESTIFY_ERROR = /^(?:Received unexpected error:|Expected nil, but got:)\s*/;

export function tidy(message: string): string {
  const bounded = message.length > 2 * MAX_END ? `${message.slice(0, MAX_END)}\n${message.slice(-MAX_END)}` : message;
  return bounded
    .replace(COLOUR, '')
    .replaceAll('\r', '')
    .replaceAll('\u00a0', ' ')
    .replace(BLANK_LINES, '\n')
    .replace(PREAMBLE, '')
    .trim();
}

function withoutDiff(text: string): string {
  const diff = text.search(DIFF);
  return diff === -1 ? text : text.slice(0, diff).trim();
}

/** A diff's changed lines are the observed value, but its type tells two bare diffs of one test apart. */
function diffComparison(text: string): Comparison | null {
  const diff = DIFF.exec(text);
  if (!diff) return null;
  const rest = text.slice(diff.index + diff[0].length);
  const type = /^[-+\s]*([\w.*&[\]]+)[{(]/.exec(rest.slice(0, 200))?.[1] ?? '';
  return { type, actual: '', relation: type ? 'to have no diff' : null, expected: type ? '' : null };
}

function testifySymptom(text: string): Pick<Symptom, 'note' | 'error' | 'comparison'> | null {
  const testify = readTestify(text);
  if (!testify) return null;
  const [error, note] = [testify.error.slice(0, MAX_TESTIFY_ERROR), testify.messages];
  if (TESTIFY_ERROR.test(error)) return { note, error: error.replace(TESTIFY_ERROR, ''), comparison: null };
  const [, expected = '', actual = ''] = /\sexpected: ?(.*?)\s+(?:actual|in chain) *: ?(.*)/.exec(error) ?? [];
  // Most assertions quote the observed value in their first line.
  const relation = error.replace(/"(?:[^"\\]|\\.)*"|\[[^\]]*\]/g, '').split(/\n|, but|:\s/, 1)[0] ?? '';
  return { note, error: null, comparison: { type: '', actual, relation: relation.trim(), expected } };
}

export function readSymptom(message: string, location: string | null): Symptom {
  const whole = tidy(message);
  const nothing = {
    polled: false,
    innerFile: null,
    note: '',
    error: null,
    comparison: null,
    crash: null,
    thrown: null,
  };
  const crash = readCrash(whole);
  if (crash) return { ...nothing, crash };
  const [, step, operation = '', rowError = ''] = FAILED_ROW.exec(whole) ?? [];
  if (step) return { ...nothing, note: `${operation} in ${step}`, error: rowError, step };
  const isGo = /\.go:\d+:/.test(whole);
  const text = isGo ? failingEntry(whole, location) : whole;
  const testify = testifySymptom(text);
  if (testify) return { ...nothing, ...testify };
  const gomega = readGomega(text);
  const { polled, innerFile, note, error } = gomega;
  // A Go test may quote the exception of a program that it ran.
  const isOfGo = isGo || polled || error !== null || gomega.comparison !== null || /\.go:\d+$/.test(location ?? '');
  const thrown = isOfGo ? null : readThrown(whole);
  if (thrown) return { ...nothing, note: withoutDiff(thrown.text), thrown };
  const comparison = gomega.comparison ?? (error === null ? diffComparison(text) : null);
  return { polled, innerFile, note: withoutDiff(note), error, comparison, crash, thrown };
}
