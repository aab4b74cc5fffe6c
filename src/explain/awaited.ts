import { byTime, type Entry } from './entry.js';
import { DELETION, type Evidence, headOf } from './evidence.js';
import { mentions, objectIn } from './names.js';

const MATCHER = /^\s*to (?:equal|be|have|contain|match|consist|satisfy)\b/m;
const STATE = /(?<![\w.<*/-])[A-Z][a-z]+(?:[A-Z][a-z]+)*(?![\w:.]|":)/g;
const NO_STATE = /^(?:True|False|Expected|The|At|In|Message|Type|Status|Reason)$/;
const EXPECTED_VERB =
  /\b(?:to (?:be |become |get |have |report )?|(?:is|are|was|gets|becomes) )(?:marked (?:as )?)?([A-Za-z]{4,})/;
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

/** The states that the matcher wanted and did not get, or else the stem of the verb in "Waiting for it to finish". */
function statesOf({ failure: { message }, step }: Evidence): string[] {
  const at = MATCHER.exec(message)?.index ?? message.length;
  const got = new Set<string>(message.slice(0, at).match(STATE));
  const wanted = (message.slice(at).match(STATE) ?? []).filter((word) => !got.has(word) && !NO_STATE.test(word));
  if (wanted.length > 0) return [...new Set(wanted)].slice(0, 4);
  return (
    EXPECTED_VERB.exec(step)?.[1]
      ?.replace(/(?<=.{4})(?:ed|ing|e)$/, '')
      .match(/.+/) ?? []
  );
}

export type Arrival = { entry: Entry; object: string | null; state: string };

/**
 * The first line after the failure that shows one of the spec's objects in the state that it wanted.
 * Clean-up frees quota and evicts, and so brings many states about: what follows its start does not count.
 */
export function arrivalOf(evidence: Evidence): Arrival | null {
  const { failedAt, waited, cleanUp, controllers, namespaces, failure, step } = evidence;
  const lines = controllers.flatMap(({ own }) => own).sort(byTime);
  const objectOf = ({ says }: Entry): string | null =>
    namespaces.map((name) => objectIn(says, name)).find(Boolean) ?? null;
  const named = new Set(
    lines.flatMap((entry) => objectOf(entry) ?? []).filter((name) => mentions(`${step}\n${failure.message}`, name)),
  );
  for (const stem of statesOf(evidence)) {
    const pattern = new RegExp(
      `(?<![\\w/.-]|(?:from|old\\w*|prev\\w*|want\\w*|desired\\w*)"?[:= ] ?"?|(?:not|yet|for|until|be|to be) )${stem}(?:e?d|ing|e|ted)?(?![\\w/.-]|"[:=] ?(?!true))`,
      'i',
    );
    const stateIn = ({ says }: Entry): string | undefined =>
      /"status": ?"False"|^ERROR|"level":"error"/.test(says) || DELETION.test(headOf(says))
        ? undefined
        : pattern.exec(says)?.[0];
    for (const entry of lines) {
      if (entry.time <= failedAt || entry.time >= (cleanUp?.time ?? Number.POSITIVE_INFINITY)) continue;
      const [state, object] = [stateIn(entry), objectOf(entry)];
      if (!state || (object && named.size > 0 && !named.has(object))) continue;
      const isDuringWait = ({ time }: Entry): boolean => time <= failedAt && time >= failedAt - (waited ?? 0);
      const wasSo = lines.some((earlier) => isDuringWait(earlier) && stateIn(earlier) && objectOf(earlier) === object);
      if (!wasSo) return { entry, object, state };
    }
  }
  return null;
}
