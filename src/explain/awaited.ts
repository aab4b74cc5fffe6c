import type { Entry } from './entry.js';
import type { Evidence } from './evidence.js';
import { DELETION, mentions } from './names.js';

const MATCHER = /^\s*to (?:equal|be|have|contain|match|consist|satisfy)\b/m;
const STATE = /(?<![\w.<*/-])[A-Z][a-z]+(?:[A-Z][a-z]+)*(?![\w:.]|":)/g;
const NO_STATE = /^(?:True|False|Expected|The|At|In|Message|Type|Status|Reason)$/;
const GONE = /\b(?:gone|delet|remov|disappear|go away|vanish|terminat|NotFound|not[- ]found|still (?:present|exist))/i;

/** The step and the message's own words, without the dump of an object. */
export function expectationOf({ step, failure }: Evidence): string {
  const description = failure.message.split('\n').slice(0, 3).join('\n');
  return [
    step,
    description,
    failure.message.slice(MATCHER.exec(failure.message)?.index ?? Number.POSITIVE_INFINITY),
  ].join('\n');
}

export const awaitsRemoval = (evidence: Evidence): boolean => GONE.test(expectationOf(evidence));

/** The states that the matcher wanted and did not get. */
function statesOf({ failure: { message } }: Evidence): string[] {
  const at = MATCHER.exec(message)?.index ?? message.length;
  const got = new Set<string>(message.slice(0, at).match(STATE));
  return (message.slice(at).match(STATE) ?? []).filter((word) => !got.has(word) && !NO_STATE.test(word));
}

/**
 * The first line after the failure whose outcome is the state that the spec wanted of one of its objects.
 * Clean-up frees quota and evicts, and so brings many states about: what follows its start does not count.
 */
export function arrivalOf(evidence: Evidence): { entry: Entry; object: string; state: string } | null {
  const { comparison, cleanUp, spec, namespaces } = evidence;
  const { lines, window, phase } = comparison;
  const until = Math.min(cleanUp?.time ?? Number.POSITIVE_INFINITY, spec?.cleanUp || Number.POSITIVE_INFINITY);
  const states = statesOf(evidence);
  for (const line of lines) {
    const { first, object, outcome } = line;
    if (line.phase <= phase || !(first.time < until) || line.isError || DELETION.test(line.message)) continue;
    const state = states.find((wanted) => mentions(outcome, wanted) && !outcome.includes('"False"'));
    const wasSo = window.some((earlier) => earlier.object === object && mentions(earlier.outcome, state ?? '?'));
    if (state && !wasSo && namespaces.includes(line.namespace)) return { entry: first, object, state };
  }
  return null;
}
