import { isWrapper } from '../extract/job/stock-wording.js';
import type { Tally } from './compare/trace.js';

/** Words that name a fault, beyond saying that there was one. */
const FAULT =
  /\b(?:cannot|can't|could ?n[o']t|unable to|unknown|unrecogni[sz]ed|undefined|unsupported|unexpected (?!error)|invalid|illegal|denied|refused|rejected|forbidden|unauthori[sz]ed|not (?:found|allowed|permitted|supported|registered)|no (?:such|space|route|kind|matches|match for)|does not (?:exist|match)|doesn't (?:exist|match)|already (?:exists|in use)|exceeded|too many|out of memory|timed out|i\/o timeout|connection reset|broken pipe|unavailable|unreachable|format error|insufficient|missing|mismatch|OOMKilled|BackOff|ErrImage)/i;
const FAILURE = /\b(?:err(?:or)?|fail(?:ed|ure|s)?|fatal|panic(?:ked)?|exception|killed)\b|[a-z](?:Error|Exception):/i;
const WARNING = /^\W*(?:warn(?:ing)?|info|debug)\b/i;
export const CRASH = /^(?:panic|fatal error): |WARNING: DATA RACE|Observed a panic/;

/** Finds, in a whole page of a log, the lines that `troubleIn` may rate above 0. */
export const TROUBLE = new RegExp([FAULT, FAILURE, CRASH].map(({ source }) => source).join('|'), 'gi');

/** Lines that only pass a failure on: a runner's verdicts, a shell's trace, a matcher's stock words and a dump's fields. */
const ECHO =
  /^(?:\++ |(?:--- |=== )?FAIL\b|\[(?:FAIL|FAILED)\] (?:in \[|Timed out after|Expected|Unexpected error)|Summarizing \d|• \[?F|\[Fail\] |go: downloading|exit status \d+$|(?:##\[error\])?Process completed with|(?:Unexpected error|Expected success, but got an error|Error Trace|The function passed to \w+ failed)\b|<\*?[\w.]+ \||\w+: .*[,{[]$)|wrapped (?:process|command)/i;

/** Its writer expects to get over it. */
const TOLERATED = /\b(?:retry(?:ing)?|trying again|ignor(?:ing|ed)|may be ok|skipping|falling back)\b/i;

/** How much a line reads like trouble: 4 for a crash, 2 or more for a named fault, 1.5 for a failure. It is less if its writer is calm, or names no cause. */
export function troubleIn({ last: { says }, isError, verbosity, message, reason }: Tally): number {
  if (CRASH.test(says)) return 4;
  if (ECHO.test(says)) return 0;
  // A word inside a path or a flag says nothing.
  const words = `${message} ${reason}`.slice(0, 1000).replace(/(?<!\S)--?[\w=-]+|[\w.-]{0,60}[/_][\w./-]*/g, ' ');
  const isFailure = isError || FAILURE.test(words);
  const trouble = FAULT.test(words) ? 2 + Number(isFailure) / 2 : Number(isFailure) * 1.5;
  const isCalm = (!isError && verbosity !== null) || WARNING.test(words) || TOLERATED.test(words);
  return trouble / (isCalm ? 2 : 1) / (trouble < 2 && isWrapper(`${message} ${reason}`) ? 3 : 1);
}
