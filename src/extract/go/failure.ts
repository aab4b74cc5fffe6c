import { namespaceIn } from '../ginkgo/clues.js';

import { type Line, linesOf, withoutPrefix } from '../log/lines.js';
import { type Failure, failureOf } from '../test-result.js';
import { describePanic, describeRace, firstOwnFrame } from './stack.js';

/** What one call of `t.Log` or `t.Error` printed. */
type Entry = { location: string; lines: string[]; indent: number };
type Account = { message: string; location: string | null };

const ENTRY_START = /^(?:\S{1,300}: )?([^\s:]{1,300}\.go:\d+):(?: |$)/;
const TESTIFY_FIELD = /^[ \t]{0,20}(?=(?:Error Trace|Error|Test|Messages):)/m;
const JOINED_TESTIFY_FIELD = /\s(?=(?:Error|Test|Messages):\s)/;
/** zap, kuttl and Terratest pass the logs of what is tested through `t.Log`, errors and all. */
const LOGGER_FILE = /(?:^|\/)(?:test_?)?logger\.go:/;
const SUITE_PANIC = 'test panicked: ';
const RACE_NOTICE = 'race detected during execution of test';
const FAILED_PARENT = 'subtest may have called FailNow on a parent test';
/** What helpers announce only once the test has failed, and what they may also do in its course. */
const POST_MORTEM =
  /post.?mortem|diagnostics|must.gather|debug(?:ging)? (?:info|dump)|\btest\S* (?:has )?failed(?: at \d|[,;:.] \w+ing\b)/i;
const TIDYING = /^\W*(?:dump|collect|gather|captur|export|clean|tear|delet|destroy)\w*\b/i;
const ERROR_WORDS =
  /\b(?:fail\w*|fatal|err(?:ors?)?|(?:un)?expected|want\w*|got|not|never|no|cannot|unable|invalid|wrong|missing|mismatch\w*|differ\w*|diff|timed? ?out|exceeded|should|must)\b|n't\b/i;
const PROGRESS =
  /^(?:[A-Za-z]+ing\b(?!.*: )|STEP\b|SUCCESS\b|[A-Za-z]+ed \S+$|[IW]\d{4} |\S{0,40}\s{0,2}(?:INFO|DEBUG)\b|$)|\b(?:ready|done|ok|successfully)\W{0,3}$|\bretry/i;
/** How surely an entry is an error. */
const Likelihood = { progress: 0, unknown: 1, retried: 2, error: 3, assertion: 4 } as const;

const MAX_ENTRIES = 6;
const FALLBACK_LINES = 30;

/** Why a Go test failed, from all that it printed. */
export function goFailure(output: string): Failure {
  const lines = linesOf(output);
  const entries = beforeAftermath(entriesOf(lines));
  // The assertion is in the parent's output.
  if (output.includes(FAILED_PARENT) && entries.every((entry) => likelihoodOf(entry) < Likelihood.assertion))
    return failureOf({ message: FAILED_PARENT });
  const { message, location } =
    panicIn(output, entries) ?? suitePanicIn(entries) ?? raceIn(output, entries) ?? errorIn(entries) ?? tailOf(lines);
  return failureOf({
    message,
    location,
    namespace: namespaceIn([message]),
  });
}

/** Whether the test itself called `t.Error` or `t.Log`. */
export function hasOwnEntries(output: string): boolean {
  return entriesOf(linesOf(output)).some((entry) => !isRaceNotice(entry));
}

/** Go indents the further lines of an entry by four spaces, or by a tab before version 1.11. */
function entriesOf(lines: Line[]): Entry[] {
  const entries: Entry[] = [];
  let open: Entry | null = null;
  for (const { raw, text, indent } of lines) {
    const [start, location] = ENTRY_START.exec(text) ?? [];
    const isDeeper = open !== null && indent > open.indent;
    if (start && location && !isDeeper) {
      open = { location, lines: [text.slice(start.length)], indent };
      entries.push(open);
    } else if (open && (isDeeper || text === '' || open.indent === 0) && !raw.startsWith('panic: ')) {
      open.lines.push(raw.slice(Math.min(indent, open.indent + 4)));
    } else open = null;
  }
  return entries;
}

/** Without the dump and the clean-up that follow a failure, whose errors are the same for every test. */
function beforeAftermath(entries: Entry[]): Entry[] {
  const ranks = entries.map(likelihoodOf);
  const fileOf = (entry?: Entry): string | undefined => entry?.location.split(':', 1)[0];
  const firstError = ranks.findIndex((rank) => rank >= Likelihood.error);
  const lastErrorIn = new Map(
    entries.flatMap((entry, at) => (ranks[at] === Likelihood.progress ? [] : [[fileOf(entry), at]])),
  );
  const start = entries.findIndex(({ lines: [first = ''] }, at) => {
    const before = ranks[at - 1] ?? Likelihood.progress;
    // The test went on if its own file has more to say.
    const isOver = lastErrorIn.get(fileOf(entries[at - 1])) === at - 1;
    if (POST_MORTEM.test(first.slice(0, 200)))
      return (firstError >= 0 && firstError < at) || (before > Likelihood.progress && isOver);
    return before >= Likelihood.error && isOver && TIDYING.test(first);
  });
  return start < 0 ? entries : entries.slice(0, start);
}

function isRaceNotice({ lines }: Entry): boolean {
  return lines[0]?.startsWith(RACE_NOTICE) ?? false;
}

/** A panic that the test's own goroutine raised is marked as recovered. Another's merely comes after its verdict. */
function panicIn(output: string, entries: Entry[]): Account | null {
  const start = output.search(/^[ \t]{0,20}(?:panic|fatal error): /m);
  const report = output.slice(start);
  if (start < 0 || !/^[ \t]{0,20}goroutine \d+ /m.test(report)) return null;
  if (entries.some((entry) => likelihoodOf(entry) > Likelihood.unknown) && !report.includes(' [recovered')) return null;
  return { message: describePanic(report), location: firstOwnFrame(report)?.location ?? null };
}

/** testify's suites recover a panic, and report it with its stack as an error. */
function suitePanicIn(entries: Entry[]): Account | null {
  const report = entries.find(({ lines }) => lines[0]?.startsWith(SUITE_PANIC))?.lines.join('\n');
  if (!report || entries.some((entry) => likelihoodOf(entry) === Likelihood.assertion)) return null;
  return { message: describePanic(report), location: firstOwnFrame(report)?.location ?? null };
}

function raceIn(output: string, entries: Entry[]): Account | null {
  if (!entries.some(isRaceNotice) || entries.some((entry) => likelihoodOf(entry) === Likelihood.assertion)) return null;
  const start = output.indexOf('WARNING: DATA RACE');
  if (start < 0) return { message: RACE_NOTICE, location: null };
  const report = output.slice(start);
  return { message: `${RACE_NOTICE}\n${describeRace(report)}`, location: firstOwnFrame(report)?.location ?? null };
}

/** `t.Log` and `t.Error` print alike, so only the wording tells an error from a note of progress. */
function likelihoodOf({ location, lines }: Entry): number {
  if (lines.slice(0, 3).some((line) => line.trimStart().startsWith('Error Trace:'))) return Likelihood.assertion;
  if (LOGGER_FILE.test(location)) return Likelihood.progress;
  const opening = lines.join('\n').trim().slice(0, 500);
  const isProgress = PROGRESS.test(opening.split('\n', 1)[0] ?? '');
  if (ERROR_WORDS.test(opening)) return isProgress ? Likelihood.retried : Likelihood.error;
  return isProgress ? Likelihood.progress : Likelihood.unknown;
}

function errorIn(entries: Entry[]): Account | null {
  const ranks = entries.map(likelihoodOf);
  const best = ranks.reduce((a, b) => Math.max(a, b), 0);
  const isTestify = best === Likelihood.assertion;
  const likeliest = entries.filter((_, index) => ranks[index] === best);
  const errors = isTestify ? likeliest.slice(0, MAX_ENTRIES) : likeliest.slice(-MAX_ENTRIES);
  // testify's later complaints follow from its first; elsewhere the last is the one that ended the test.
  const main = isTestify ? errors[0] : errors.at(-1);
  if (!main) return null;
  const last = entries.findLast((_, index) => ranks[index] !== Likelihood.progress);
  const told = new Set(isTestify || !last ? errors : [...errors, last]);
  const message = [...told].map((entry) => (isTestify ? testifyText(entry) : entry.lines.join('\n').trim()));
  const traced = /Error Trace:\s+(\S+)/.exec(main.lines.join('\n'))?.[1];
  return { message: message.join('\n'), location: traced?.endsWith(`/${main.location}`) ? traced : main.location };
}

/** The labelled fields, without the trace and the test's name, which are kept apart. */
function testifyText({ lines }: Entry): string {
  const entry = lines.join('\n').trim();
  const fields = entry.split(entry.includes('\n') ? TESTIFY_FIELD : JOINED_TESTIFY_FIELD);
  return fields
    .filter((text) => /^(?:Error|Messages):/.test(text))
    .map((text) =>
      text
        .replace(/^(\w+:)\s*/, '$1 ')
        .replace(/^\t {1,20}\t/gm, '')
        .trimEnd(),
    )
    .join('\n');
}

/** An example's `got:` and `want:`, or what a test printed before it called `t.Fail`. */
function tailOf(lines: Line[]): Account {
  const tail = lines.filter(({ text }) => text !== '').slice(-FALLBACK_LINES);
  return { message: tail.map(({ text }) => withoutPrefix(text)).join('\n'), location: null };
}
