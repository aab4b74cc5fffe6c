import { words } from '../../model/phrases.js';
import type { Entry } from '../entry.js';
import { withoutGenerated } from '../names.js';
import { masked, quote } from '../quoting.js';
import { isError, isOutcome, recordOf, referencesIn, subjectOf, unquoted } from '../record.js';

/** What a line says, apart from whatever differs from run to run. */
export type Meaning = {
  /** Its caller's file and its masked message. */
  shape: string;
  /** Its masked `status`, `reason`, `error` and the like. */
  outcome: string;
  /** The object that it is about, and that object's namespace. Either may be ''. */
  object: string;
  namespace: string;
  /** The objects without a namespace that it names, which specs may share. */
  shared: string[];
  /** The reconcile, cycle or request that it is part of. */
  unit: string;
  /** As logged. */
  message: string;
  /** Its error, or else its reason in words, as logged. */
  reason: string;
  /** Its first outcome with that field's name, as logged. */
  state: string;
  /** A logger wrote it. Other lines are a test's prints, dumps and stack traces. */
  isRecord: boolean;
  isError: boolean;
  /** It says that its writer begins to wait, or how long it has waited. */
  idles: 'after' | 'before' | null;
  /** 0 for a warning or an error, and higher the more routine its logger takes it to be. Plain text has none. */
  verbosity: number | null;
};

const UNIT = /^(?:reconcile|request|trace)_?id$|cycle$/i;
const IDLE = /wait|idle|sleep|poll/i;
const MAX_COMPARED = 300;

/** Without ids, generated suffixes and free-standing numbers. The digit in `wl-1` stays. */
export function steady(text: string): string {
  return withoutGenerated(text.slice(0, MAX_COMPARED).replace(/[\da-f]{8}-[\da-f-]{27}/g, '*'))
    .replace(/(?<![\w-])-?\d[\w.:µ+-]*|\b(?=(?:[a-z]{0,12}\d){3})\w+/gi, '*')
    .slice(0, MAX_COMPARED / 1.5);
}

export function meaningOf({ says, isMarkedAsError }: Entry): Meaning {
  const { level, caller, message, fields } = recordOf(says);
  const references = referencesIn(fields);
  const subject = subjectOf(references);
  const outcomes = fields.filter(isOutcome);
  const error = fields.find(isError);
  const reason = error ?? outcomes.findLast(({ value }) => /\S \S+ \S/.test(value));
  return {
    shape: `${caller.replace(/:\d+$/, '')} ${steady(message)}`,
    outcome: outcomes.map(({ value }) => steady(value)).join(' '),
    object: subject?.name ?? '',
    namespace: subject?.namespace ?? '',
    shared: references.flatMap(({ name, namespace }) => (namespace ? [] : name)),
    unit: fields.find(({ name }) => UNIT.test(name))?.value ?? '',
    message,
    reason: unquoted(reason?.value ?? ''),
    state: outcomes[0] ? `${outcomes[0].name}: ${unquoted(outcomes[0].value)}` : '',
    isRecord: Boolean(level || caller),
    isError: Boolean(isMarkedAsError || error) || /^(?:error|fatal|d?panic)$/i.test(level),
    idles: IDLE.test(message) ? 'after' : fields.some(({ name }) => IDLE.test(name)) ? 'before' : null,
    verbosity: level ? (/^[wefp]/i.test(level) ? 0 : Math.max(Number(/\d+/.exec(level) ?? 1), 1)) : null,
  };
}

/** What may be repeated of a line. It is masked whole first, since a secret is often known only by the name before it. */
export const maskedMeaningOf = (entry: Entry): Meaning => meaningOf({ ...entry, says: masked(entry.says) });

/** A line in a finding's words: its message, with its reason or its outcome, and its object. */
export function inWords(entry: Entry): string {
  const { message, reason, state, object } = maskedMeaningOf(entry);
  const why = reason !== message && (reason || state);
  return words(quote(message), why && `with ${quote(why)}`, object && `for ${quote(object)}`);
}
