/** `value` is as written, with its quotes. The field spans `start` to `end` of its line. */
export type Field = { name: string; value: string; start: number; end: number };

/** A logger's line in its parts. A line of plain text is all `message`. */
export type LogRecord = { level: string; caller: string; message: string; fields: Field[] };

/** An object that a line names. `namespace` is '' if it has none. */
export type Reference = { name: string; namespace: string; field: Field };

const NAME = /([\s,…]*)(?:"([^"\\]{1,80})"(?:: ?|=)|([\w./-]{1,60})=)/y;
const STRING = /"(?:[^"\\]|\\.)*"?/y;
const WORD = /[^\s,}]*/y;
const BRACKETS = /"(?:[^"\\]|\\.)*"?|[{}[\]]/g;
const ZAP_LEVEL = /^(?:DEBUG|INFO|WARN|ERROR|D?PANIC|FATAL|debug|info|warn|error|L(?:EVEL|evel)\(-?\d+\))(?=\s)/;
const CALLER = /^(\S{1,200}\.go):\d+[\]:]?(?: |$)/;
const MESSAGE = /^(?:msg|message)$/;
const LEVEL = /^(?:level|severity)$/;
const OF_THE_LOGGER = /^(?:msg|message|level|severity|caller|logger|ts|time|timestamp|v)$/;
const ERROR = /^err(?:or)?$/i;
const OUTCOME = /^(?:err|error|result|note|to|phase|state)$|^(?!prev|old).*(?:[Ss]tatus|[Rr]eason)$/;
/** They say who logged, or about what kind of object. */
const NAMES_NO_OBJECT = /^controller|role$|^(?:kind|gvk|apiVersion|type|action|store)$|(?:ID|^uid|^id)$/;
const OBJECT_NAME = /^(?:([a-z0-9][a-z0-9-]{0,62})\/(?!v\d))?([a-z][a-z0-9.-]{0,252})$/;

export const unquoted = (value: string): string =>
  value.startsWith('"') ? value.replace(/^"|"$/g, '').replace(/\\+(?=")/g, '') : value;

const isOfLogger = ({ name }: Field): boolean => OF_THE_LOGGER.test(name);
export const isMessage = ({ name }: Field): boolean => MESSAGE.test(name);
const isEmpty = ({ value }: Field): boolean => /^(?:""|null|<nil>|)$/.test(value);
/** How the work that the line tells of turned out. A dump of a whole status is no outcome. */
export const isOutcome = (field: Field): boolean =>
  OUTCOME.test(field.name) && !isEmpty(field) && !/^[{[]/.test(field.value);
export const isError = (field: Field): boolean => ERROR.test(field.name) && !isEmpty(field);

function endOfValue(text: string, start: number): number {
  if (text[start] !== '{' && text[start] !== '[') {
    const token = text[start] === '"' ? STRING : WORD;
    token.lastIndex = start;
    return token.test(text) ? token.lastIndex : start;
  }
  BRACKETS.lastIndex = start;
  for (let depth = 0, match = BRACKETS.exec(text); match; match = BRACKETS.exec(text)) {
    if (!match[0].startsWith('"')) depth += '{['.includes(match[0]) ? 1 : -1;
    if (depth === 0) return BRACKETS.lastIndex;
  }
  return text.length;
}

/** JSON's `"name": value` and the `name=value` of klog and logfmt, for as long as they follow each other. */
function fieldsAt(text: string, from: number): Field[] {
  const fields: Field[] = [];
  for (let at = from; ; ) {
    NAME.lastIndex = at;
    const [whole, gap = '', quoted, bare = ''] = NAME.exec(text) ?? [];
    if (!whole) return fields;
    const end = endOfValue(text, at + whole.length);
    fields.push({ name: quoted ?? bare, value: text.slice(at + whole.length, end), start: at + gap.length, end });
    at = end;
  }
}

function fromFields(fields: Field[], caller: string): LogRecord {
  const named = (name: RegExp): string => unquoted(fields.find((field) => name.test(field.name))?.value ?? '');
  return { level: named(LEVEL), caller: caller || named(/^caller$/), message: named(MESSAGE), fields };
}

/** Reads what follows a line's time: zap's console form, JSON, klog, logfmt or a Go test's `t.Log`. */
export function recordOf(says: string): LogRecord {
  const [level] = ZAP_LEVEL.exec(says) ?? [];
  if (level) {
    const brace = says.search(/\s\{[…, ]*"/);
    const columns = says.slice(level.length + 1, brace < 0 ? undefined : brace).split('\t');
    const message = columns.pop() ?? '';
    return { level, caller: columns.at(-1) ?? '', message, fields: brace < 0 ? [] : fieldsAt(says, brace + 2) };
  }
  const [prefix = '', caller = ''] = CALLER.exec(says) ?? [];
  const fields = fieldsAt(says, prefix.length + Number(says[prefix.length] === '{'));
  if (fields.some(isMessage)) return fromFields(fields, caller);
  if (says[prefix.length] !== '"' || fields.length > 0)
    return { level: '', caller, message: says.slice(prefix.length), fields: [] };
  const end = endOfValue(says, prefix.length);
  const rest = fieldsAt(says, end);
  const message = rest.length > 0 || end === says.length ? says.slice(prefix.length, end) : says.slice(prefix.length);
  return { level: '', caller, message: unquoted(message), fields: rest };
}

/** The objects that the fields name, in their order. */
export function referencesIn(fields: Field[]): Reference[] {
  const valueIn = (among: Field[], name: string): string =>
    unquoted(among.find((field) => field.name === name)?.value ?? '');
  return fields.flatMap((field): Reference[] => {
    const { name: label, value } = field;
    if (value.startsWith('{')) {
      const inner = value.length < 400 ? fieldsAt(value, 1) : [];
      const name = valueIn(inner, 'name');
      return name ? [{ name, namespace: valueIn(inner, 'namespace'), field }] : [];
    }
    if (!value.startsWith('"') || isOfLogger(field) || OUTCOME.test(label) || NAMES_NO_OBJECT.test(label)) return [];
    const [, namespace = '', name] = OBJECT_NAME.exec(unquoted(value)) ?? [];
    if (!name || label === 'namespace') return [];
    return [{ name, namespace: namespace || (label === 'name' ? valueIn(fields, 'namespace') : ''), field }];
  });
}

/** The object that a line is about. */
export const subjectOf = (references: Reference[]): Reference | undefined =>
  references.find(({ namespace }) => namespace) ?? references[0];
