/** A Gomega failure, taken apart. Line breaks are not relied on, since pastes lose them. */
export type GomegaParts = {
  /** An `Eventually` or `Consistently` gave up. */
  polled: boolean;
  /** The file of the assertion inside the polled function. */
  innerFile: string | null;
  /** What the test's author wrote: the assertion's description, or all of a message that has no matcher. */
  note: string;
  /** The text of the error that an assertion did not expect. */
  error: string | null;
  comparison: Comparison | null;
};

/** `relation` and `expected` are null where a message was cut before them. */
export type Comparison = { type: string; actual: string; relation: string | null; expected: string | null };

const POLLED = /^(?:Timed out|Failed|Told to stop trying|Context was cancelled(?: \(.*?\))?) after [\d.]+s\.\s*/;
const INNER =
  /(?:The function passed to \w+ failed at|Assertion in callback at) (\S+?):\d+ (?:with|failed):\s*|The (?:function|matcher) passed to \w+ returned the following error:\s*(?!\s*<)|At one point, however, the function did return successfully\.\s*(?:Yet, \w+ failed because the matcher was not satisfied:\s*)?/;
const ERROR =
  /(?:Expected success, but got an error|(?:Une|E)xpected error|returned (?:the following|an unexpected) [\w/-]*\s?error[^:\n]{0,40}|^Error):\s+(?:<[^>\n]{1,200}>:[ \t]*)/m;
const INTRODUCTION = /The (?:function|matcher) passed to \w+ $|\bExpected$/;
const COMPARISON = /\bExpected\s+<([^>|\n]{1,200})(?:\|[^>\n]{0,200})?>:/;
const RELATION = /\n(?:not )?to [^\n]*/;
const RELATION_IN_ONE_LINE = /\s(?:not )?to (?:be|equal|have|contain|match|consist|satisfy|receive|panic)\b[^\n]*/;
const VALUE = /<[^>|\s][^>\n]{0,200}>:/;
/** Where an object, printed as YAML, JSON or a Go value, starts. */
const DUMP = /(?:^|\s)(?:<[^>\n]{1,200}>:|(?:apiVersion|metadata):\s|\{\s+(?:"?\w+"?:\s))/;

function beforeDump(text: string): string {
  const dump = text.search(DUMP);
  return (dump === -1 ? text : text.slice(0, dump)).trim();
}

/** Gomega prints an error's text before its fields; older versions print it after them. */
function errorText(printed: string): string {
  const value = printed.trimStart();
  if (value.startsWith('{')) {
    const after = /\n {0,4}\}\n\s*([^\n]+)/.exec(value)?.[1];
    if (after && !/^(?:occurred|(?:not )?to )/.test(after)) return after;
    return /\b(?:s|msg|Message): "((?:[^"\\\n]|\\.)+)/.exec(value)?.[1]?.replaceAll('\\"', '"') ?? '';
  }
  // An error of a basic type prints its value first.
  return beforeDump(value.replace(/^\d+\s+/, '')).replace(/\s(?:not to have )?occurred$/, '');
}

function readComparison(type: string, rest: string): Comparison {
  const relation = RELATION.exec(rest) ?? RELATION_IN_ONE_LINE.exec(rest);
  if (!relation) return { type, actual: rest, relation: null, expected: null };
  const actual = rest.slice(0, relation.index);
  const tail = rest.slice(relation.index).trimStart();
  const line = relation[0].trimStart();
  const value = VALUE.exec(tail.slice(0, line.length + 220));
  const expected = value ? tail.slice(value.index + value[0].length) : '';
  return { type, actual, relation: line.slice(0, value?.index), expected };
}

/** Where the matcher's own text starts, and the error or the comparison that it reports. */
function readMatcher(text: string): [start: number, error: string | null, comparison: Comparison | null] {
  const error = ERROR.exec(text);
  const opening = COMPARISON.exec(text);
  if (error && error.index < (opening?.index ?? Infinity)) {
    return [error.index, errorText(text.slice(error.index + error[0].length)), null];
  }
  if (!opening) return [text.length, null, null];
  const comparison = readComparison((opening[1] ?? '').trim(), text.slice(opening.index + opening[0].length));
  const isError = /err/i.test(comparison.type) && /^to (?:be nil|succeed)/.test(comparison.relation ?? '');
  return isError ? [opening.index, errorText(comparison.actual), null] : [opening.index, null, comparison];
}

export function readGomega(message: string): GomegaParts {
  const polled = POLLED.exec(message);
  // A function that stops the polling has found something, and has not waited in vain.
  const isPolled = polled !== null && !polled[0].startsWith('Told');
  const body = message.slice(polled?.[0].length ?? 0);
  const inner = INNER.exec(body);
  const outerNote = inner ? beforeDump(body.slice(0, inner.index)) : '';
  const rest = inner ? body.slice(inner.index + inner[0].length) : body;
  const [end, error, comparison] = readMatcher(rest);
  const note = `${outerNote}\n${beforeDump(rest.slice(0, end).replace(INTRODUCTION, ''))}`.trim();
  return { polled: isPolled, innerFile: inner?.[1] ?? null, note, error, comparison };
}
