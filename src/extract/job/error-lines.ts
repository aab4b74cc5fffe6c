import type { JobErrorKind } from '../../model/results.js';
import { clip } from '../clean-text.js';
import { relativeLocation } from '../location.js';
import type { Line } from '../log/lines.js';
import type { Diagnosis } from '../test-result.js';
import { diagnosisOf, Rank } from './diagnosis.js';
import { endsInExit, isBanner, isVerdict, isWrapper, tallyOf } from './stock-wording.js';

/** A build tool wraps an error in several long paths. */
const MAX_LINE = 1200;
const CONTEXT_LINES = 2;
const CONTEXT_REACH = 60;
/** A retry that so few lines follow was announced but never made. */
const LINES_OF_A_RETRY = 4;
/** Errors this close together, not counting indented lines, tell of one failure. */
const BURST_REACH = 6;
/** A line that only passes a failure on may stand this far below it. */
const WRAPPER_REACH = 40;

/** Lines that only pass a failure on, or that belong to the clean-up after it. */
const ECHO =
  /^(?:\++[ (]|g?make(?:\[\d+\])?: |make-timing|exit status \d|FAIL\b|--- FAIL|DONE \d+ (?:tests|runs)|Test Suite Failed|retry \[|Makefile:\d|Link to |Reporting job state|Some steps failed|There were failures detected)|wrapped (?:process|command)|\(ignored\)|-Werror|errors?\/|\/errors?\b|^(?:go: downloading|STEP: |WARN)|Please refer to |Run with --|Get more help at |^\S+ (?:-> )?\[Help \d\]|re-run Maven|For more information about|resume the build|mvn <\w+> -rf|A complete log of this run/i;
/** A logger's word that this line did not end the program. */
const HARMLESS = /^(?:[IW]\d{4} |\[?(?:INFO|DEBUG)[\]:]|info |(?:time="[^"]{1,40}" )?level=(?:info|warn|debug))/;
/** The shell traces this for `|| true`. */
export const IGNORED_EXIT = /^\++ (?:true|:)$/;
const CLEAN_UP =
  /^\W{0,8}(?:(?:running |starting )?(?:clean(?:ing)?[ _-]?up|tear(?:ing)?[ _-]?down)\b|(?:deleting|destroying) (?:the )?(?:\w+ )?cluster|(?:exporting|collecting|gathering|dumping|fetching|saving) (?:\w+ ){0,2}(?:logs|artifacts|diagnostics)|kind (?:delete|export) )/i;
const CLEAN_UP_REACH = 8;
const CLEANED_UP = /^(?:done|finished) (?:with )?(?:clean(?:ing)?[ _-]?up|tear(?:ing)?[ _-]?down)\b/i;
/** A failure to remove what the job made, which is often still in use because of an earlier error. */
const OF_REMOVAL =
  /\b(?:(?:cannot|could not|unable to|failed to|error|must be) (?:remov|delet|clean|kill|unmount)|cleaning up|no such container|being used by)/i;
/** Steps that tidy up or report fail because the tests did. */
export const FOLLOW_UP =
  /(?<![a-z])(?:collect|gather|dump|export|upload|publish|report|result|summar|annotat|notif|comment|clean|tear|delet|destroy|describe|debug|diagnos|artifact|junit|(?:code)?cov|logs?\b|kubectl|tests?\b.{0,20}\bfail|fail\w* tests?\b)/i;
const EXCEPTION = /^(?:Exception in thread |Caused by: |Uncaught )?[\w.$]{0,200}[a-z](?:Error|Exception)(?:: | \[|$)/;
/** Maven marks each line of a stack trace as an error. Its last cause is the root of the others. */
const JVM_FRAME = /^(?:\[\w+\])?\s*(?:at [\w.$<>/]+ ?\(|\.\.\. \d+ more)/;
const ROOT_CAUSE = /^\[ERROR\] Caused by: /;
const PYTHON_FRAME = /^File "([^"]{1,500})", line \d+, in (\S{1,200})/;
const RETRY = /\b(?:retrying|will retry|trying again|try again in)\b/i;
const ERROR_START =
  /^(?:\S{1,40}: |\S{1,300}\d\)?: )?\W{0,3}(?:error|erro|fatal|fata|failed|unable to|could not)\b|^[EF]\d{4} |\blevel=(?:error|fatal)\b/i;
/** A tool's own label for what made it give up. A logger's entry may be survived, and so may a "could not". */
const LABELLED = /^(?:\S{1,300}: )?\W{0,3}(?:error|fatal)\b|^\S{1,300}:\d+:\d+: /i;
const ERROR_MENTION =
  /\b(?:error|fail(?:ed|ure)|fatal|cannot|denied|refused|not found|no such|went wrong|unbound variable|timed out|out of date|Killed)\b|^diff --git /i;
/** The network and the machine report their faults without any of those words. */
const SYSTEM_ERROR =
  /\b(?:connection reset|(?:i\/o|handshake|gateway) time-?out|unexpected EOF|deadline exceeded|broken pipe|unavailable|unreachable|no route to host|bad gateway|too many (?:requests|open files)|forbidden|unauthorized|no space left|quota exceeded|out of memory|segmentation fault)\b/i;
/** The shell's own complaint ends its script. */
const SHELL_ERROR = /^\S{0,300}sh: line \d+: /;
const HUNK = /^@@ -\d[\d,]* \+\d[\d,]* @@/;
/** npm puts this before every line of one report, which opens with the cause and ends with advice. */
const REPORT_TAG = /^\w{1,20} (?:error|ERR!)(?: |$)/;
const COMPILER_ERROR = /^[^\s:]{1,300}\.go:\d+:\d+: /;

const KNOWN_CAUSES: [JobErrorKind, RegExp][] = [
  [
    'image-pull',
    /ErrImagePull|ImagePullBackOff|failed to pull|error pulling|pull access denied|toomanyrequests|manifest unknown|failed to resolve (?:source metadata|reference)|content fetch/i,
  ],
  [
    'cluster',
    /(?:failed|unable) to (?:create|start|initialize|bring up) (?:the |a )?(?:\w+ )?cluster|error creating cluster|bootstrap failed to complete|failed to acquire (?:a )?lease|failed to init node|cluster failed to initialize/i,
  ],
  [
    'pod',
    /OOMKilled|was evicted|\bEvicted\b|pod (?:got|was) deleted|pod pending for|didn't start running|no space left on device/i,
  ],
  ['build', /error building|failed to (?:solve|build|compile)|build \S{1,100} failed|compilation failed/i],
];

/** The times that loggers put first, which would make each run's message differ. */
const LOG_PREFIX =
  /^(?:[IWEF]\d{4} [\d:.]{8,15} {1,8}\d+ [\w.-]{1,100}:\d+\] |(?:ERRO|FATA|INFO|WARN)\[[^\]]{1,40}\] |\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]{8,18}Z?\s|time="[^"]{1,40}" |#\d+ |\* |\[ERROR\] Caused by: )/;

/** `isBanner`: it says that something failed, and the lines below say what. `isRoot`: it ends a chain of exceptions. */
type Candidate = { index: number; kind: JobErrorKind; rank: number; isBanner?: boolean; isRoot?: boolean };

/** `end` is the line of the exception that began it, and `last` that of the one which ended the program. */
type Traceback = { start: number; end: number; last: number; place: string };

/** A line as it reads on every run: no time or duration, and no signature in a URL. */
export function steadyText(line: string): string {
  const text = line.replace(LOG_PREFIX, '').replace(/\?(?<=:\/\/[^\s?"]{1,300}\?)[^\s"]+/g, '');
  const duration = /\t[\d.]{1,20}s$|(?<=^FAIL\s{1,10}\S{1,300})\s{1,10}[\d.]{1,20}s$/;
  return clip(text.endsWith('s') ? text.replace(duration, '') : text, MAX_LINE);
}

export function knownCauseOf(text: string): JobErrorKind | undefined {
  return KNOWN_CAUSES.find(([, pattern]) => pattern.test(text))?.[0];
}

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

/** The last thing that a process said before its clean-up and its exit, or ''. */
export function lastOutputOf(output: Line[]): string {
  const lines = output.slice(-CONTEXT_REACH).map(({ text }) => text);
  const cleanUp = lines.slice(-CLEAN_UP_REACH).findIndex((line) => CLEAN_UP.test(line));
  const before = cleanUp < 0 ? lines : lines.slice(0, Math.max(lines.length - CLEAN_UP_REACH, 0) + cleanUp);
  return steadyText(before.findLast((line) => /\S\s+\S/.test(line) && saysSomething(line)) ?? '');
}

function saysSomething(line: string): boolean {
  const text = line.replace(LOG_PREFIX, '');
  return !ECHO.test(text) && !isWrapper(text) && !HARMLESS.test(line) && !/^(?:\{"|::|PASS$|coverage: )/.test(line);
}

function isBare(line: string): boolean {
  return isBanner(line.replace(LOG_PREFIX, ''));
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

/** Python indents its frames, and ends with the exception. Of a chain it prints the cause first. */
function lastTraceback(lines: Line[], before = lines.length): Traceback | null {
  const start = lines.findLastIndex(
    ({ text }, at) => at < before && text.endsWith('Traceback (most recent call last):'),
  );
  const margin = lines[start]?.indent ?? 0;
  const isException = ({ text, indent }: Line): boolean => indent <= margin && /^[\w.]{1,200}(?::|$)/.test(text);
  const end = lines.findIndex((line, index) => start >= 0 && index > start && isException(line));
  if (end < 0) return null;
  const cause = lines[start - 1]?.text.includes('was the direct cause') && lastTraceback(lines, start);
  if (cause) return { ...cause, last: end };
  const frames = lines.slice(start, end).flatMap(({ text }) => (PYTHON_FRAME.test(text) ? text : []));
  const own = frames.findLast((frame) => !/-packages\/|\/lib\/python/.test(frame)) ?? frames.at(-1);
  const [, file, name] = PYTHON_FRAME.exec(own ?? '') ?? [];
  return { start, end, last: end, place: file ? `in ${name} (${relativeLocation(file)})` : '' };
}

function candidateOf({ text: line, isMarkedAsError }: Line, index: number): Candidate | null {
  const text = line.replace(/^#\d+ /, '');
  if (COMPILER_ERROR.test(text)) return { index, kind: 'build', rank: Rank.error };
  const isError = isMarkedAsError || ERROR_START.test(text) || SHELL_ERROR.test(text) || EXCEPTION.test(text);
  if (!isError && !ERROR_MENTION.test(text) && !SYSTEM_ERROR.test(text)) return null;
  if (ECHO.test(text.replace(LOG_PREFIX, '')) || RETRY.test(text) || JVM_FRAME.test(text)) return null;
  if (HARMLESS.test(text) || tallyOf(text)?.failures === 0) return null;
  if (ROOT_CAUSE.test(text) && !isWrapper(text))
    return { index, kind: knownCauseOf(text) ?? 'other', rank: Rank.knownCause, isRoot: true };
  if (isBare(text)) return { index, kind: 'other', rank: Rank.error, isBanner: true };
  const kind = knownCauseOf(text);
  if (kind) return { index, kind, rank: isError ? Rank.knownCause : Rank.error };
  return { index, kind: 'other', rank: isError ? Rank.error : Rank.mention };
}

/** kind says only that a command failed, and prints that command's own error below. */
function contextOf({ index, isBanner: headsList }: Candidate, lines: string[]): string[] {
  const below = lines.slice(index + 1, index + 1 + CONTEXT_REACH);
  if (headsList) {
    // A banner heads a list if it is drawn or worded as a heading. A lone "Failed" closes what came before it.
    const isHeading = /:\W*$|\b(?:tests|checks|steps|targets|jobs)\W*$/i.test(lines[index] ?? '');
    const list = below.slice(0, 2 * CONTEXT_LINES + 1).filter((line) => saysSomething(line) && !CLEAN_UP.test(line));
    return isHeading ? list.slice(0, CONTEXT_LINES + 1) : [];
  }
  if (lines[index]?.endsWith(':'))
    return below.slice(0, CONTEXT_LINES).filter((line) => !ECHO.test(line) && !HARMLESS.test(line));
  if (!below.slice(0, 2).some((line) => line.startsWith('Command Output:'))) return [];
  const output = below.map((line) => line.replace(/^Command Output: /, ''));
  return output.filter((line) => /^[Ee]rror\b/.test(line)).slice(0, CONTEXT_LINES);
}
