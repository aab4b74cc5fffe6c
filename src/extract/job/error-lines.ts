import type { JobErrorKind } from '../../model/results.js';
import { clip } from '../clean-text.js';
import type { Line } from '../log/lines.js';
import { Rank } from './diagnosis.js';
import { isBanner, isWrapper, tallyOf } from './stock-wording.js';

/** A build tool wraps an error in several long paths. */
const MAX_LINE = 1200;
export const CONTEXT_LINES = 2;
const CONTEXT_REACH = 60;

/** Lines that only pass a failure on, or that belong to the clean-up after it. */
const ECHO =
  /^(?:\++[ (]|g?make(?:\[\d+\])?: |make-timing|exit status \d|FAIL\b|--- FAIL|DONE \d+ (?:tests|runs)|Test Suite Failed|retry \[|Makefile:\d|Link to |Reporting job state|Some steps failed|There were failures detected)|wrapped (?:process|command)|\(ignored\)|-Werror|errors?\/|\/errors?\b|^(?:go: downloading|STEP: |WARN)|Please refer to |Run with --|Get more help at |^\S+ (?:-> )?\[Help \d\]|re-run Maven|For more information about|resume the build|mvn <\w+> -rf|A complete log of this run/i;
/** A logger's word that this line did not end the program. */
const HARMLESS = /^(?:[IW]\d{4} |\[?(?:INFO|DEBUG)[\]:]|info |(?:time="[^"]{1,40}" )?level=(?:info|warn|debug))/;
export const CLEAN_UP =
  /^\W{0,8}(?:(?:running |starting )?(?:clean(?:ing)?[ _-]?up|tear(?:ing)?[ _-]?down)\b|(?:deleting|destroying) (?:the )?(?:\w+ )?cluster|(?:exporting|collecting|gathering|dumping|fetching|saving) (?:\w+ ){0,2}(?:logs|artifacts|diagnostics)|kind (?:delete|export) )/i;
export const CLEAN_UP_REACH = 8;
/** Steps that tidy up or report fail because the tests did. */
export const FOLLOW_UP =
  /(?<![a-z])(?:collect|gather|dump|export|upload|publish|report|result|summar|annotat|notif|comment|clean|tear|delet|destroy|describe|debug|diagnos|artifact|junit|(?:code)?cov|logs?\b|kubectl|tests?\b.{0,20}\bfail|fail\w* tests?\b)/i;
const EXCEPTION = /^(?:Exception in thread |Caused by: |Uncaught )?[\w.$]{0,200}[a-z](?:Error|Exception)(?:: | \[|$)/;
/** Maven marks each line of a stack trace as an error. Its last cause is the root of the others. */
const JVM_FRAME = /^(?:\[\w+\])?\s*(?:at [\w.$<>/]+ ?\(|\.\.\. \d+ more)/;
const ROOT_CAUSE = /^\[ERROR\] Caused by: /;
export const RETRY = /\b(?:retrying|will retry|trying again|try again in)\b/i;
const ERROR_START =
  /^(?:\S{1,40}: |\S{1,300}\d\)?: )?\W{0,3}(?:error|erro|fatal|fata|failed|unable to|could not)\b|^[EF]\d{4} |\blevel=(?:error|fatal)\b/i;
const ERROR_MENTION =
  /\b(?:error|fail(?:ed|ure)|fatal|cannot|denied|refused|not found|no such|went wrong|unbound variable|timed out|out of date|Killed)\b|^diff --git /i;
/** The network and the machine report their faults without any of those words. */
export const SYSTEM_ERROR =
  /\b(?:connection reset|(?:i\/o|handshake|gateway) time-?out|unexpected EOF|deadline exceeded|broken pipe|unavailable|unreachable|no route to host|bad gateway|too many (?:requests|open files)|forbidden|unauthorized|no space left|quota exceeded|out of memory|segmentation fault)\b/i;
/** The shell's own complaint ends its script. */
export const SHELL_ERROR = /^\S{0,300}sh: line \d+: /;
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
export type Candidate = { index: number; kind: JobErrorKind; rank: number; isBanner?: boolean; isRoot?: boolean };

/** A line as it reads on every run: no time or duration, and no signature in a URL. */
export function steadyText(line: string): string {
  const text = line.replace(LOG_PREFIX, '').replace(/\?(?<=:\/\/[^\s?"]{1,300}\?)[^\s"]+/g, '');
  const duration = /\t[\d.]{1,20}s$|(?<=^FAIL\s{1,10}\S{1,300})\s{1,10}[\d.]{1,20}s$/;
  return clip(text.endsWith('s') ? text.replace(duration, '') : text, MAX_LINE);
}

export function knownCauseOf(text: string): JobErrorKind | undefined {
  return KNOWN_CAUSES.find(([, pattern]) => pattern.test(text))?.[0];
}

/** The last thing that a process said before its clean-up and its exit, or ''. */
export function lastOutputOf(output: Line[]): string {
  const lines = output.slice(-CONTEXT_REACH).map(({ text }) => text);
  const cleanUp = lines.slice(-CLEAN_UP_REACH).findIndex((line) => CLEAN_UP.test(line));
  const before = cleanUp < 0 ? lines : lines.slice(0, Math.max(lines.length - CLEAN_UP_REACH, 0) + cleanUp);
  return steadyText(before.findLast((line) => /\S\s+\S/.test(line) && saysSomething(line)) ?? '');
}

export function saysSomething(line: string): boolean {
  const text = line.replace(LOG_PREFIX, '');
  return !ECHO.test(text) && !isWrapper(text) && !HARMLESS.test(line) && !/^(?:\{"|::|PASS$|coverage: )/.test(line);
}

export function isBare(line: string): boolean {
  return isBanner(line.replace(LOG_PREFIX, ''));
}

export function candidateOf({ text: line, isMarkedAsError }: Line, index: number): Candidate | null {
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
export function contextOf({ index, isBanner: headsList }: Candidate, lines: string[]): string[] {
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
