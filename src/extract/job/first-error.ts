import type { Line } from '../log/lines.js';
import type { Diagnosis } from '../test-result.js';
import { diagnosisOf, Rank } from './diagnosis.js';
import {
  type Candidate,
  CLEAN_UP,
  CLEAN_UP_REACH,
  CONTEXT_LINES,
  candidateOf,
  contextOf,
  isBare,
  knownCauseOf,
  RETRY,
  SHELL_ERROR,
  SYSTEM_ERROR,
  saysSomething,
  steadyText,
} from './error-lines.js';
import { endsInExit, isBanner, isVerdict, isWrapper, tallyOf } from './stock-wording.js';
import { lastTraceback, type Traceback } from './traceback.js';

/** A retry that so few lines follow was announced but never made. */
const LINES_OF_A_RETRY = 4;
/** Errors this close together, not counting indented lines, tell of one failure. */
const BURST_REACH = 6;
/** A line that only passes a failure on may stand this far below it. */
const WRAPPER_REACH = 40;
/** The shell traces this for `|| true`. */
export const IGNORED_EXIT = /^\++ (?:true|:)$/;
const CLEANED_UP = /^(?:done|finished) (?:with )?(?:clean(?:ing)?[ _-]?up|tear(?:ing)?[ _-]?down)\b/i;
/** A failure to remove what the job made, which is often still in use because of an earlier error. */
const OF_REMOVAL =
  /\b(?:(?:cannot|could not|unable to|failed to|error|must be) (?:remov|delet|clean|kill|unmount)|cleaning up|no such container|being used by)/i;
/** A tool's own label for what made it give up. A logger's entry may be survived, and so may a "could not". */
const LABELLED = /^(?:\S{1,300}: )?\W{0,3}(?:error|fatal)\b|^\S{1,300}:\d+:\d+: /i;
const HUNK = /^@@ -\d[\d,]* \+\d[\d,]* @@/;
/** npm puts this before every line of one report, which opens with the cause and ends with advice. */
const REPORT_TAG = /^\w{1,20} (?:error|ERR!)(?: |$)/;

/** The first error of the failure that the lines before an exit tell of, unless a retry got past it. */
export function findErrorLine(output: Line[]): Diagnosis | null {
  const lines = output.map(({ text }) => text);
  const traceback = lastTraceback(output);
  const candidates = candidatesIn(output, traceback);
  const surest = candidates.reduce<Candidate | null>((a, b) => (a && a.rank > b.rank ? a : b), null);
  const ofTests = surest?.rank === Rank.knownCause ? null : failedTestsIn(lines);
  if (ofTests || !surest) return ofTests;
  const first = firstOfFailure(surest, candidates, output);
  const line = lines[first.index] ?? '';
  if (first.index === traceback?.end) {
    const isLastWord = traceback.last === lines.length - 1;
    return diagnosisOf(
      knownCauseOf(line) ?? 'other',
      first.rank,
      `${steadyText(line)}\n${traceback.place}`,
      isLastWord,
    );
  }
  const told = openingOfReport(first, lines) ?? [line, ...contextOf(first, lines)];
  const [opening = '', ...context] = told.map(steadyText);
  const message = first.isBanner
    ? `${opening.replace(/^\W+|\W+$/g, '')}: ${context.join('\n')}`
    : [opening, ...context].join('\n');
  // Anything may mention an error, but a tool that prints this about a cluster or an image has given up.
  const hasGivenUp = surest.rank === Rank.knownCause && Boolean(lines[surest.index]?.startsWith('ERROR: '));
  return diagnosisOf(first.kind === 'other' ? surest.kind : first.kind, surest.rank, message, hasGivenUp);
}

/** The lines that read like errors, but for those that were survived, are quoted, or belong to the clean-up. */
function candidatesIn(output: Line[], traceback: Traceback | null): Candidate[] {
  const lines = output.map(({ text }) => text);
  const lastRetry = lines.slice(0, -LINES_OF_A_RETRY).findLastIndex((line) => RETRY.test(line));
  const quoted = linesOfDiffs(output);
  const all = output
    .flatMap((line, index) => (index === traceback?.end ? exceptionAt(index) : (candidateOf(line, index) ?? [])))
    .filter(
      ({ index }) =>
        index > lastRetry &&
        !(traceback && index >= traceback.start && index !== traceback.end && index <= traceback.last),
    )
    .filter(({ index }) => !quoted.has(index) && !IGNORED_EXIT.test(lines[index + 1] ?? ''))
    .filter((each) => !each.isBanner || contextOf(each, lines).length > 0);
  // A clean-up that follows right on an error has errors of its own, which follow from that one.
  const cleanUp = lines.findIndex(
    (line, at) => CLEAN_UP.test(line) && all.some(({ index }) => index < at && index >= at - CLEAN_UP_REACH),
  );
  const cleanedUp = lines.findLastIndex((line) => CLEANED_UP.test(line));
  const cleanUpBegan = lines.findLastIndex((line, at) => at < cleanedUp && CLEAN_UP.test(line));
  const own = all.filter(
    ({ index }) => (cleanUp < 0 || index < cleanUp) && (index < cleanUpBegan || index > cleanedUp),
  );
  const others = own.filter(({ index }) => !OF_REMOVAL.test(lines[index] ?? ''));
  return others.some(({ rank }) => rank >= Rank.error) ? others : own;
}

/** Goes back from an error through those that led to it. A wrapper's cause may stand further up, and be worded more weakly. */
function firstOfFailure(last: Candidate, candidates: Candidate[], output: Line[]): Candidate {
  const lines = output.map(({ text }) => text);
  if (last.isRoot) return last;
  const line = steadyText(lines[last.index] ?? '');
  const hasOwnCause = contextOf(last, lines).some(saysSomething) && !isWrapper(line);
  const isPassedOn = !last.isBanner && !hasOwnCause && (isWrapper(line) || endsInExit(line));
  const within = (reach: number): Candidate[] =>
    candidates.filter(({ index }) => {
      const between = output.slice(index + 1, last.index);
      // A script that goes on to its next command has survived the error.
      const isSurvived = !isPassedOn && between.some(({ text }) => text.startsWith('+ '));
      return index < last.index && !isSurvived && between.filter(({ indent }) => indent === 0).length < reach;
    });
  const isLabelled = (text: string): boolean => LABELLED.test(text) || SHELL_ERROR.test(text);
  const isError = ({ rank }: Candidate): boolean => rank >= Rank.error;
  const earlier = isPassedOn
    ? (within(WRAPPER_REACH).findLast((each) => isError(each) || SYSTEM_ERROR.test(lines[each.index] ?? '')) ??
      within(BURST_REACH).at(-1))
    : within(BURST_REACH).findLast(({ index, isRoot }) => isRoot || isLabelled(lines[index] ?? ''));
  const first = earlier && firstOfFailure(earlier, candidates, output);
  const saysMore = first && (first.isBanner || !isWrapper(steadyText(lines[first.index] ?? '')));
  return saysMore ? first : last;
}

/**
 * What a runner that we do not know says of its failed tests. One test with its reason is an error like any other.
 * Otherwise the tally comes first, which names no cause: a name alone must not excuse the next failure of that name.
 */
function failedTestsIn(lines: string[]): Diagnosis | null {
  const tallies = lines.map((line) => tallyOf(steadyText(line)));
  const at = tallies.findLastIndex((tally) => tally?.isOfTests);
  const failures = tallies[at]?.failures ?? 0;
  if (failures === 0) return null;
  const verdicts = lines.slice(0, at).filter(isVerdict).map(steadyText);
  const hasReason = (verdicts[0] ?? '').split(': ').filter((part) => !isBanner(part)).length > 1;
  const isTold = failures === 1 && new Set(verdicts).size === 1 && hasReason;
  const told = isTold ? verdicts.slice(0, 1) : [steadyText(lines[at] ?? ''), ...verdicts.slice(0, CONTEXT_LINES + 1)];
  return diagnosisOf('other', Rank.error, told.join('\n'), false);
}

/** A check prints the change that it wants. The errors in it are source code. */
function linesOfDiffs(lines: Line[]): Set<number> {
  const quoted = new Set<number>();
  for (const [index, { text, indent, isMarkedAsError }] of lines.entries()) {
    const goesOn = quoted.has(index - 1) && !isMarkedAsError && (indent > 0 || /^[-+\\]/.test(text));
    if (goesOn || HUNK.test(text)) quoted.add(index);
  }
  return quoted;
}

function openingOfReport({ index }: Candidate, lines: string[]): string[] | null {
  const [tag] = REPORT_TAG.exec(lines[index] ?? '') ?? [];
  if (!tag) return null;
  const start = lines.findLastIndex((line, at) => at < index && !`${line} `.startsWith(tag)) + 1;
  const report = lines.slice(start, index + 1).filter((line) => !isBare(line));
  return report.length > 0 ? report.slice(0, CONTEXT_LINES + 1) : null;
}

function exceptionAt(index: number): Candidate {
  return { index, kind: 'other', rank: Rank.error, isRoot: true };
}
