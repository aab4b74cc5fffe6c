import type { JobErrorKind } from '../../model/results.js';
import { clip } from '../clean-text.js';
import type { Diagnosis } from '../outcome.js';
import { diagnosisOf, Rank } from './diagnosis.js';

const MAX_LINE = 700;
const CONTEXT_LINES = 2;
const CONTEXT_REACH = 60;
/** A retry that so few lines follow was announced but never made. */
const LINES_OF_A_RETRY = 4;

/** Lines that only pass a failure on, or that belong to the clean-up after it. */
const ECHO =
  /^(?:\++ |g?make(?:\[\d+\])?: |make-timing|exit status \d|FAIL\b|--- FAIL|DONE \d+ (?:tests|runs)|Test Suite Failed|retry \[|Makefile:\d|Link to |Reporting job state|Some steps failed|There were failures detected)|wrapped (?:process|command)|\b0 (?:errors?|failed|failures)\b|\(ignored\)|-Werror|errors?\/|\/errors?\b|^(?:go: downloading|STEP: |WARN)/i;
const RETRY = /\b(?:retrying|will retry|trying again|try again in)\b/i;
const ERROR_START =
  /^(?:\S{1,40}: )?\W{0,3}(?:error|erro|fatal|fata|failed|unable to|could not)\b|^[EF]\d{4} |\blevel=(?:error|fatal)\b/i;
const ERROR_MENTION =
  /\b(?:error|fail(?:ed|ure)|fatal|cannot|denied|refused|not found|no such|timed out|out of date|Killed)\b|^diff --git /i;
/** The network and the machine report their faults without any of those words. */
const SYSTEM_ERROR =
  /\b(?:connection reset|(?:i\/o|handshake|gateway) time-?out|unexpected EOF|deadline exceeded|broken pipe|unavailable|unreachable|no route to host|bad gateway|too many (?:requests|open files)|forbidden|unauthorized|no space left|quota exceeded|out of memory|segmentation fault)\b/i;
const COMPILER_ERROR = /^[^\s:]{1,300}\.go:\d+:\d+: /;

const KNOWN_CAUSES: [JobErrorKind, RegExp][] = [
  [
    'image-pull',
    /ErrImagePull|ImagePullBackOff|failed to pull|error pulling|pull access denied|toomanyrequests|manifest unknown|failed to resolve (?:source metadata|reference)|content fetch/i,
  ],
  [
    'cluster',
    /(?:failed|unable) to (?:create|start|initialize|bring up) (?:the |a )?(?:\w+ )?cluster|error creating cluster|bootstrap failed|failed to acquire (?:a )?lease|failed to init node|cluster failed to initialize/i,
  ],
  [
    'pod',
    /OOMKilled|was evicted|pod (?:got|was) deleted|pod pending for|didn't start running|no space left on device/i,
  ],
  ['build', /error building|failed to (?:solve|build|compile)|build \S{1,100} failed|compilation failed/i],
];

/** The times that loggers put first, which would make each run's message differ. */
const LOG_PREFIX =
  /^(?:[IWEF]\d{4} [\d:.]{8,15} {1,8}\d+ [\w.-]{1,100}:\d+\] |(?:ERRO|FATA|INFO|WARN)\[[^\]]{1,40}\] |time="[^"]{1,40}" |#\d+ |\* )/;

type Candidate = { index: number; kind: JobErrorKind; rank: number };

/** A line as it reads on every run: no time, and no signature in a URL. */
export function steadyText(line: string): string {
  return clip(line.replace(LOG_PREFIX, '').replace(/(?<=:\/\/[^\s?"]{1,300})\?[^\s"]+/g, ''), MAX_LINE);
}

/** The error among the lines before an exit: the surest and then the last, unless a retry got past it. */
export function findErrorLine(lines: string[]): Diagnosis | null {
  const lastRetry = lines.slice(0, -LINES_OF_A_RETRY).findLastIndex((line) => RETRY.test(line));
  const best = lines
    .map(candidateOf)
    .filter((candidate): candidate is Candidate => candidate !== null && candidate.index > lastRetry)
    .reduce<Candidate | null>((a, b) => (a && a.rank > b.rank ? a : b), null);
  if (!best) return null;
  const line = lines[best.index] ?? '';
  const message = [line, ...contextOf(best, lines)].map(steadyText).join('\n');
  // Anything may mention an error, but a tool that prints this about a cluster or an image has given up.
  return diagnosisOf(best.kind, best.rank, message, best.rank === Rank.knownCause && line.startsWith('ERROR: '));
}

function candidateOf(line: string, index: number): Candidate | null {
  const text = line.replace(/^#\d+ /, '');
  if (COMPILER_ERROR.test(text)) return { index, kind: 'build', rank: Rank.error };
  const isError = ERROR_START.test(text);
  if (!isError && !ERROR_MENTION.test(text) && !SYSTEM_ERROR.test(text)) return null;
  if (ECHO.test(text.replace(LOG_PREFIX, '')) || RETRY.test(text)) return null;
  const [kind] = KNOWN_CAUSES.find(([, pattern]) => pattern.test(text)) ?? [];
  if (kind) return { index, kind, rank: isError ? Rank.knownCause : Rank.error };
  return { index, kind: 'other', rank: isError ? Rank.error : Rank.mention };
}

/** kind says only that a command failed, and prints that command's own error below. */
function contextOf({ index }: Candidate, lines: string[]): string[] {
  const below = lines.slice(index + 1, index + 1 + CONTEXT_REACH);
  if (lines[index]?.endsWith(':')) return below.slice(0, CONTEXT_LINES).filter((line) => !ECHO.test(line));
  if (!below.slice(0, 2).some((line) => line.startsWith('Command Output:'))) return [];
  return below.filter((line) => /^error\b/.test(line)).slice(0, CONTEXT_LINES);
}
